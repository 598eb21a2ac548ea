/* launch: the command line is turned into a job's text, and that is run like any other. */
#include "commands/commands.h"
#include "output.h"
#include "runner/runner.h"
#include "shorthand.h"
#include "source.h"

#include <stdlib.h>
#include <string.h>

/* Starts the next entry of an object or a list that has one on each line. */
static text *next_line(text *section) {
    text_add(section, "%s\n    ", section->length ? "," : "");
    return section;
}

/* Adds NAME from NAME=REST or NAME:REST, as a string. Returns REST, or NULL if there is no `separator`. */
static const char *add_name_before(text *to, const char *word, char separator) {
    const char *end = strchrnul(word, separator);
    char *name = must(strndup(word, (size_t)(end - word)));
    text_add_json(to, name);
    free(name);
    return *end ? end + 1 : NULL;
}

static void add_vars(text *job, const word_list *set) {
    text vars = {0};
    for (size_t i = 0; i < set->count; i++) {
        if (is_set_again(set, i))
            continue;
        text_add(&vars, "%s", vars.length ? ", " : "");
        const char *value = add_name_before(&vars, set->items[i], '=');
        text_add(&vars, ": %s", cul_type_parse(value) ? "{\"text\": " : "");
        shorthand_add_value(&vars, value);
        text_add(&vars, "%s", cul_type_parse(value) ? "}" : "");
    }
    if (vars.length)
        text_add(job, "  \"vars\": {%s},\n", vars.data);
    text_free(&vars);
}

static void add_key(text *step, const char *key, const char *value) {
    if (!value)
        return;
    text_add(step, ", \"%s\": ", key);
    shorthand_add_value(step, value);
}

static cul_status add_launch(const options *given, text *steps, text *buffers) {
    text_add(next_line(steps), "{\"launch\": ");
    text_add_json(steps, given->operands.items[1]);
    add_key(steps, "threads", given->threads);
    add_key(steps, "grid", given->grid);
    add_key(steps, "block", given->block);
    add_key(steps, "cluster", given->cluster);
    add_key(steps, "shared_bytes", given->shared_bytes);
    text_add(steps, "%s, \"args\": [", given->cooperative ? ", \"cooperative\": true" : "");
    cul_status status = CUL_OK;
    for (size_t i = 2; !status && i < given->operands.count; i++) {
        const char *word = given->operands.items[i];
        text_add(steps, "%s", i > 2 ? ", " : "");
        if (shorthand_is_buffer(word)) {
            add_name_before(steps, word, word[strcspn(word, ":=")]);
            status = shorthand_add_buffer(next_line(buffers), word);
        } else {
            shorthand_add_argument(steps, word);
        }
    }
    text_add(steps, "]}");
    return status;
}

/* Printing and saving come first, so that the verdict is the last thing on the screen. */
static void add_later_steps(const options *given, text *steps) {
    for (size_t i = 0; i < given->prints.count; i++) {
        text_add(next_line(steps), "{\"print\": ");
        const char *range = add_name_before(steps, given->prints.items[i], ':');
        text bounds = {0};
        if (range)
            text_add(&bounds, "%s%s", shorthand_is_list(range) ? "" : "0,", range);
        add_key(steps, "range", bounds.data);
        text_add(steps, "}");
        text_free(&bounds);
    }
    for (size_t i = 0; i < given->saves.count; i++) {
        text_add(next_line(steps), "{\"save\": ");
        const char *path = add_name_before(steps, given->saves.items[i], '=');
        text_add(steps, ", \"to\": ");
        text_add_json(steps, path);
        text_add(steps, "}");
    }
    for (size_t i = 0; i < given->expects.count; i++) {
        text_add(next_line(steps), "{\"expect\": ");
        const char *data = add_name_before(steps, given->expects.items[i], '=');
        text_add(steps, ", \"equals\": ");
        shorthand_add_data(steps, data, "");
        add_key(steps, "atol", given->atol);
        add_key(steps, "rtol", given->rtol);
        text_add(steps, "}");
    }
}

static cul_status write_job(const source *file, text *job) {
    const options *given = file->given;
    text buffers = {0}, steps = {0};
    cul_status status = CUL_OK;
    for (size_t i = 0; !status && i < given->buffers.count; i++)
        status = shorthand_add_buffer(next_line(&buffers), given->buffers.items[i]);
    if (!status)
        status = add_launch(given, &steps, &buffers);
    add_later_steps(given, &steps);

    text_add(job, "{\n");
    add_vars(job, &given->set);
    if (given->pes)
        text_add(job, "  \"pes\": %d,\n", (int)given->pes);
    if (given->timeout_ms)
        text_add(job, "  \"timeout_ms\": %d,\n", (int)given->timeout_ms);
    text_add(job, "  \"modules\": [");
    source_add_module(file, NULL, job);
    text_add(job, "],\n");
    if (buffers.length)
        text_add(job, "  \"buffers\": {%s\n  },\n", buffers.data);
    text_add(job, "  \"steps\": [%s\n  ]\n}\n", text_string(&steps));
    text_free(&buffers);
    text_free(&steps);
    return status;
}

static cul_status check_flags(const options *given) {
    if (!given->grid == !given->threads)
        return output_fail(CUL_RULE_GRID_MISSING, "launch needs either --threads N, or --grid N to count in blocks");
    if ((given->atol || given->rtol) && !given->expects.count)
        return output_fail(CUL_RULE_USAGE, "--%s has no --expect to apply to", given->atol ? "atol" : "rtol");
    return CUL_OK;
}

static cul_status launch(const options *given) {
    cul_status status = check_flags(given);
    if (status)
        return status;
    source file;
    job_source job = {.path = "<launch>"};
    status = source_open(given, &file);
    if (!status)
        status = write_job(&file, &job.content);
    source_close(&file);
    if (!status && given->print_job) {
        text_add_member(output_document(), "job_text", job.content.data);
        output_results(&job.content);
    } else if (!status) {
        status = run_jobs(&(job_batch){given, &job, 1, execute_once});
    }
    text_free(&job.content);
    return status;
}

const command launch_command = {
    .name = "launch",
    .operands = "FILE KERNEL [ARG...]",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .groups = TAKES_LAUNCH | TAKES_SOURCE | TAKES_DEVICE | TAKES_TARGET | TAKES_PLAN | TAKES_ROUNDS | TAKES_RUN,
    .summary = "run one kernel, with no job file",
    .details = "Runs one kernel, with the same checks as a job. Each ARG is one of its arguments:\n"
               "\n"
               "  y:f32:1024        a new buffer for the kernel to write: NAME:TYPE:SHAPE\n"
               "  m:f16:64,64=i0    one that holds DATA\n"
               "  w=@weights.npy    one from a NumPy file\n"
               "  y, y+16           a buffer made elsewhere on the line, or a place in it\n"
               "  2.5, -1, n/2      a number or an expression, converted to the parameter's type\n"
               "  1,2,3,4           a vector such as int4\n"
               "  u32:7             a scalar with its type, for a prebuilt image\n"
               "  null, true, JSON  as in a job, such as '{\"struct\": [{\"i32\": 1}, \"y\"]}'\n"
               "\n"
               "DATA is a number, an expression such as i%7, a list such as 1,2,3, @FILE, random, or\n"
               "random:LOW,HIGH. --set makes a var, which any number may use. For example:\n"
               "\n"
               "  culaunch launch builtin:vector_add vector_add --set n=1000 --threads n \\\n"
               "      a:f32:n=i b:f32:n=random c:f32:n n --print c:4 --expect 'c=a[i]+b[i]'\n",
    .run = launch,
};
