#include "output.h"

#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DOCUMENT_START "{\"version\":1,\"culaunch\":\"" CUL_VERSION "\""

static struct {
    bool json, muted;
    bool relayed; /* by a launcher, which poses as a terminal wherever its own output goes */
    int results;  /* the standard output that the command was given */
    int failure;  /* the errno of the first write to it that failed */
    colour_choice colour;
    const char *command;
    text members, problems;
} output = {.results = STDOUT_FILENO};

/* A closed standard stream would lend its number to the next file opened, and our output would land in that. */
static void plug_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

void output_start(bool json) {
    plug_closed_streams();
    output.json = json;
    int kept = json ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (kept >= 0) {
        output.results = kept;
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
}

void output_set_command(const char *name) {
    output.command = name;
}

void output_set_colour(colour_choice choice) {
    output.colour = choice;
}

void output_set_rank(bool speaks) {
    output.relayed = true;
    output.muted = !speaks;
}

void output_detach(void) {
    if (output.results != STDOUT_FILENO)
        close(output.results);
    output.results = -1;
}

bool output_is_json(void) {
    return output.json;
}

bool output_is_terminal(int stream) {
    return !output.relayed && isatty(stream);
}

bool output_has_colour(int stream) {
    if (output.json || output.colour != COLOUR_AUTO)
        return !output.json && output.colour == COLOUR_ALWAYS;
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return output_is_terminal(stream) && !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}

const char *output_bold(void) {
    return output_has_colour(STDOUT_FILENO) ? "\033[1m" : "";
}

const char *output_plain(void) {
    return output_has_colour(STDOUT_FILENO) ? "\033[0m" : "";
}

static void write_results(const text *said) {
    if (!output.failure && !output.muted)
        output.failure = write_all(output.results, said->data, said->length);
}

void output_results(text *said) {
    if (!output.json)
        write_results(said);
    text_free(said);
}

void output_aside(text *said) {
    if (!output.json && !output.muted)
        write_all(STDERR_FILENO, said->data, said->length);
    text_free(said);
}

bool output_is_broken(void) {
    return output.failure != 0;
}

text *output_document(void) {
    return &output.members;
}

static cul_status set_error(cul_error *err, cul_rule rule, const char *format, va_list arguments) {
#define STATUS_OF(name, number, id, status, meaning) {(number), (status)},
    static const struct {
        int rule;
        cul_status status;
    } rules[] = {CUL_RULES(STATUS_OF)};
#undef STATUS_OF
    *err = (cul_error){.status = CUL_INVALID, .rule = rule};
    for (size_t i = 0; i < COUNT(rules); i++)
        if (rules[i].rule == (int)rule)
            err->status = rules[i].status;
    vsnprintf(err->message, sizeof err->message, format, arguments);
    return err->status;
}

cul_status error_set(cul_error *err, cul_rule rule, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cul_status status = set_error(err, rule, format, arguments);
    va_end(arguments);
    return status;
}

static void put_problem(const cul_error *problem, bool is_warning, const char *log) {
    text *list = &output.problems;
    text_add(list, "%s{\"severity\":\"%s\"", list->length ? "," : "", is_warning ? "warning" : "error");
    text_add_member(list, "rule", problem->rule == CUL_RULE_NONE ? NULL : cul_rule_id(problem->rule));
    text_add(list, ",\"line\":null,\"column\":null");
    text_add_member(list, "message", problem->message);
    text_add_member(list, "log", log);
    text_add(list, "}");
}

text output_render(const cul_report *report, cul_report_format format, bool verbose) {
    int stream = format == CUL_REPORT_PROBLEMS ? STDERR_FILENO : STDOUT_FILENO;
    cul_render_desc desc = {sizeof desc, format, output_has_colour(stream), verbose || output_is_terminal(stream),
                            verbose};
    char *data;
    if (cul_report_render(report, &desc, &data, NULL))
        output_out_of_memory();
    size_t length = strlen(data);
    return (text){data, length, length + 1};
}

cul_report *output_new_report(void) {
    cul_report *report;
    return must(cul_report_create(&report, NULL) ? NULL : report);
}

static void say_problem(const cul_error *problem, bool is_warning, const char *log) {
    if (output.json) {
        put_problem(problem, is_warning, log);
        return;
    }
    cul_report *report = output_new_report();
    (is_warning ? cul_report_add_warning : cul_report_add_error)(report, problem, log);
    text said = output_render(report, CUL_REPORT_PROBLEMS, false);
    output_aside(&said);
    cul_report_destroy(report);
}

cul_status output_error(const cul_error *err, const char *log) {
    say_problem(err, false, log);
    return err->status;
}

cul_status output_fail(cul_rule rule, const char *format, ...) {
    cul_error err;
    va_list arguments;
    va_start(arguments, format);
    set_error(&err, rule, format, arguments);
    va_end(arguments);
    return output_error(&err, NULL);
}

void output_warning(cul_rule rule, const char *message, const char *log) {
    cul_error warning;
    error_set(&warning, rule, "%s", message);
    say_problem(&warning, true, log);
}

static void write_document(cul_status status) {
    text document = {0};
    text_add(&document, DOCUMENT_START);
    text_add_member(&document, "command", output.command);
    text_add(&document, ",\"verdict\":\"%s\",\"exit_code\":%d,\"problems\":[%s]", cul_verdict_name(status), (int)status,
             text_string(&output.problems));
    text_add_bytes(&document, text_string(&output.members), output.members.length);
    text_add(&document, "}\n");
    write_results(&document);
    text_free(&document);
}

cul_status output_finish(cul_status status) {
    if (output.json)
        write_document(status);
    text_free(&output.members);
    text_free(&output.problems);
    if (!output.failure)
        return status;
    output.json = false;
    if (output.failure != EPIPE) /* the reader has left, as `head` does, and wants to hear no more */
        output_fail(CUL_RULE_FILE_WRITE, "cannot write to standard output: %s", strerror(output.failure));
    return worse(status, CUL_INVALID);
}

void output_out_of_memory(void) {
    static const char document[] =
        DOCUMENT_START ",\"command\":null,\"verdict\":\"unavailable\",\"exit_code\":6,\"problems\":[{\"severity\":"
                       "\"error\",\"rule\":\"host-memory\",\"line\":null,\"column\":null,\"message\":\"out of host "
                       "memory\",\"log\":null}]}\n";
    static const char line[] = "culaunch: error: out of host memory [host-memory]\n";
    if (output.json)
        write_all(output.results, document, sizeof document - 1);
    else
        write_all(STDERR_FILENO, line, sizeof line - 1);
    _exit(CUL_UNAVAILABLE);
}
