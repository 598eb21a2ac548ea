/* C++ names in place of symbols, for messages. The demangler is opened only once a message has a symbol. */
#include "sim/driver/call.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Leaves room in a message for what happened. */
enum { LONGEST_NAME = 200 };

static char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);

static void open_demangler(void) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library)
        *(void **)&demangle = dlsym(library, "__cxa_demangle");
}

/* The caller frees it. NULL if the symbol cannot be read. */
static char *signature_of(const char *symbol, size_t length) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_demangler);
    int status;
    char *alone = demangle ? strndup(symbol, length) : NULL;
    char *signature = alone ? demangle(alone, NULL, NULL, &status) : NULL;
    free(alone);
    return signature;
}

/* Drops the parameters, and the result type that a kernel has if it is a template. */
static const char *name_in(char *signature) {
    int depth = 0;
    for (size_t at = strlen(signature); at-- && (depth || signature[at] == ')');) {
        depth += (signature[at] == ')') - (signature[at] == '(');
        signature[at] = '\0';
    }
    return signature + (strncmp(signature, "void ", strlen("void ")) ? 0 : strlen("void "));
}

void sim_demangle_symbols(char message[SIM_MESSAGE_SIZE]) {
    for (char *space = message; (space = strstr(space, " _Z")); space++) {
        char *symbol = space + 1, rest[SIM_MESSAGE_SIZE];
        size_t length = strspn(symbol, SYMBOL_CHARACTERS);
        char *signature = signature_of(symbol, length);
        if (!signature)
            continue;
        snprintf(rest, sizeof rest, "%s", symbol + length);
        snprintf(symbol, SIM_MESSAGE_SIZE - (size_t)(symbol - message), "%.*s%s", LONGEST_NAME, name_in(signature),
                 rest);
        free(signature);
    }
}
