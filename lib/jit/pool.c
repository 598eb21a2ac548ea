#include "jit/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *culi_pool_alloc(culi_pool *pool, size_t bytes) {
    void *memory = pool->failed ? NULL : culi_arena_alloc(&pool->arena, bytes, 1);
    pool->failed = !memory;
    return memory;
}

void culi_pool_release(culi_pool *pool) {
    culi_arena_free(&pool->arena);
}

cul_status culi_pool_check(const culi_pool *pool, cul_error *err) {
    return pool->failed ? culi_no_memory(err) : CUL_OK;
}

const char *culi_pool_copy(culi_pool *pool, const char *text, size_t length) {
    char *copy = culi_pool_alloc(pool, length + 1);
    return copy ? memcpy(copy, text, length) : "";
}

static const char *format_list(culi_pool *pool, const char *format, va_list arguments) {
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0) {
        pool->failed = true;
        return "";
    }
    const char *copy = culi_pool_copy(pool, text, (size_t)length);
    free(text);
    return copy;
}

const char *culi_pool_format(culi_pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(pool, format, arguments);
    va_end(arguments);
    return text;
}

void *culi_pool_grow(culi_pool *pool, void *items, size_t count, size_t *capacity, size_t item_bytes) {
    if (count + 2 <= *capacity)
        return items;
    size_t larger = 2 * count + 8;
    void *moved = culi_pool_alloc(pool, larger * item_bytes);
    if (!moved)
        return items;
    if (items)
        memcpy(moved, items, *capacity * item_bytes);
    *capacity = larger;
    return moved;
}

void culi_strings_add(culi_pool *pool, culi_strings *list, const char *text) {
    CULI_PUSH(pool, list, text);
}

bool culi_strings_have(const culi_strings *list, const char *text) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

void culi_bytes_add(culi_pool *pool, culi_bytes *string, const void *data, size_t bytes) {
    string->data = culi_pool_grow(pool, string->data, string->bytes + bytes, &string->capacity, 1);
    if (pool->failed || !bytes)
        return;
    memcpy(string->data + string->bytes, data, bytes);
    string->bytes += bytes;
}

void culi_bytes_print(culi_pool *pool, culi_bytes *string, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(pool, format, arguments);
    va_end(arguments);
    culi_bytes_add(pool, string, text, strlen(text));
}

const char *culi_bytes_text(const culi_bytes *string) {
    return string->data ? string->data : "";
}
