/* Which steps a failure on the device belongs to. */
#include "job/execute/run.h"

#include <inttypes.h>

enum { MOST_NAMED = 6 };

void culi_suspects_add(culi_suspects *suspects, const culi_op *op) {
    for (uint32_t at = 0; at < suspects->count; at++)
        if (suspects->ops[at]->step == op->step)
            return;
    if (suspects->count == CULI_MAX_SUSPECTS)
        suspects->more = true;
    else
        suspects->ops[suspects->count++] = op;
}

static void name_op(cul_error *err, const culi_op *op) {
    const culi_job_step *step = op->step;
    if (!op->subject)
        culi_error_append(err, "the %s", culi_step_word(step->kind));
    else
        culi_error_append(err, "%s %s", culi_step_word(step->kind), op->subject);
    if (step->id)
        culi_error_append(err, " (\"%s\", line %u)", step->id->text, step->json->place.position.line);
    else
        culi_error_append(err, " (line %u)", step->json->place.position.line);
}

void culi_error_name_suspects(cul_error *err, const culi_suspects *suspects) {
    for (uint32_t at = 0; at < suspects->count; at++) {
        culi_error_append(err, "%s", at ? " or " : "");
        name_op(err, suspects->ops[at]);
    }
    culi_error_append(err, "%s", suspects->more ? " or a later launch" : "");
}

static void add_launches(culi_suspects *suspects, const culi_op *repeat) {
    for (uint64_t iteration = 0; iteration < repeat->repeat->period; iteration++)
        for (size_t at = 0; at < repeat->step->body.count; at++) {
            const culi_op *op = &repeat->repeat->bodies[iteration][at];
            if (!op->skipped && op->step->kind == CUL_STEP_REPEAT)
                add_launches(suspects, op);
            else if (!op->skipped && op->step->kind == CUL_STEP_LAUNCH)
                culi_suspects_add(suspects, op);
        }
}

/* Gives the op that the flight is best blamed on. */
static const culi_op *name_flight(cul_error *err, const culi_pe *pe, const culi_flight *flight) {
    const culi_op *op = flight->op;
    if (op->step->kind != CUL_STEP_REPEAT) {
        name_op(err, op);
        if (flight->iteration >= 0)
            culi_error_append(err, " in iteration %" PRId64, flight->iteration);
        return op;
    }
    culi_suspects launches = {0};
    add_launches(&launches, op);
    if (launches.count)
        culi_error_name_suspects(err, &launches);
    else
        name_op(err, op);
    culi_error_append(err, " in iterations %" PRId64 " to %" PRIu64 ", replayed as one graph (--no-graphs tells which)",
                      flight->iteration, (uint64_t)flight->iteration + pe->ops[op->index].graph_iterations - 1);
    return launches.count == 1 ? launches.ops[0] : op;
}

const culi_op *culi_error_name_flights(cul_error *err, const cul_run *run) {
    const culi_op *first = NULL;
    size_t named = 0;
    for (const culi_pe *pe = run->pes; pe < run->pes + run->pe_count; pe++)
        for (const culi_track *track = pe->tracks; track < pe->tracks + run->track_count; track++)
            for (uint32_t at = *track->landed; at != track->queued; at++) {
                const culi_flight *flight = &track->flights[at % CULI_MAX_FLIGHTS];
                if (flight->op && named++ < MOST_NAMED) {
                    culi_error_append(err, "%s", first ? ", or " : "");
                    const culi_op *op = name_flight(err, pe, flight);
                    first = first ? first : op;
                    if (run->plan->pe_count > 1)
                        culi_error_append(err, " on PE %d", pe->number);
                }
                if (flight->marked)
                    break;
            }
    if (named > MOST_NAMED)
        culi_error_append(err, ", or %zu more", named - MOST_NAMED);
    return first;
}
