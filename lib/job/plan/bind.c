/* Fitting a launch's arguments to its kernel's parameters. */
#include "core/rules.h"
#include "job/plan/planner.h"

#include <inttypes.h>

/* Pointers are checked with this in place of their buffer's address, which is aligned as well. */
enum { STAND_IN_ADDRESS = 1 << 20, VALUE_ALIGNMENT = 16, RAISED_ALIGNMENT = 16 };

/* Lays arguments out twice: to measure them, while `launch->values` is NULL, and then to store them. */
typedef struct binder {
    culi_planner *planner;
    culi_launch_plan *launch;
    const cul_kernel_info *kernel;
    const cul_param *param;  /* of the argument at hand; NULL if unknown */
    const culi_place *place; /* of the part at hand */
    size_t start, end;       /* of the argument at hand, in the values */
    cul_error error;
} binder;

static size_t round_up(size_t bytes, size_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

static void align_end(binder *at, size_t alignment) {
    at->end = at->start + round_up(at->end - at->start, alignment);
}

static cul_status add_patch(binder *at, culi_patch patch, size_t bytes) {
    size_t offset = at->end;
    at->end += bytes;
    if (!at->launch->values)
        return CUL_OK;
    culi_patch *kept = CULI_NEW(&at->planner->plan->op_arena, culi_patch, 1);
    if (!kept)
        return culi_no_memory(&at->error);
    uint64_t address = STAND_IN_ADDRESS + (patch.kind == CULI_PATCH_POINTER ? patch.bytes : 0);
    memcpy(at->launch->values + offset, &address, sizeof address);
    *kept = patch;
    kept->at = offset;
    kept->next = at->launch->patches;
    at->launch->patches = kept;
    return CUL_OK;
}

/* Stating "ptr" also allows the address just past the end, for kernels that take a range as two pointers. */
static cul_status put_pointer(binder *at, culi_value value, bool may_be_end) {
    const culi_array *array = &at->planner->pe->arrays[value.buffer];
    char text[CULI_VALUE_TEXT];
    if (value.integer < 0 || value.integer > array->count ||
        (value.integer == array->count && array->count && !may_be_end))
        return culi_fail(&at->error, CUL_RULE_ARG_OFFSET,
                         "the offset %s is outside \"%s\", which has %" PRIu64 " elements%s",
                         culi_value_text(culi_integer_value(value.integer), text), array->name, array->count,
                         value.integer == array->count ? "; write an end pointer as {\"ptr\": ...}" : "");
    uint64_t bytes = (uint64_t)value.integer * cul_type_bytes(array->type);
    return add_patch(at, (culi_patch){.kind = CULI_PATCH_POINTER, .buffer = value.buffer, .bytes = bytes},
                     sizeof(void *));
}

static cul_status put_scalar(binder *at, const culi_operand *operand, cul_type type, bool is_stated) {
    bool is_null = operand->source->form == CULI_ARG_NULL, is_pointer = operand->value.kind == CULI_POINTER;
    char text[CULI_VALUE_TEXT], element[sizeof(uint64_t)] = {0};
    at->place = &operand->source->json->place;
    if (is_pointer && type == CUL_TYPE_PTR)
        return put_pointer(at, operand->value, is_stated);
    if (type == CUL_TYPE_PTR && !is_null)
        return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "a pointer takes a buffer or null, not the number %s",
                         culi_value_text(operand->value, text));
    if (type != CUL_TYPE_PTR && (is_pointer || is_null))
        return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "%s takes a number, but %s%s is a pointer", cul_type_name(type),
                         is_null ? "null" : "buffer ",
                         is_null ? "" : at->planner->pe->arrays[operand->value.buffer].name);
    if (!is_null)
        CULI_TRY(culi_value_store(operand->value, type, element, &at->error));
    if (at->launch->values)
        memcpy(at->launch->values + at->end, element, cul_type_bytes(type));
    at->end += cul_type_bytes(type);
    return CUL_OK;
}

static cul_status put_elements(binder *at, const culi_operand *operand, cul_type type) {
    if (operand->source->form != CULI_ARG_VECTOR)
        return put_scalar(at, operand, type, operand->type != CUL_TYPE_UNKNOWN);
    for (size_t lane = 0; lane < operand->source->count; lane++)
        CULI_TRY(put_scalar(at, &operand->items[lane], type, true));
    return CUL_OK;
}

static cul_status put_tensor_map(binder *at, const culi_operand *operand, bool by_pointer) {
    cul_tensor_map_desc map = *operand->map;
    map.address = (void *)(uintptr_t)STAND_IN_ADDRESS;
    at->place = &operand->source->json->place;
    CULI_TRY(cul_tensor_map_check(&at->planner->plan->device, &map, &at->error));
    culi_patch patch = {.kind = by_pointer ? CULI_PATCH_MAP_POINTER : CULI_PATCH_MAP,
                        .buffer = operand->value.buffer,
                        .map = operand->map};
    return add_patch(at, patch, by_pointer ? sizeof(void *) : sizeof(cul_tensor_map));
}

/* The type that an operand has by itself, with no parameter to convert it to. */
static cul_type own_type(const culi_operand *operand) {
    if (operand->type)
        return operand->type;
    switch (operand->source->form) {
    case CULI_ARG_STRUCT: return CUL_TYPE_STRUCT;
    case CULI_ARG_TENSOR_MAP: return CUL_TYPE_TENSOR_MAP;
    case CULI_ARG_NULL: return CUL_TYPE_PTR;
    default: return operand->value.kind == CULI_POINTER ? CUL_TYPE_PTR : CUL_TYPE_UNKNOWN;
    }
}

static cul_type field_type(const culi_operand *field) {
    return !field->type && field->source->json->kind == CULI_JSON_BOOL ? CUL_TYPE_BOOL : own_type(field);
}

static size_t field_alignment(const binder *at, const culi_operand *field) {
    cul_type type = field_type(field);
    size_t alignment = 1;
    if (type == CUL_TYPE_TENSOR_MAP) /* 64 before CUDA 13 */
        return at->param && at->param->value.alignment == 64 ? 64 : 128;
    for (size_t item = 0; type == CUL_TYPE_STRUCT && item < field->source->count; item++) {
        size_t inner = field_alignment(at, &field->items[item]);
        alignment = inner > alignment ? inner : alignment;
    }
    return cul_type_bytes(type) ? cul_type_bytes(type) : alignment;
}

static cul_status put_field(binder *at, const culi_operand *field) {
    cul_type type = field_type(field);
    size_t alignment = field_alignment(at, field);
    at->place = &field->source->json->place;
    align_end(at, alignment);
    if (type == CUL_TYPE_UNKNOWN)
        return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "a struct's field needs its type stated, as in {\"f32\": 2}");
    if (type == CUL_TYPE_TENSOR_MAP)
        return put_tensor_map(at, field, false);
    if (type != CUL_TYPE_STRUCT)
        return put_elements(at, field, type);
    for (size_t item = 0; item < field->source->count; item++)
        CULI_TRY(put_field(at, &field->items[item]));
    align_end(at, alignment);
    return CUL_OK;
}

/*
 * A struct that is one unit of a raised alignment can have the padding for that only at its end. In a longer one it
 * could lie between any two fields, so the job must say where.
 */
static cul_status put_struct(binder *at, const culi_operand *operand) {
    const cul_type_info *wanted = at->param ? &at->param->value : &(cul_type_info){0};
    CULI_TRY(put_field(at, operand));
    size_t bytes = at->end - at->start, alignment = wanted->alignment;
    at->end += bytes == 0; /* as in C++ */
    at->place = &operand->source->json->place;
    if (alignment < RAISED_ALIGNMENT || wanted->type != CUL_TYPE_STRUCT || bytes >= wanted->bytes)
        return CUL_OK;
    if (wanted->bytes > alignment)
        return culi_fail(
            &at->error, CUL_RULE_ARG_SIZE,
            "the kernel takes %u bytes aligned to %zu, and these fields come to %zu; compare them with the "
            "kernel's, and write out any padding as {\"u8\": [0, ...]}",
            wanted->bytes, alignment, bytes);
    align_end(at, alignment);
    return CUL_OK;
}

static cul_type integer_of_width(uint32_t bytes, bool is_signed) {
    for (cul_type type = CUL_TYPE_I8; type <= CUL_TYPE_I64; type += 2)
        if (cul_type_bytes(type) == bytes)
            return is_signed ? type : type + 1;
    return CUL_TYPE_UNKNOWN;
}

/* The type that an untyped number or list takes from its parameter. */
static cul_status infer_type(binder *at, const culi_operand *operand, cul_type *type) {
    const cul_type_info *wanted = at->param ? &at->param->value : &(cul_type_info){0};
    bool is_list = operand->source->form == CULI_ARG_VECTOR;
    uint32_t lanes = wanted->lanes ? wanted->lanes : 1;
    *type = wanted->type;
    if (!*type && !is_list && at->param && at->param->is_integer)
        *type = integer_of_width(wanted->bytes, culi_value_real(operand->value) < 0);
    if (!*type)
        return culi_fail(&at->error, CUL_RULE_ARG_TYPE,
                         "a prebuilt image does not give this parameter's type; state it, as in {\"i32\": 7} or "
                         "{\"f32\": 0.5}");
    if (*type == CUL_TYPE_STRUCT || *type == CUL_TYPE_TENSOR_MAP)
        return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "this parameter takes {\"%s\": ...}, not %s",
                         *type == CUL_TYPE_STRUCT ? "struct" : "tensor_map", is_list ? "a list" : "a number");
    if (lanes > 1 && lanes != (is_list ? operand->source->count : 1))
        return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "this vector takes a list of %u values, not %zu", lanes,
                         is_list ? operand->source->count : 1);
    if (is_list && lanes != operand->source->count)
        return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "this parameter takes one value, not a list of %zu",
                         operand->source->count);
    return CUL_OK;
}

static cul_status put_arg(binder *at, const culi_operand *operand, cul_arg *arg) {
    const cul_type_info *wanted = at->param ? &at->param->value : NULL;
    arg->type = own_type(operand);
    at->place = &operand->source->json->place;
    if (arg->type == CUL_TYPE_STRUCT)
        return put_struct(at, operand);
    if (arg->type == CUL_TYPE_TENSOR_MAP) {
        bool by_pointer =
            wanted && (wanted->type == CUL_TYPE_PTR || (!wanted->type && wanted->bytes == sizeof(void *)));
        cul_type pointee = by_pointer ? at->param->pointee.type : CUL_TYPE_UNKNOWN;
        if (cul_type_bytes(pointee) > 1 && pointee != CUL_TYPE_TENSOR_MAP)
            return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "a tensor map does not fit a pointer to %s",
                             cul_type_name(pointee));
        arg->type = by_pointer ? CUL_TYPE_PTR : arg->type;
        return put_tensor_map(at, operand, by_pointer);
    }
    if (!arg->type)
        CULI_TRY(infer_type(at, operand, &arg->type));
    if (operand->value.kind == CULI_POINTER && !operand->type)
        arg->pointee = at->planner->pe->arrays[operand->value.buffer].type;
    return put_elements(at, operand, arg->type);
}

/* What a ptr buffer points into must fit the parameter's second level as a buffer would fit its first. */
static cul_status check_pointees(binder *at, const culi_operand *operand, const cul_arg *arg) {
    if (arg->pointee != CUL_TYPE_PTR || !at->param || at->param->pointee.type != CUL_TYPE_PTR)
        return CUL_OK;
    const culi_pe_plan *pe = at->planner->pe;
    const culi_buffer_plan *pointers = &pe->buffers[operand->value.buffer];
    for (size_t to = 0; to < pointers->pointees.count; to++) {
        const culi_array *array = &pe->arrays[culi_pointee_at(pointers, to)];
        if (!culi_pointee_fits(&at->param->inner, array->type))
            return culi_fail(&at->error, CUL_RULE_ARG_TYPE, "\"%s\" points into \"%s\", which holds %s, not %s",
                             pe->arrays[operand->value.buffer].name, array->name, cul_type_name(array->type),
                             cul_type_name(at->param->inner.type));
    }
    return CUL_OK;
}

static bool bind_arg(binder *at, size_t index, cul_arg *arg) {
    const culi_operand *operand = &at->launch->operands[index];
    at->param = at->kernel->checked ? &at->kernel->params[index] : NULL;
    at->start = at->end = round_up(at->end, VALUE_ALIGNMENT);
    if (put_arg(at, operand, arg) || check_pointees(at, operand, arg)) {
        culi_error_in_arg(&at->error, at->kernel, index);
        return culi_problem_from(&at->planner->problems, at->place, &at->error);
    }
    if (!at->launch->values)
        return true;
    arg->data = at->launch->values + at->start;
    arg->bytes = at->end - at->start;
    return culi_check_arg(at->kernel, index, arg, &at->error) == CUL_OK ||
           culi_problem_from(&at->planner->problems, &operand->source->json->place, &at->error);
}

static bool bind_scratch(binder *at, uint64_t bytes_per_block, const cul_launch_info *info, cul_arg *arg) {
    uint64_t bytes = bytes_per_block;
    for (size_t axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(bytes, info->grid[axis], &bytes))
            bytes = UINT64_MAX;
    at->end = round_up(at->end, VALUE_ALIGNMENT);
    *arg = cul_arg_at(at->launch->values + at->end, sizeof(void *), CUL_TYPE_PTR);
    return add_patch(at, (culi_patch){.kind = CULI_PATCH_SCRATCH, .bytes = bytes}, sizeof(void *)) == CUL_OK ||
           culi_problem_from(&at->planner->problems, NULL, &at->error);
}

static bool check_count(binder *at, const culi_job_step *step, size_t hidden) {
    if (culi_check_arg_count(at->kernel, step->args.count + hidden, &at->error) == CUL_OK)
        return true;
    if (hidden)
        culi_error_append(&at->error, "; both counts include the %zu that Triton adds", hidden);
    return culi_problem_from(&at->planner->problems, &(step->args.json ? step->args.json : step->json)->place,
                             &at->error);
}

static bool bind_args(binder *at, const culi_job_step *step, const culi_triton *triton, const cul_launch_info *info) {
    culi_launch_plan *launch = at->launch;
    size_t count = step->args.count, hidden = triton ? triton->scratch_count : 0;
    if (!check_count(at, step, hidden) || !launch->operands)
        return false;
    cul_arg *args = CULI_OP_NEW(at->planner, cul_arg, count + hidden);
    bool ok = true;
    for (size_t index = 0; args && index < count; index++)
        ok &= bind_arg(at, index, &args[index]);
    launch->value_bytes = at->end + (hidden + 1) * VALUE_ALIGNMENT;
    if (!args || !(launch->values = CULI_OP_NEW(at->planner, char, launch->value_bytes)))
        return false;
    at->end = 0;
    for (size_t index = 0; index < count; index++)
        ok &= bind_arg(at, index, &args[index]);
    for (size_t index = 0; index < hidden; index++)
        ok &= bind_scratch(at, triton->scratch_bytes[index], info, &args[count + index]);
    launch->desc.args = args;
    launch->desc.arg_count = count + hidden;
    return ok;
}

const culi_place *culi_launch_place(const culi_job_step *step, cul_rule rule) {
    const culi_json *key = NULL;
    switch (rule) {
    case CUL_RULE_GRID_LIMIT:
    case CUL_RULE_COOPERATIVE_SIZE: key = step->grid ? step->grid : step->threads; break;
    case CUL_RULE_BLOCK_AXIS:
    case CUL_RULE_BLOCK_THREADS:
    case CUL_RULE_LAUNCH_BOUNDS:
    case CUL_RULE_BLOCK_REQUIRED:
    case CUL_RULE_REGISTERS: key = step->block; break;
    case CUL_RULE_SHARED_LIMIT: key = step->shared_bytes; break;
    case CUL_RULE_CLUSTER_SIZE:
    case CUL_RULE_CLUSTER_REQUIRED:
    case CUL_RULE_CLUSTER_DIVIDES: key = step->cluster; break;
    default: break;
    }
    return &(key ? key : step->json)->place;
}

bool culi_plan_bind(culi_planner *planner, culi_op *op, const cul_kernel_info *kernel, cul_launch_info *info) {
    culi_launch_plan *launch = op->launch;
    const culi_triton *triton = planner->pe->modules[launch->module]->triton;
    binder at = {.planner = planner, .launch = launch, .kernel = kernel};
    launch->desc.kernel = kernel->symbol;
    if (triton)
        culi_triton_configure(triton, &launch->desc);
    bool ok = launch->configured &&
              (culi_check_config(&planner->plan->device, kernel, &launch->desc, info, &at.error) == CUL_OK ||
               culi_problem_from(&planner->problems, culi_launch_place(op->step, at.error.rule), &at.error));
    return bind_args(&at, op->step, triton, info) && ok;
}
