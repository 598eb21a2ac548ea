/* What kernels get wrong is named, stops every PE, and leaves the world fit to run again. */
#include "fixture.h"

#include <string.h>
#include <unistd.h>

static const struct {
    cul_rule rule;
    const char *message;
} mistakes[] = {
    {CUL_RULE_PEER_ADDRESS, "nvshmemx_signal_op was given PE 0's address of signal[2]; pass this PE's own"},
    {CUL_RULE_PEER_ADDRESS, "nvshmem_signal_wait_until was given PE 2's address of signal[0]"},
    {CUL_RULE_PEER_ADDRESS, "nvshmem_ptr was given PE 2's address of dest[0]"},
    {CUL_RULE_NOT_SYMMETRIC, "nvshmem_uint_p was given result[1], which is not symmetric"},
    {CUL_RULE_NOT_SYMMETRIC, "nvshmemx_getmem_block was given address 0x0, which is not symmetric"},
    {CUL_RULE_SYMMETRIC_RANGE, "nvshmemx_int_put_block was given 12 bytes at dest[16382], which reach outside"},
    {CUL_RULE_SYMMETRIC_RANGE, "nvshmemx_int_put_warp was given 65536 bytes at source[1]"},
    {CUL_RULE_SYMMETRIC_RANGE, "nvshmem_int_atomic_inc was given 4 bytes at dest[-1]"},
    {CUL_RULE_SYMMETRIC_RANGE, "or more bytes at dest[0]"},
    {CUL_RULE_SYMMETRIC_RANGE, "nvshmem_int_iget was given 65540 bytes at source[0]"},
    {CUL_RULE_SYMMETRIC_RANGE, "nvshmemx_int_fcollect_block was given 98304 bytes at dest[0]"},
    {CUL_RULE_SYMMETRIC_RANGE, "8 bytes at signal[8], which reach outside that buffer of 8 elements"},
    {CUL_RULE_SYMMETRIC_ALIGNMENT, "byte 4 of signal, which is not aligned to 8 bytes"},
    {CUL_RULE_NO_SUCH_PE, "nvshmem_int_g was given PE 3 for source[0], but the PEs are 0 to 2"},
    {CUL_RULE_NO_SUCH_PE, "nvshmemx_putmem_signal_block was given PE -1"},
    {CUL_RULE_NO_SUCH_PE, "nvshmemx_int_broadcast_block was given PE 5"},
    {CUL_RULE_NO_SUCH_PE, "nvshmem_barrier was given team 77"},
    {CUL_RULE_UNKNOWN_OPERATOR, "signal operator 0 for signal[1]"},
    {CUL_RULE_UNKNOWN_OPERATOR, "comparison operator 9 for dest[4]"},
    {CUL_RULE_KERNEL_FAULT, "nvshmem_global_exit with status 3"},
    /* One word with a signal has a path of its own. */
    {CUL_RULE_SYMMETRIC_RANGE, "nvshmem_put64_signal was given 8 bytes at signal[8]"},
    {CUL_RULE_SYMMETRIC_RANGE, "nvshmem_put64_signal was given 8 bytes at signal[-1]"},
    {CUL_RULE_NOT_SYMMETRIC, "nvshmem_put64_signal was given result[0]"},
    {CUL_RULE_UNKNOWN_OPERATOR, "signal operator 11 for signal[0]"},
    {CUL_RULE_NO_SUCH_PE, "nvshmem_put64_signal was given PE 32"},
};

static void check_it_runs_again(fixture *f) {
    assert_ok(cul_world_reset(f->world, &err));
    assert_ok(cul_world_status(f->world, &err));
    fixture_check(f, "greet", 1, 0, 1);
}

static void each_mistake_names_its_pe_call_and_buffer(void **state) {
    (void)state;
    fixture *f = fixture_open((fixture_options){.pes = 3});
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        fixture_start(f, "mistake", 40, (int)i);
        cul_status status = fixture_finish(f);
        assert_contains(status ? err.message : "no error", mistakes[i].message);
        assert_rule(status, mistakes[i].rule);
        assert_memory_equal(err.message, "PE 1", 4);
        check_it_runs_again(f);
    }
}

/* PE 2 differs. PE 1 or PE 2 may be the first to notice. */
static const char *const disagreements[][2] = {
    {"PE 1: nvshmemx_int_broadcast_block was given 8 bytes, but PE 2 gave it 12;",
     "PE 2: nvshmemx_int_broadcast_block was given 12 bytes, but PE 0 gave it 8;"},
    {"PE 1: nvshmemx_int_broadcast_block was given root 0, but PE 2 gave it 1;",
     "PE 2: nvshmemx_int_broadcast_block was given root 1, but PE 0 gave it 0;"},
    {"PE 1: nvshmemx_fcollectmem_block was given 5 bytes, but PE 2 gave it 0;",
     "PE 2: nvshmemx_fcollectmem_block was given 0 bytes, but PE 0 gave it 5;"},
    {"PE 1: nvshmemx_int_alltoall_block was given 8 bytes, but PE 2 gave it 12;",
     "PE 2: nvshmemx_int_alltoall_block was given 12 bytes, but PE 0 gave it 8;"},
    {"PE 1: nvshmemx_int_sum_reduce_block was given 8 bytes, but PE 2 gave it 12;",
     "PE 2: nvshmemx_int_sum_reduce_block was given 12 bytes, but PE 0 gave it 8;"},
    {"PE 1: nvshmemx_int_max_reducescatter_block was given 8 bytes, but PE 2 gave it 12;",
     "PE 2: nvshmemx_int_max_reducescatter_block was given 12 bytes, but PE 0 gave it 8;"},
    {"PE 1: nvshmemx_int_sum_reduce_block met another collective or a barrier on PE 2;",
     "PE 2: nvshmemx_int_max_reduce_block met another collective or a barrier on PE 0;"},
    {"PE 1: nvshmemx_int_fcollect_block met another collective or a barrier on PE 2;",
     "PE 2: nvshmemx_int_alltoall_block met another collective or a barrier on PE 0;"},
    /* A barrier compares nothing, and PE 2's terms from the collective before match in all but their barrier. */
    {"PE 1: nvshmemx_int_broadcast_block met another collective or a barrier on PE 2;", "only PE 1 can notice"},
};

static void pes_must_agree_on_a_collective(void **state) {
    (void)state;
    fixture *f = fixture_open((fixture_options){.pes = 3});
    for (size_t i = 0; i < sizeof disagreements / sizeof *disagreements; i++) {
        fixture_start(f, "disagree", 40, (int)i);
        assert_rule(fixture_finish(f), CUL_RULE_COLLECTIVE_DIFFERS);
        assert_contains(err.message, disagreements[i][strncmp(err.message, "PE 2", 4) == 0]);
        check_it_runs_again(f);
    }
}

static void a_refused_put_writes_nothing(void **state) {
    (void)state;
    fixture *f = fixture_open((fixture_options){.pes = 2});
    int words[] = {1, 2, 3};
    fixture_copy(f, 1, f->source[1], words, sizeof words);
    fixture_start(f, "mistake", 8, 5);
    assert_rule(fixture_finish(f), CUL_RULE_SYMMETRIC_RANGE);
    fixture_copy(f, 0, words, (char *)f->dest[0] + FIXTURE_BYTES - 8, sizeof words);
    assert_memory_equal(words, (int[3]){0}, sizeof words);
}

static void check_all_are_listed(void) {
    assert_contains(err.message, "PE 0 waited in nvshmem_signal_wait_until for signal[3] >= 9 and last saw 5");
    assert_contains(err.message, "PE 1 waited in nvshmem_short_wait_until for byte 2 of dest < -8 and last saw -7");
    assert_contains(err.message, "PE 2 waited in nvshmem_barrier_all for PE 0, which had come to 0 of 1 barriers");
    assert_contains(err.message, "PE 3 waited in nvshmem_int_wait_until_any for source[6] != 0 and last saw 0");
    assert_contains(err.message, "PE 4 waited in nvshmem_uint64_test for signal[3] == 6 and last saw 5");
    assert_contains(err.message, "PE 5 looped in nvshmem_signal_fetch on signal[3] and last saw 5");
    assert_null(strstr(err.message, "PE 6"));
}

static void an_expired_wait_stops_and_lists_every_waiting_pe(void **state) {
    (void)state;
    fixture *f = fixture_open((fixture_options){.pes = 7, .timeout_ms = 100});
    fixture_start(f, "stuck", 40, 0);
    while (!cul_world_status(f->world, NULL))
        usleep(1000);
    assert_rule(fixture_finish(f), CUL_RULE_WAIT_EXPIRED);
    assert_contains(err.message, "deadline of 100 ms");
    check_all_are_listed();
}

static void the_host_can_stop_waits_and_run_again(void **state) {
    (void)state;
    fixture *f = fixture_open((fixture_options){.pes = 7});
    fixture_start(f, "stuck", 40, 0);
    assert_ok(cul_world_status(f->world, &err));
    cul_world_stop(f->world);
    assert_rule(fixture_finish(f), CUL_RULE_WAIT_EXPIRED);
    assert_contains(err.message, "were stopped");
    check_all_are_listed();
    check_it_runs_again(f);
}

static void a_mistake_after_a_stop_is_still_reported(void **state) {
    (void)state;
    fixture *f = fixture_open((fixture_options){.pes = 1});
    cul_world_stop(f->world);
    assert_ok(cul_world_status(f->world, &err));
    cul_arg args[] = {CUL_PTR(f->dest[0]), CUL_I32(1), CUL_I32(4)};
    assert_ok(cul_launch_once(f->modules[0],
                              CUL_DESC(cul_launch_desc, .kernel = "put_to", .args = args, .arg_count = 3, .grid.x = 1),
                              cul_world_stream(f->world, 0), &err));
    assert_rule(fixture_finish(f), CUL_RULE_NO_SUCH_PE);
}

int main(void) {
    fixture_begin("tests/symm/mistakes.cu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_names_its_pe_call_and_buffer),
        cmocka_unit_test(pes_must_agree_on_a_collective),
        cmocka_unit_test(a_refused_put_writes_nothing),
        cmocka_unit_test(an_expired_wait_stops_and_lists_every_waiting_pe),
        cmocka_unit_test(the_host_can_stop_waits_and_run_again),
        cmocka_unit_test(a_mistake_after_a_stop_is_still_reported),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_end);
}
