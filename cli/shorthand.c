#include "shorthand.h"

#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <culaunch/job.h>

#define DIGITS "0123456789"

size_t identifier_length(const char *word) {
    static const char characters[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS;
    return strspn(word, DIGITS) ? 0 : strspn(word, characters);
}

/* Up to the first `separator` that is outside all brackets, or to the end. */
static size_t item_length(const char *word, char separator) {
    size_t length = 0;
    for (int depth = 0; word[length] && (depth > 0 || word[length] != separator); length++)
        depth += strchr("([{", word[length]) ? 1 : strchr(")]}", word[length]) ? -1 : 0;
    return length;
}

bool shorthand_is_list(const char *word) {
    return word[item_length(word, ',')] != '\0';
}

static bool is_json_number(const char *word) {
    word += *word == '-';
    size_t digits = strspn(word, DIGITS);
    if (!digits || (digits > 1 && *word == '0'))
        return false;
    word += digits;
    if (*word == '.' && strspn(word + 1, DIGITS))
        word += 1 + strspn(word + 1, DIGITS);
    if (*word != 'e' && *word != 'E')
        return !*word;
    word += word[1] == '+' || word[1] == '-' ? 2 : 1;
    return *word && !word[strspn(word, DIGITS)];
}

static void add_item(text *to, const char *start, size_t length) {
    char *item = must(strndup(start, length));
    bool is_keyword = !strcmp(item, "null") || !strcmp(item, "true") || !strcmp(item, "false");
    if (is_keyword || *item == '{' || *item == '[' || is_json_number(item))
        text_add(to, "%s", item);
    else
        text_add_json(to, item);
    free(item);
}

/* Returns how many there are. */
static size_t add_items(text *to, const char *word) {
    for (size_t count = 1;; count++) {
        word += strspn(word, " ");
        size_t length = item_length(word, ',');
        add_item(to, word, length);
        if (!word[length])
            return count;
        text_add(to, ", ");
        word += length + 1;
    }
}

void shorthand_add_value(text *to, const char *word) {
    bool is_list = shorthand_is_list(word);
    text_add(to, "%s", is_list ? "[" : "");
    add_items(to, word);
    text_add(to, "%s", is_list ? "]" : "");
}

/* Between 0 and 1, every integer would be 0. */
static const char *default_range(const char *type) {
    cul_type element = cul_type_parse(type);
    return element >= CUL_TYPE_I8 && element <= CUL_TYPE_U64 ? "0,100" : element == CUL_TYPE_BOOL ? "0,2" : "0,1";
}

void shorthand_add_data(text *to, const char *word, const char *type) {
    size_t name = identifier_length(word);
    bool is_random = name == strlen("random") && !strncmp(word, "random", name) && (!word[name] || word[name] == ':');
    if (*word == '@') {
        text_add(to, "{\"file\": ");
        text_add_json(to, word + 1);
        text_add(to, "}");
    } else if (is_random) {
        text_add(to, "{\"random\": ");
        shorthand_add_value(to, word[name] ? word + name + 1 : default_range(type));
        text_add(to, "}");
    } else {
        shorthand_add_value(to, word);
    }
}

void shorthand_add_argument(text *to, const char *word) {
    size_t type = identifier_length(word);
    bool is_typed = type && word[type] == ':';
    if (is_typed)
        text_add(to, "{\"%.*s\": ", (int)type, word);
    shorthand_add_value(to, is_typed ? word + type + 1 : word);
    text_add(to, "%s", is_typed ? "}" : "");
}

bool shorthand_is_buffer(const char *word) {
    const char *rest = word + identifier_length(word);
    if (rest == word || (*rest != ':' && *rest != '='))
        return false;
    if (*rest == '=')
        return rest[1] != '=';
    /* x:f32:4 and x:f32=1,2 are buffers, x:f32 and x:f32[4] are slips for one, and f32:x is a scalar. */
    char *type = must(strndup(rest + 1, identifier_length(rest + 1)));
    const char *after = rest + 1 + strlen(type);
    bool is_buffer =
        *after == ':' || (*after == '=' && after[1] != '=') || cul_type_parse(type) || (!*type && *after == '{');
    free(type);
    return is_buffer;
}

/* Ends `word` at `separator`, and returns what followed it, or NULL. */
static char *cut(char *word, char separator) {
    char *rest = word ? word + item_length(word, separator) : NULL;
    if (!rest || !*rest)
        return NULL;
    *rest = '\0';
    return rest + 1;
}

static void add_buffer(text *to, const char *type, const char *shape, const char *data) {
    if (type) {
        text_add(to, "\"type\": ");
        text_add_json(to, type);
    }
    if (shape) {
        text_add(to, ", \"shape\": ");
        shorthand_add_value(to, shape);
    } else if (*data != '@') {
        text unused = {0};
        text_add(to, ", \"shape\": %zu", add_items(&unused, data));
        text_free(&unused);
    }
    if (data) {
        text_add(to, "%s\"init\": ", type ? ", " : "");
        shorthand_add_data(to, data, type ? type : "");
    }
}

cul_status shorthand_add_buffer(text *to, const char *word) {
    char *name = must(strdup(word));
    char *data = cut(name, '='), *type = cut(name, ':'), *shape = cut(type, ':');
    bool is_sized_by_data =
        data && (*data == '@' || (type && shorthand_is_list(data) && strncmp(data, "random", 6) != 0));
    cul_status status = CUL_OK;
    if (shape || is_sized_by_data) {
        text_add_json(to, name);
        text_add(to, ": {");
        add_buffer(to, type, shape, data);
        text_add(to, "}");
    } else {
        status = output_fail(CUL_RULE_USAGE,
                             "'%s' needs a type and a shape to be a buffer, as in %s:f32:1024 or %s:f32:32,32=i%s",
                             word, name, name, type ? "" : "; a var is made with --set");
    }
    free(name);
    return status;
}
