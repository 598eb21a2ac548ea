/* Messages for a source that does not compile, and for a name that it lacks. */
#include "jit/build.h"

#include "core/image.h"
#include "core/rules.h"

#include <string.h>

enum { ERRORS_SHOWN = 5, LINE_SHOWN = 400, NAMES_SHOWN = 40 };

const char *culi_next_error(culi_pool *pool, const char **log) {
    static const char *const marks[] = {": error", "; error", " error: ", " fatal "};
    while (**log) {
        const char *line = *log;
        size_t length = strcspn(line, "\n");
        *log += length + (line[length] != '\0');
        const char *warning = memmem(line, length, ": warning", strlen(": warning"));
        size_t head = warning ? (size_t)(warning - line) : length;
        for (size_t i = 0; i < CULI_COUNT(marks) && *line != ' '; i++)
            if (memmem(line, head, marks[i], strlen(marks[i])))
                return culi_pool_copy(pool, line, length);
    }
    return NULL;
}

static bool wants_specific_arch(const culi_settings *settings, const char *log) {
    return !*settings->arch_suffix && settings->arch >= 90 && strstr(log, "not supported on .target");
}

static const char *advice(const culi_settings *settings, const culi_outline *outline, const char *log) {
    culi_pool *pool = settings->pool;
    if (wants_specific_arch(settings, log))
        return culi_pool_format(
            pool, "an instruction such as wgmma needs the architecture's own features: set \"arch\": \"sm_%da\"",
            strstr(log, "'wgmma")                             ? 90
            : strstr(log, "'tcgen05") && settings->arch == 90 ? 100
                                                              : settings->arch);
    if (settings->desc.compiler == CUL_COMPILER_NVCC)
        return NULL;
    if (strstr(log, CULI_MAIN_MESSAGE))
        return "this file is a whole program: set \"compiler\": \"nvcc\" to take its kernels, or put main under "
               "#ifndef __CUDACC_RTC__";
    if (strstr(log, "open source file") && !settings->compiler.header_version)
        return culi_pool_format(pool, "no CUDA headers were found beside %s: set CUDA_HOME to a toolkit that has them",
                                settings->compiler.path);
    if (strstr(log, "open source file"))
        return "name the header's folder under \"include\"; if it is one of the host's, set \"compiler\": \"nvcc\"";
    if (culi_has_host_code(outline) || outline->source->has_host_headers || strstr(log, "JIT mode") ||
        strstr(log, "namespace \"std\" has no"))
        return "NVRTC compiles device code only: if the errors come from host code, set \"compiler\": \"nvcc\"";
    return NULL;
}

cul_status culi_explain_failure(const culi_settings *settings, const culi_outline *outline, const culi_attempt *attempt,
                                cul_error *err) {
    culi_pool *pool = settings->pool;
    culi_bytes text = {0};
    size_t count = 0;
    const char *log = attempt->log;
    for (const char *line; (line = culi_next_error(pool, &log));)
        if (!culi_after(line, CULI_NAMES_FILE) && count++ < ERRORS_SHOWN)
            culi_bytes_print(pool, &text, "\n  %.*s", LINE_SHOWN, line);
    if (!count)
        culi_bytes_print(pool, &text, "\n  %.*s", ERRORS_SHOWN * LINE_SHOWN, attempt->log);
    if (count > ERRORS_SHOWN)
        culi_bytes_print(pool, &text, "\n  and %zu more", count - ERRORS_SHOWN);
    const char *hint = advice(settings, outline, attempt->log);
    return culi_fail(err, CUL_RULE_COMPILE, "%s does not compile for sm_%d%s:%s%s%s", attempt->object.name,
                     settings->arch, settings->arch_suffix, culi_bytes_text(&text), hint ? "\n  " : "",
                     hint ? hint : "");
}

/* Such as "template <class T> ns::tile(T *out)". */
static const char *declaration_text(culi_pool *pool, const culi_declaration *item) {
    bool has_head = culi_lexeme_is(item->begin, "template");
    return culi_pool_format(
        pool, "%s%s%s%s", has_head ? culi_tokens_text(pool, item->begin, culi_skip_group(item->begin + 1)) : "",
        has_head ? " " : "", item->scope, culi_tokens_text(pool, item->name, culi_skip_group(item->parameters)));
}

/* The definitions that have just these of the traits kernel and template, and are named `stem` unless that is NULL. */
static culi_strings definitions(const culi_build *build, unsigned traits, const char *stem) {
    culi_pool *pool = build->settings->pool;
    culi_strings found = {0};
    for (size_t i = 0; i < build->source_count; i++) {
        for (size_t j = 0; j < build->outlines[i].declarations.count; j++) {
            const culi_declaration *item = &build->outlines[i].declarations.items[j];
            if ((item->traits & (CULI_TRAIT_KERNEL | CULI_TRAIT_TEMPLATE | CULI_TRAIT_SPECIAL)) == traits &&
                item->name && item->body && (!stem || culi_lexeme_is(item->name, stem)))
                culi_strings_add(pool, &found, declaration_text(pool, item));
        }
    }
    return found;
}

static const char *joined(culi_pool *pool, const culi_strings *names) {
    culi_bytes text = {0};
    for (size_t i = 0; i < names->count && i < NAMES_SHOWN; i++)
        culi_bytes_print(pool, &text, "%s%.*s", i ? ", " : "", LINE_SHOWN, names->items[i]);
    if (names->count > NAMES_SHOWN)
        culi_bytes_print(pool, &text, " and %zu more", names->count - NAMES_SHOWN);
    return culi_bytes_text(&text);
}

/* One text var often names both a buffer's type and a template's argument, and "f16" serves only for the first. */
static const char *type_advice(culi_pool *pool, const char *reason) {
    for (cul_type type = CUL_TYPE_I8; type <= CUL_TYPE_E5M2; type++)
        if (strstr(reason, culi_pool_format(pool, "\"%s\" is undefined", cul_type_name(type))))
            return culi_pool_format(pool, " (write %s, which names a buffer's type too)", culi_type_in_cpp(type));
    return "";
}

static cul_status explain_kernel(const culi_build *build, const cul_image *image, const culi_request *request,
                                 cul_error *err) {
    culi_pool *pool = build->settings->pool;
    const char *name = request->naming.name, *module = cul_image_describe(image)->name, *stem = request->parsed.stem;
    const char *reason = request->reason ? request->reason : "it is not defined";
    const cul_kernel_info *kernel = NULL;
    cul_error lookup;
    if (cul_image_find_kernel(image, name, &kernel, &lookup) == CUL_OK)
        return CUL_OK;
    if (!request->parsed.address)
        return culi_fail(err, CUL_RULE_KERNEL_UNKNOWN,
                         "\"%.*s\" is not a kernel's name; write one as in C++: scale, ns::tile<float, 32> "
                         "or scale(float *, int)",
                         LINE_SHOWN, name);
    culi_strings templates = definitions(build, CULI_TRAIT_KERNEL | CULI_TRAIT_TEMPLATE, stem);
    if (lookup.rule == CUL_RULE_KERNEL_AMBIGUOUS)
        return culi_fail(err, CUL_RULE_KERNEL_AMBIGUOUS, "%s", lookup.message);
    if (templates.count > 1 && request->parsed.has_arguments && !strchr(name, '(') && strstr(reason, "which instance"))
        return culi_fail(err, CUL_RULE_KERNEL_AMBIGUOUS,
                         "%s does not single out one of the templates in %s: %s; check its arguments, and "
                         "choose by adding the parameter types, as in %s(float *, int)",
                         name, module, joined(pool, &templates), name);
    if (templates.count)
        return culi_fail(err, CUL_RULE_KERNEL_UNKNOWN,
                         "%s has no kernel %s: %s%s; name it in full, with arguments that fit %s", module, name, reason,
                         type_advice(pool, reason), joined(pool, &templates));
    if (definitions(build, 0, stem).count && !definitions(build, CULI_TRAIT_KERNEL, stem).count)
        return culi_fail(err, CUL_RULE_KERNEL_UNKNOWN, "%s in %s is a function but not a kernel; mark it __global__",
                         name, module);
    templates = definitions(build, CULI_TRAIT_KERNEL | CULI_TRAIT_TEMPLATE, NULL);
    return culi_fail(err, CUL_RULE_KERNEL_UNKNOWN, "%s%s%s", lookup.message,
                     templates.count ? "; its templates, to be named with their arguments: " : "",
                     joined(pool, &templates));
}

cul_status culi_explain_names(const culi_build *build, const cul_image *image, cul_error *err) {
    for (size_t i = 0; i < build->requests.count; i++) {
        const culi_request *request = &build->requests.items[i];
        const cul_symbol_info *variable = NULL;
        if (request->is_callers)
            CULI_TRY(request->naming.is_variable ? culi_image_find_symbol(image, request->naming.name, &variable, err)
                                                 : explain_kernel(build, image, request, err));
    }
    return CUL_OK;
}
