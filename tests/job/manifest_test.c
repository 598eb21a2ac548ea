/* Jobs through the C API. */
#include "job/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 64 };

static const char ACCUMULATE[] =
    "{'vars': {'n': 1, 'rounds': 1}, 'modules': ['builtin:vector_add'],"
    " 'buffers': {'total': {'type': 'f32', 'shape': 'n', 'init': 100}, 'step': {'type': 'f32', 'shape': 'n', 'init': "
    "'i'},"
    "             'copy': {'type': 'f32', 'shape': 'n'}},"
    " 'steps': [{'repeat': 'rounds', 'id': 'add', 'steps': ["
    "              {'launch': 'vector_add', 'threads': 'n', 'args': ['total', 'step', 'total', 'n']}]},"
    "           {'copy': 'total', 'to': 'copy', 'stream': 'other', 'after': 'add'},"
    "           {'expect': 'copy', 'equals': '100 + rounds * i'}]}";

static float last_of(const fixture *it, const char *name) {
    float host[COUNT] = {0};
    fixture_read(it, name, host, sizeof host);
    return host[COUNT - 1];
}

static void each_execution_starts_afresh_unless_told(void **state) {
    fixture *it = *state;
    bool passed = false;
    fixture_plan(it, ACCUMULATE, CUL_NAMES("n=64", "rounds=50"));
    assert_ok(fixture_create(it, NULL));
    for (int round = 0; round < 3; round++) {
        assert_ok(cul_run_execute(it->run, CUL_DESC(cul_execute_desc, .stream = it->stream, .passed = &passed), &err));
        assert_true(passed);
    }
    assert_ok(cul_run_execute(
        it->run, CUL_DESC(cul_execute_desc, .keep_buffers = true, .passed = &passed, .report = it->report), &err));
    assert_false(passed);
    const cul_outcome *outcome = cul_report_outcome(it->report, 0);
    assert_int_equal(cul_report_describe(it->report)->status, CUL_FAILED);
    assert_int_equal(outcome->mismatches, COUNT - 1);
    assert_int_equal(outcome->first.index, 1);
    assert_true(strtod(outcome->first.got, NULL) == 200 && strtod(outcome->first.want, NULL) == 150);
}

static void a_verdict_cannot_be_dropped(void **state) {
    fixture *it = *state;
    fixture_plan(it, ACCUMULATE, NULL);
    assert_ok(fixture_create(it, NULL));
    assert_rule(cul_run_execute(it->run, NULL, &err), CUL_RULE_USAGE);
}

static void bound_memory_is_used_as_it_is(void **state) {
    fixture *it = *state;
    fixture_plan(it, ACCUMULATE, CUL_NAMES("n=64", "rounds=100"));
    assert_ok(fixture_create(it, &(cul_binding){"total", it->memory, COUNT * sizeof(float), 0}));
    for (int round = 0; round < 3; round++)
        assert_ok(cul_run_submit(it->run, it->stream, &err));
    assert_true(last_of(it, "copy") == 300 * (COUNT - 1));
}

static void a_binding_replaces_one_pes_copy(void **state) {
    fixture *it = *state;
    bool passed = false;
    void *first = NULL, *second = NULL;
    fixture_plan(it,
                 "{'pes': 2, 'buffers': {'x': {'type': 'i32', 'shape': 4, 'init': 7}},"
                 " 'steps': [{'expect': 'x', 'equals': 'pe ? 0 : 7'}]}",
                 NULL);
    assert_rule(fixture_create(it, &(cul_binding){"x", it->memory, 16, 2}), CUL_RULE_USAGE);
    assert_ok(fixture_create(it, &(cul_binding){"x", it->memory, 16, 1}));
    assert_ok(cul_run_execute(it->run, CUL_DESC(cul_execute_desc, .stream = it->stream, .passed = &passed), &err));
    assert_true(passed);
    assert_ok(cul_run_buffer(it->run, "x", 0, &first, NULL, &err));
    assert_ok(cul_run_buffer(it->run, "x", 1, &second, NULL, &err));
    assert_ptr_not_equal(first, it->memory);
    assert_ptr_equal(second, it->memory);
}

static void bad_bindings_are_refused(void **state) {
    fixture *it = *state;
    float host[COUNT];
    fixture_plan(it, ACCUMULATE, CUL_NAMES("n=63"));
    assert_rule(fixture_create(it, &(cul_binding){"totl", it->memory, sizeof host, 0}), CUL_RULE_NAME_UNKNOWN);
    assert_rule(fixture_create(it, &(cul_binding){"total", it->memory, 63 * sizeof(float) - 1, 0}),
                CUL_RULE_BUFFER_SIZE);
    assert_rule(fixture_create(it, &(cul_binding){"total", (char *)it->memory + 2, sizeof host, 0}),
                CUL_RULE_ARG_ALIGNMENT);
    assert_rule(fixture_create(it, &(cul_binding){"total", host, sizeof host, 0}), CUL_RULE_ARG_POINTER);
    assert_ok(fixture_create(it, &(cul_binding){"total", (float *)it->memory + 1, 63 * sizeof(float), 0}));
}

static void a_run_goes_into_the_callers_graph(void **state) {
    fixture *it = *state;
    cul_graph *graph = NULL;
    fixture_plan(it, ACCUMULATE, CUL_NAMES("n=64", "rounds=40"));
    assert_ok(fixture_create(it, NULL));
    assert_ok(cul_run_submit(it->run, it->stream, &err));
    assert_ok(cul_graph_begin(it->context, it->stream, &err));
    assert_ok(cul_run_submit(it->run, it->stream, &err));
    assert_ok(cul_graph_end(it->context, it->stream, &graph, &err));
    assert_ok(cul_graph_submit(graph, it->stream, &err));
    assert_ok(cul_graph_submit(graph, it->stream, &err));
    assert_true(last_of(it, "copy") == 100 + 120 * (COUNT - 1));
    cul_graph_destroy(graph);
}

static void a_host_fill_cannot_be_submitted(void **state) {
    fixture *it = *state;
    fixture_plan(
        it, "{'buffers': {'x': {'type': 'f32', 'shape': 64, 'init': 'i'}}, 'steps': [{'fill': 'x', 'with': 'x[1]'}]}",
        NULL);
    assert_ok(fixture_create(it, NULL));
    assert_rule(cul_run_submit(it->run, it->stream, &err), CUL_RULE_USAGE);
    assert_ok(cul_run_execute(it->run, NULL, &err));
    assert_true(last_of(it, "x") == 1);
}

static void cancelling_ends_a_run(void **state) {
    fixture *it = *state;
    volatile sig_atomic_t cancel = 1;
    fixture_plan(it, "{'steps': [{'repeat': 1e15, 'steps': [{'barrier': 'all'}]}]}", NULL);
    assert_ok(fixture_create(it, NULL));
    assert_rule(cul_run_execute(it->run, CUL_DESC(cul_execute_desc, .cancel = &cancel), &err), CUL_RULE_INTERRUPTED);
}

static void the_error_is_the_first_and_the_report_has_all(void **state) {
    fixture *it = *state;
    assert_rule(fixture_load(it, "{'steps': [{'print': 1},\n{'copy': 'x'}]}"), CUL_RULE_KEY_VALUE);
    assert_null(it->job);
    assert_contains(err.message, "inline:1:22: ");
    assert_int_equal(cul_report_describe(it->report)->problem_count, 2);
    assert_int_equal(cul_report_problem(it->report, 1)->position.line, 2);
    assert_string_equal(cul_report_problem(it->report, 1)->line_text, "{\"copy\": \"x\"}]}");
}

static void queues_count_streams_and_pes(void **state) {
    fixture *it = *state;
    assert_ok(fixture_load(it, "{'vars': {'k': 3}, 'pes': 'k', 'steps': [{'barrier': 'all', 'stream': 'other'}]}"));
    assert_int_equal(cul_job_queues(it->job, NULL), 6);
    assert_int_equal(cul_job_queues(it->job, CUL_DESC(cul_plan_desc, .set = CUL_NAMES("k=5"))), 10);
    assert_int_equal(cul_job_queues(it->job, CUL_DESC(cul_plan_desc, .pes = 1)), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(each_execution_starts_afresh_unless_told),
        WITH_FIXTURE(a_verdict_cannot_be_dropped),
        WITH_FIXTURE(bound_memory_is_used_as_it_is),
        WITH_FIXTURE(a_binding_replaces_one_pes_copy),
        WITH_FIXTURE(bad_bindings_are_refused),
        WITH_FIXTURE(a_run_goes_into_the_callers_graph),
        WITH_FIXTURE(a_host_fill_cannot_be_submitted),
        WITH_FIXTURE(cancelling_ends_a_run),
        WITH_FIXTURE(the_error_is_the_first_and_the_report_has_all),
        WITH_FIXTURE(queues_count_streams_and_pes),
    };
    cul_context *context = fixture_context();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cul_context_destroy(context);
    return failures;
}
