/* The types, shapes and sizes of a job's buffers. */
#include "job/plan/planner.h"
#include "job/report/report.h"

#include <inttypes.h>
#include <string.h>

void culi_error_append_shape(cul_error *error, const uint64_t *shape, uint32_t rank) {
    for (uint32_t axis = 0; axis < rank; axis++)
        culi_error_append(error, "%s%" PRIu64 "%s", axis ? ", " : "[", shape[axis], axis + 1 == rank ? "]" : "");
}

/* Takes what the buffer leaves unsaid from its file. */
static bool inherit_layout(culi_planner *planner, const culi_job_buffer *source, culi_array *array) {
    const char *path = culi_plan_path(planner, source->init.file);
    culi_array file = {.type = array->type};
    uint64_t raw_bytes = 0;
    cul_error error;
    if (!path)
        return false;
    culi_report_add_input(planner->desc->report, path);
    if (culi_file_layout(path, &file, &raw_bytes, &error))
        return culi_problem_from(&planner->problems, &source->init.file->place, &error);
    if (!source->type && !(array->type = file.type))
        return culi_problem(&planner->problems, &source->json->place, CUL_RULE_KEY_MISSING,
                            "buffer \"%s\" needs \"type\", since %s does not state one", array->name, path);
    if (source->shape)
        return true;
    bool is_raw = !file.count && !file.rank;
    array->rank = file.rank ? file.rank : 1;
    memcpy(array->shape, file.shape, sizeof array->shape);
    if (!file.rank)
        array->shape[0] = is_raw ? raw_bytes / cul_type_bytes(array->type) : file.count;
    return true;
}

static bool plan_size(culi_planner *planner, culi_buffer_plan *buffer, culi_array *array) {
    bool overflows = false;
    array->count = 1;
    for (uint32_t axis = 0; axis < array->rank; axis++)
        overflows |= __builtin_mul_overflow(array->count, array->shape[axis], &array->count);
    overflows |= __builtin_mul_overflow(array->count, cul_type_bytes(array->type), &buffer->bytes);
    if (!overflows && buffer->bytes <= INT64_MAX)
        return true;
    cul_error error;
    culi_error_set(&error, CUL_RULE_BUFFER_SIZE, "the size of buffer \"%s\", %s of shape ", array->name,
                   cul_type_name(array->type));
    culi_error_append_shape(&error, array->shape, array->rank);
    culi_error_append(&error, ", overflows the limit of 2^63 bytes");
    return culi_problem_from(&planner->problems, &buffer->source->json->place, &error);
}

static bool plan_layout(culi_planner *planner, uint32_t index) {
    const culi_job_buffer *source = planner->job->buffers.things[index];
    culi_buffer_plan *buffer = &planner->pe->buffers[index];
    culi_array *array = &planner->pe->arrays[index];
    buffer->source = source;
    array->name = source->json->key;
    if (source->broken)
        return false;
    array->rank = (uint32_t)culi_json_length(source->shape);
    bool ok = culi_plan_counts(planner, source->shape, array->shape);
    ok &= !source->type || (array->type = culi_plan_type(planner, source->type->text, &source->type->place));
    if (!ok || ((!source->type || !source->shape) && !inherit_layout(planner, source, array)) ||
        !plan_size(planner, buffer, array))
        return false;
    const culi_pe_plan *first = planner->plan->pes;
    if (culi_json_is_true(source->symmetric) && first->buffers[index].state == CULI_BUFFER_PLANNED &&
        first->buffers[index].bytes != buffer->bytes)
        return culi_problem(&planner->problems, &source->json->place, CUL_RULE_BUFFER_SIZE,
                            "symmetric buffer \"%s\" has %" PRIu64 " bytes, but %" PRIu64
                            " on PE 0; it must be the same "
                            "on all",
                            array->name, buffer->bytes, first->buffers[index].bytes);
    if (!source->symbol)
        return true;
    buffer->symbol = culi_plan_text(planner, source->symbol->text, &source->symbol->place);
    return buffer->symbol && culi_plan_want(planner, source->in_module, true, buffer->symbol);
}

void culi_plan_buffers(culi_planner *planner) {
    culi_pe_plan *pe = planner->pe;
    size_t count = planner->job->buffers.count;
    for (uint32_t at = 0; at < count; at++)
        pe->buffers[at].state = !culi_problems_full(&planner->problems) && plan_layout(planner, at)
                                    ? CULI_BUFFER_PLANNED
                                    : CULI_BUFFER_BROKEN;
    for (uint32_t at = 0; at < count && !culi_problems_full(&planner->problems); at++) {
        culi_buffer_plan *buffer = &pe->buffers[at];
        if (buffer->state != CULI_BUFFER_PLANNED || !buffer->source->init.json)
            continue;
        culi_data *init = CULI_OP_NEW(planner, culi_data, 1);
        if (init && culi_plan_data(planner, &buffer->source->init, at, false, 0, pe->arrays[at].count, init))
            buffer->init = init;
    }
}
