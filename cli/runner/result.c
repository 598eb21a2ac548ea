#include "runner/result.h"

#include "files.h"
#include "output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static bool is_saved_by(const cul_report *report, const char *path) {
    const cul_outcome *outcome;
    for (size_t i = 0; (outcome = cul_report_outcome(report, i)); i++)
        if (outcome->kind == CUL_STEP_SAVE && outcome->path && is_same_file(outcome->path, path))
            return true;
    return false;
}

void result_from_report(job_result *result, const options *given, const cul_report *report) {
    *result = (job_result){.status = cul_report_describe(report)->status};
    if (cul_report_describe(report)->device)
        result->device = *cul_report_describe(report)->device;
    const cul_problem *problem;
    for (size_t i = 0; !result->rule && (problem = cul_report_problem(report, i)); i++) {
        result->rule = problem->is_warning ? CUL_RULE_NONE : problem->rule;
        result->position = problem->position;
    }
    if (output_is_json()) {
        result->parts[PART_JSON] = output_render(report, CUL_REPORT_JSON, given->verbose);
    } else {
        result->parts[PART_PROBLEMS] = output_render(report, CUL_REPORT_PROBLEMS, given->verbose);
        result->parts[PART_RESULTS] = output_render(report, CUL_REPORT_RESULTS, given->verbose);
    }
    if (given->junit)
        result->parts[PART_JUNIT] = output_render(report, CUL_REPORT_JUNIT, given->verbose);
    const char *input;
    for (size_t i = 0; given->watch && (input = cul_report_input(report, i)); i++)
        if (!is_saved_by(report, input)) /* or each run would set off the next */
            text_add_bytes(&result->parts[PART_INPUTS], input, strlen(input) + 1);
}

void result_from_error(job_result *result, const options *given, const char *path, const cul_error *error) {
    cul_report *report = output_new_report();
    cul_report_set_path(report, path);
    cul_report_add_error(report, error, NULL);
    result_from_report(result, given, report);
    cul_report_destroy(report);
}

void result_free(job_result *result) {
    for (size_t i = 0; i < PART_COUNT; i++)
        text_free(&result->parts[i]);
}

/* Both ends are the same program, so the struct goes as it is. The receiver replaces its pointers. */
bool result_send(int channel, const job_result *result) {
    bool sent = !write_all(channel, result, sizeof *result);
    for (size_t i = 0; sent && i < PART_COUNT; i++)
        sent = !write_all(channel, result->parts[i].data, result->parts[i].length);
    return sent;
}

bool receive_all(int channel, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got = recv(channel, (char *)data + done, bytes - done, MSG_WAITALL);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool result_receive(int channel, job_result *result) {
    bool received = receive_all(channel, result, sizeof *result);
    for (size_t i = 0; i < PART_COUNT; i++) {
        size_t length = received ? result->parts[i].length : 0;
        result->parts[i] = (text){must(calloc(length + 1, 1)), length, length + 1};
        received = received && receive_all(channel, result->parts[i].data, length);
    }
    if (!received)
        result_free(result);
    return received;
}
