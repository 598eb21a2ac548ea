/* The data that initialise, fill or check a buffer. */
#include "job/plan/planner.h"
#include "job/report/report.h"

#include <inttypes.h>
#include <string.h>

const culi_expr *const *culi_data_expressions(const culi_data *data, uint64_t *count) {
    *count = data->kind == CULI_DATA_EXPR ? 1 : data->kind == CULI_DATA_LIST ? data->item_count : 0;
    return data->kind == CULI_DATA_EXPR ? &data->expr : data->items;
}

bool culi_data_reads(const culi_data *data, uint32_t buffer) {
    uint64_t count;
    const culi_expr *const *items = culi_data_expressions(data, &count);
    for (uint64_t item = 0; item < count; item++) {
        const culi_expr_uses *uses = culi_expr_describe(items[item]);
        for (size_t at = 0; at < uses->read_count; at++)
            if (buffer == UINT32_MAX || uses->reads[at] == buffer)
                return true;
    }
    return false;
}

bool culi_plan_pointee(culi_planner *planner, uint32_t buffer, uint32_t pointee) {
    culi_names *pointees = &planner->pe->buffers[buffer].pointees;
    const culi_names *all = &planner->job->buffers;
    if (culi_names_get(pointees, all->names[pointee]))
        return false;
    return culi_names_add(pointees, &planner->plan->arena, all->names[pointee], all->things[pointee]) ||
           culi_needed(&planner->problems, NULL);
}

static const culi_expr *plan_element(culi_planner *planner, const culi_json *json, uint32_t buffer, bool reads) {
    const culi_array *array = &planner->pe->arrays[buffer];
    if (json->kind == CULI_JSON_NULL && array->type != CUL_TYPE_PTR) {
        culi_problem(&planner->problems, &json->place, CUL_RULE_KEY_VALUE,
                     "null is data only for a ptr buffer, and \"%s\" holds %s", array->name,
                     cul_type_name(array->type));
        return NULL;
    }
    culi_scope scope = {.target = array, .reads = reads, .pointers = array->type == CUL_TYPE_PTR};
    const culi_expr *expr = culi_plan_expr(planner, json, scope);
    if (!expr)
        return NULL;
    const culi_expr_uses *uses = culi_expr_describe(expr);
    planner->slots_used |= uses->slots;
    for (uint32_t slot = 0; slot < planner->depth; slot++)
        if (uses->slots >> slot & 1)
            culi_trace_add(&planner->trace, (uint64_t)planner->slots[slot]);
    for (size_t at = 0; at < uses->pointee_count; at++)
        culi_plan_pointee(planner, buffer, uses->pointees[at]);
    return expr;
}

/* The lengths of a nested list, taken from its first items. */
typedef struct nesting {
    uint32_t rank;
    uint64_t shape[CULI_MAX_RANK + 1];
    uint64_t count;
} nesting;

static bool check_rows(culi_planner *planner, const culi_json *json, const nesting *nest, uint32_t axis) {
    if (axis == nest->rank)
        return json->kind != CULI_JSON_LIST || culi_problem(&planner->problems, &json->place, CUL_RULE_BUFFER_SIZE,
                                                            "this list is nested deeper than the first element is");
    if (json->kind != CULI_JSON_LIST || json->count != nest->shape[axis])
        return culi_problem(&planner->problems, &json->place, CUL_RULE_BUFFER_SIZE,
                            "this must be a list of %" PRIu64 ", as the first one at its depth is", nest->shape[axis]);
    for (size_t at = 0; at < json->count; at++)
        if (!check_rows(planner, &json->items[at], nest, axis + 1))
            return false;
    return true;
}

static const culi_json *list_element(const culi_json *json, const nesting *nest, uint64_t index) {
    uint64_t span = nest->count;
    for (uint32_t axis = 0; axis < nest->rank; axis++) {
        span /= nest->shape[axis];
        json = &json->items[index / span];
        index %= span;
    }
    return json;
}

static bool measure_list(culi_planner *planner, const culi_json *json, const culi_array *array, uint64_t in_range,
                         nesting *nest) {
    *nest = (nesting){.count = 1};
    for (const culi_json *row = json; row->kind == CULI_JSON_LIST && nest->rank <= CULI_MAX_RANK; row = row->items) {
        nest->count *= nest->shape[nest->rank++] = row->count;
        if (!row->count)
            break;
    }
    if (!check_rows(planner, json, nest, 0))
        return false;
    bool is_transposed = nest->rank > 1 && nest->rank == array->rank &&
                         memcmp(nest->shape, array->shape, nest->rank * sizeof *nest->shape) != 0;
    if (nest->count == array->count ? !is_transposed : nest->count == in_range)
        return true;
    cul_error error;
    culi_error_set(&error, CUL_RULE_BUFFER_SIZE, "the list has %" PRIu64 " values in the shape ", nest->count);
    culi_error_append_shape(&error, nest->shape, nest->rank);
    culi_error_append(&error, ", but \"%s\" has %" PRIu64 " in the shape ", array->name, array->count);
    culi_error_append_shape(&error, array->shape, array->rank);
    if (in_range != array->count)
        culi_error_append(&error, ", and the range has %" PRIu64, in_range);
    return culi_problem_from(&planner->problems, &json->place, &error);
}

static bool plan_list(culi_planner *planner, const culi_json *json, const nesting *nest, uint32_t buffer, bool reads,
                      culi_data *data) {
    const culi_expr **items = CULI_OP_NEW(planner, const culi_expr *, nest->count);
    for (uint64_t at = 0; items && at < nest->count; at++)
        if (!(items[at] = plan_element(planner, list_element(json, nest, at), buffer, reads)))
            return false;
    data->kind = CULI_DATA_LIST;
    data->items = items;
    data->item_count = nest->count;
    return items != NULL;
}

static bool plan_random(culi_planner *planner, const culi_job_data *source, uint32_t buffer, culi_data *data) {
    data->kind = CULI_DATA_RANDOM;
    data->seed = culi_random_seed(planner->pe->arrays[buffer].name, planner->pe_index);
    return culi_plan_value(planner, &source->random->items[0], false, &data->low) &&
           culi_plan_value(planner, &source->random->items[1], false, &data->high) &&
           culi_plan_count(planner, source->seed, "seed", 0, UINT64_MAX, &data->seed);
}

bool culi_plan_data(culi_planner *planner, const culi_job_data *source, uint32_t buffer, bool reads, uint64_t begin,
                    uint64_t end, culi_data *data) {
    const culi_array *array = &planner->pe->arrays[buffer];
    const culi_json *json = source->json;
    nesting nest = {0};
    bool ok;
    memcpy(data->slots, planner->slots, sizeof data->slots);
    if (source->file) {
        data->kind = CULI_DATA_FILE;
        data->path = culi_plan_path(planner, source->file);
        if (!data->path || culi_names_get(&planner->saved, data->path)) /* which need not exist yet */
            return data->path != NULL;
        culi_report_add_input(planner->desc->report, data->path);
        ok = true;
    } else if (source->random) {
        ok = plan_random(planner, source, buffer, data);
    } else if (json->kind == CULI_JSON_LIST) {
        ok = measure_list(planner, json, array, end - begin, &nest) &&
             plan_list(planner, json, &nest, buffer, reads, data);
        data->item_begin = nest.count == array->count ? 0 : begin;
    } else {
        data->kind = CULI_DATA_EXPR;
        ok = (data->expr = plan_element(planner, json, buffer, reads)) != NULL;
    }
    cul_error error;
    uint64_t item = 0;
    if (!ok || culi_data_check(data, planner->pe->arrays, buffer, begin, end, &item, &error) == CUL_OK)
        return ok;
    return culi_problem_from(&planner->problems, &(item < nest.count ? list_element(json, &nest, item) : json)->place,
                             &error);
}
