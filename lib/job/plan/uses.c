/* Which buffers each op reads and writes. */
#include "job/plan/planner.h"

/* The uses of one op, each buffer once. The first `stated` are the job's own word, and stay as they are. */
typedef struct collector {
    culi_planner *planner;
    size_t count, stated;
} collector;

/* True if this is news. */
static bool add(collector *to, uint32_t buffer, bool writes) {
    uint32_t *index = &to->planner->use_of[buffer];
    if (!*index) {
        to->planner->uses[to->count] = (culi_use){buffer, writes};
        *index = (uint32_t)++to->count;
        return true;
    }
    culi_use *use = &to->planner->uses[*index - 1];
    if (*index <= to->stated || use->writes || !writes)
        return false;
    return use->writes = true;
}

static void add_pointees(collector *to, uint32_t buffer, bool writes) {
    const culi_buffer_plan *pointers = &to->planner->pe->buffers[buffer];
    for (size_t at = 0; at < pointers->pointees.count; at++)
        if (add(to, culi_pointee_at(pointers, at), writes))
            add_pointees(to, culi_pointee_at(pointers, at), true);
}

static void add_operand(collector *to, const culi_operand *operand, const cul_param *param) {
    const culi_job_arg *source = operand->source;
    if (source->form == CULI_ARG_TENSOR_MAP) {
        add(to, operand->value.buffer, source->tensor_map->writes);
    } else if (operand->value.kind == CULI_POINTER) {
        add(to, operand->value.buffer, !param || !param->pointee.is_const);
        add_pointees(to, operand->value.buffer, !param || !param->inner.is_const);
    }
    for (size_t at = 0; at < source->count; at++)
        add_operand(to, &operand->items[at], NULL);
}

static void add_launch(collector *to, const culi_op *op, const cul_kernel_info *kernel) {
    for (size_t at = 0; at < op->use_count; at++)
        add(to, op->uses[at].buffer, op->uses[at].writes);
    to->stated = to->count;
    for (size_t at = 0; at < op->use_count; at++)
        add_pointees(to, op->uses[at].buffer, op->uses[at].writes);
    to->stated = to->count;
    for (size_t at = 0; at < op->step->args.count; at++)
        add_operand(to, &op->launch->operands[at], kernel->checked ? &kernel->params[at] : NULL);
}

static void add_fill(collector *to, const culi_op *op) {
    uint64_t count;
    const culi_expr *const *items = culi_data_expressions(op->data, &count);
    add(to, op->buffer, true);
    for (uint64_t item = 0; item < count; item++) {
        const culi_expr_uses *uses = culi_expr_describe(items[item]);
        for (size_t at = 0; at < uses->read_count; at++)
            add(to, uses->reads[at], false);
    }
}

bool culi_plan_uses(culi_planner *planner, culi_op *op, const cul_kernel_info *kernel) {
    collector to = {.planner = planner};
    if (op->step->kind == CUL_STEP_LAUNCH) {
        add_launch(&to, op, kernel);
    } else if (op->step->kind == CUL_STEP_FILL) {
        add_fill(&to, op);
    } else if (op->step->kind == CUL_STEP_COPY) {
        add(&to, op->buffer, false);
        add(&to, op->to, true);
    }
    culi_use *uses = CULI_OP_NEW(planner, culi_use, to.count);
    for (size_t at = 0; at < to.count; at++) {
        planner->use_of[planner->uses[at].buffer] = 0;
        if (uses)
            uses[at] = planner->uses[at];
    }
    op->uses = uses;
    op->use_count = to.count;
    return uses != NULL;
}

/* True if the copy's target may now point into more than it did. */
static bool copy_pointees(culi_planner *planner, const culi_op *copy) {
    const culi_buffer_plan *from = &planner->pe->buffers[copy->buffer];
    bool changed = false;
    for (size_t at = 0; at < from->pointees.count; at++)
        changed |= culi_plan_pointee(planner, copy->to, culi_pointee_at(from, at));
    return changed;
}

void culi_plan_spread_pointees(culi_planner *planner) {
    for (bool changed = true; changed;) {
        changed = false;
        for (const culi_op *op = planner->pe->root.next; op; op = op->next)
            if (!op->skipped && op->step->kind == CUL_STEP_COPY)
                changed |= copy_pointees(planner, op);
    }
}
