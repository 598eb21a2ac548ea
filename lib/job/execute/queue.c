/* Puts work on streams, orders streams after each other, and keeps count of what is in flight. */
#include "core/context.h"
#include "job/execute/run.h"

/* A chain of programmatic launches is left unbroken for this long, and an op takes up to two flights. */
enum { LONGEST_CHAIN = 64, ROOM_FOR_AN_OP = 2 };

static cul_status record(const culi_track *track, cul_error *err) {
    return cul_event_record(track->context, track->event, track->stream, err);
}

cul_status culi_queue_wait(culi_track *track, cul_event event, cul_error *err) {
    track->has_waited = true;
    return cul_stream_wait(track->context, track->stream, event, err);
}

cul_status culi_queue_gather(culi_pe *pe, uint32_t hub, uint64_t streams, cul_error *err) {
    for (streams &= ~(UINT64_C(1) << hub); streams; streams &= streams - 1) {
        const culi_track *track = &pe->tracks[__builtin_ctzll(streams)];
        CULI_TRY(record(track, err));
        CULI_TRY(culi_queue_wait(&pe->tracks[hub], track->event, err));
    }
    return CUL_OK;
}

cul_status culi_queue_scatter(culi_pe *pe, uint32_t hub, uint64_t streams, cul_error *err) {
    streams &= ~(UINT64_C(1) << hub);
    if (streams)
        CULI_TRY(record(&pe->tracks[hub], err));
    for (; streams; streams &= streams - 1)
        CULI_TRY(culi_queue_wait(&pe->tracks[__builtin_ctzll(streams)], pe->tracks[hub].event, err));
    return CUL_OK;
}

static cul_status gather_pes(cul_run *run, culi_track *hub, cul_error *err) {
    for (const culi_pe *pe = run->pes; pe < run->pes + run->pe_count; pe++)
        if (pe->tracks->stream != hub->stream) {
            CULI_TRY(record(pe->tracks, err));
            CULI_TRY(culi_queue_wait(hub, pe->tracks->event, err));
        }
    return CUL_OK;
}

static cul_status scatter_pes(cul_run *run, const culi_track *hub, cul_error *err) {
    if (run->pe_count > 1 || run->pes->tracks->stream != hub->stream)
        CULI_TRY(record(hub, err));
    for (const culi_pe *pe = run->pes; pe < run->pes + run->pe_count; pe++)
        if (pe->tracks->stream != hub->stream)
            CULI_TRY(culi_queue_wait(pe->tracks, hub->event, err));
    return CUL_OK;
}

/* Streams that wait for each other need hardware queues of their own, which only those made for the job are sure of. */
cul_status culi_queue_fork(cul_run *run, cul_stream stream, cul_error *err) {
    culi_track *first = run->pes->tracks;
    run->caller.stream = stream;
    first->stream = run->world || run->track_count > 1 ? first->own : stream;
    return scatter_pes(run, &run->caller, err);
}

cul_status culi_queue_join(cul_run *run, cul_error *err) {
    return gather_pes(run, &run->caller, err);
}

cul_status culi_queue_barrier(cul_run *run, cul_error *err) {
    uint64_t streams = run->plan->job->root.streams;
    for (size_t at = 0; at < run->pe_count; at++)
        CULI_TRY(culi_queue_gather(&run->pes[at], 0, streams, err));
    CULI_TRY(gather_pes(run, run->pes->tracks, err));
    CULI_TRY(scatter_pes(run, run->pes->tracks, err));
    for (size_t at = 0; at < run->pe_count; at++)
        CULI_TRY(culi_queue_scatter(&run->pes[at], 0, streams, err));
    return CUL_OK;
}

static cul_status add_flight(culi_track *track, culi_flight flight, cul_error *err) {
    flight.marked |= track->queued % LONGEST_CHAIN == 0;
    track->flights[track->queued++ % CULI_MAX_FLIGHTS] = flight;
    if (!flight.marked)
        return CUL_OK;
    if (!track->context->driver.StreamWriteValue32)
        return cul_memory_fill(track->context, (void *)track->landed, track->queued, sizeof track->queued, 1,
                               track->stream, err);
    return CULI_CALL(track->context, err, StreamWriteValue32, track->stream, (CUdeviceptr)track->landed, track->queued,
                     0);
}

/* Until the stream reports that its waits are over, the next op has not started and is not to blame. */
static cul_status end_waits(culi_track *track, cul_error *err) {
    bool has_waited = track->has_waited;
    track->has_waited = false;
    return has_waited ? add_flight(track, (culi_flight){.marked = true}, err) : CUL_OK;
}

static bool has_room(const culi_track *track) {
    return track->queued - *track->landed <= CULI_MAX_FLIGHTS - ROOM_FOR_AN_OP;
}

static cul_status submit(const culi_pe *pe, const culi_op *op, cul_stream stream, cul_error *err) {
    const culi_op_state *state = &pe->ops[op->index];
    if (state->launch)
        return cul_launch_submit(state->launch, stream, err);
    cul_context *context = pe->site->context;
    uint64_t bytes = pe->plan->buffers[op->buffer].bytes;
    void *memory = pe->addresses[op->buffer];
    if (op->step->kind == CUL_STEP_COPY)
        return cul_memory_copy(context, pe->addresses[op->to], memory, bytes, stream, err);
    if (state->is_staged)
        return cul_memory_copy(context, memory, state->staging, bytes, stream, err);
    return cul_memory_fill(context, memory, state->pattern, state->pattern_width, bytes / state->pattern_width, stream,
                           err);
}

/* A report between two kernels would keep the second from starting early. */
static bool next_is_programmatic(const culi_pe *pe, const culi_op *op) {
    const culi_op *next = op + 1;
    return next < pe->frame->body + pe->frame->span.end && pe->ops[next->index].launch &&
           next->launch->desc.programmatic && next->step->stream == op->step->stream;
}

static void note_launch(cul_run *run, culi_pe *pe, const culi_op *op) {
    culi_suspects_add(&run->launched, op);
    culi_suspects_add(&run->unchecked, op);
    for (size_t at = 0; at < op->use_count; at++)
        if (op->uses[at].writes)
            culi_suspects_add(&pe->buffers[op->uses[at].buffer].writers, op);
}

cul_status culi_queue_op(cul_run *run, culi_pe *pe, culi_mode mode, bool *queued, cul_error *err) {
    const culi_op *op = pe->op;
    culi_track *track = &pe->tracks[op->step->stream];
    *queued = mode != CULI_WATCHED || has_room(track);
    if (!*queued)
        return CUL_OK;
    if (mode == CULI_WATCHED)
        CULI_TRY(end_waits(track, err));
    culi_range_push(op);
    cul_status status = submit(pe, op, track->stream, err);
    culi_range_pop();
    if (status || mode != CULI_WATCHED)
        return status;
    if (op->step->kind == CUL_STEP_LAUNCH)
        note_launch(run, pe, op);
    return add_flight(track, (culi_flight){op, culi_walk_iteration(pe), !next_is_programmatic(pe, op)}, err);
}

cul_status culi_queue_graph(culi_pe *pe, const culi_frame *frame, culi_mode mode, bool *queued, cul_error *err) {
    culi_track *track = &pe->tracks[frame->repeat->step->stream];
    *queued = mode != CULI_WATCHED || (has_room(track) && (int32_t)(*track->landed - track->replays[0]) >= 0);
    if (!*queued)
        return CUL_OK;
    if (mode == CULI_WATCHED)
        CULI_TRY(end_waits(track, err));
    culi_range_push(frame->repeat);
    cul_status status = cul_graph_submit(pe->ops[frame->repeat->index].graph, track->stream, err);
    culi_range_pop();
    if (status || mode != CULI_WATCHED)
        return status;
    memmove(track->replays, track->replays + 1, sizeof track->replays - sizeof *track->replays);
    track->replays[CULI_COUNT(track->replays) - 1] = track->queued + 1;
    return add_flight(track, (culi_flight){frame->repeat, (int64_t)frame->iteration, true}, err);
}
