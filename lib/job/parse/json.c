#include "job/parse/json.h"

#include "job/parse/scan.h"

#include <cjson/cJSON.h>
#include <pthread.h>
#include <string.h>

typedef struct builder {
    culi_arena *arena;
    const char *text;
    const culi_place *next_place;
} builder;

static bool build(builder *from, const cJSON *source, culi_json *value);

static bool build_items(builder *from, const cJSON *source, culi_json *value) {
    value->kind = cJSON_IsObject(source) ? CULI_JSON_OBJECT : CULI_JSON_LIST;
    value->count = (uint32_t)cJSON_GetArraySize(source);
    culi_json *item = CULI_NEW(from->arena, culi_json, value->count);
    value->items = item;
    for (const cJSON *child = source->child; child && item; child = child->next)
        if (!build(from, child, item++))
            return false;
    return item != NULL;
}

/* The scanner's places come in the order in which this walks the tree. */
static bool build(builder *from, const cJSON *source, culi_json *value) {
    if (source->string) {
        value->key_place = *from->next_place++;
        value->key = culi_arena_text(from->arena, source->string, strlen(source->string));
        if (!value->key)
            return false;
    }
    value->place = *from->next_place++;
    if (cJSON_IsObject(source) || cJSON_IsArray(source))
        return build_items(from, source, value);
    if (cJSON_IsString(source)) {
        value->kind = CULI_JSON_STRING;
        value->text = culi_arena_text(from->arena, source->valuestring, strlen(source->valuestring));
        return value->text != NULL;
    }
    if (cJSON_IsNumber(source)) {
        value->kind = CULI_JSON_NUMBER;
        value->text = from->text + value->place.offset;
        value->count = (uint32_t)culi_number_length(value->text);
    } else {
        value->kind = cJSON_IsNull(source) ? CULI_JSON_NULL : CULI_JSON_BOOL;
        value->count = cJSON_IsTrue(source) != 0;
    }
    return true;
}

const culi_json *culi_json_parse(culi_arena *arena, culi_problems *problems) {
    static pthread_mutex_t parser = PTHREAD_MUTEX_INITIALIZER; /* every parse writes a global of cJSON's */
    culi_scan scan;
    culi_json *root = NULL;
    if (culi_scan_text(problems, &scan)) {
        pthread_mutex_lock(&parser);
        cJSON *tree = cJSON_Parse(scan.plain);
        pthread_mutex_unlock(&parser);
        builder from = {arena, problems->text->bytes, scan.places};
        root = tree ? CULI_NEW(arena, culi_json, 1) : NULL;
        root = culi_needed(problems, root && build(&from, tree, root) ? root : NULL);
        cJSON_Delete(tree);
    }
    culi_scan_free(&scan);
    return root;
}

const culi_json *culi_json_member(const culi_json *object, const char *key) {
    for (size_t at = 0; object && object->kind == CULI_JSON_OBJECT && at < object->count; at++)
        if (strcmp(object->items[at].key, key) == 0)
            return &object->items[at];
    return NULL;
}

const char *culi_json_kind_name(culi_json_kind kind) {
    switch (kind) {
    case CULI_JSON_NULL: return "null";
    case CULI_JSON_BOOL: return "true or false";
    case CULI_JSON_NUMBER: return "a number";
    case CULI_JSON_STRING: return "a string";
    case CULI_JSON_LIST: return "a list";
    default: return "an object";
    }
}
