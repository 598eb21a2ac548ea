/* Faults have the driver's codes, say where they happened, and last as long as their context. */
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *ptx;

static void launch(const rig *device, const char *name, CUdeviceptr words, int number, unsigned threads) {
    rig_launch(device, rig_kernel(device, rig_load(device, ptx), name), 2, threads, NULL, ARGUMENTS(&words, &number));
}

static void each_fault_is_explained(void **state) {
    (void)state;
    static const struct {
        const char *kernel;
        int number;
        CUresult code;
        const char *where, *what;
    } faults[] = {
        {"store_at", 133, CUDA_ERROR_ILLEGAL_ADDRESS, "block (1, 0, 0), thread (59, 0, 0)", "offset 1024 of an"},
        {"store_at", -1, CUDA_ERROR_ILLEGAL_ADDRESS, "faults.cu:400: 4-byte write to global address 0x", "offset -4"},
        {"store_at", 1 << 30, CUDA_ERROR_ILLEGAL_ADDRESS, "thread (0, 0, 0)", "in no live allocation"},
        {"misaligned", 2, CUDA_ERROR_MISALIGNED_ADDRESS, "4-byte write", "002 is misaligned"},
        {"shared_at", 8, CUDA_ERROR_ILLEGAL_ADDRESS, "offset 32 of the block's shared memory", "has 32 bytes"},
        {"shared_at", -1, CUDA_ERROR_ILLEGAL_ADDRESS, "offset -4 of the block's shared memory", "write"},
        {"local_at", 8, CUDA_ERROR_ILLEGAL_ADDRESS, "offset 32 of the thread's local memory", "write"},
        {"asserts", 40, CUDA_ERROR_ASSERT, "thread (40, 0, 0)", "assertion `threadIdx.x < limit` failed"},
        {"traps", 0, CUDA_ERROR_LAUNCH_FAILED, "faults.cu:", "executed a trap"},
        {"split_barrier", 0, CUDA_ERROR_LAUNCH_FAILED, "deadlock: barrier 1", "only 32"},
        {"split_warp", 0, CUDA_ERROR_LAUNCH_FAILED, "deadlock", "lanes 0xaaaaaaaa"},
        {"bottomless", 0, CUDA_ERROR_ILLEGAL_ADDRESS, "faults.cu:", "stack overflows"},
        {"wild_call", 0, CUDA_ERROR_INVALID_PC, "call to address 0x0", "no function"},
        {"double_free", 0, CUDA_ERROR_ILLEGAL_ADDRESS, "free of address", "already free"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        rig device = rig_simulator(NULL);
        launch(&device, faults[i].kernel, rig_upload(&device, NULL, 1024), faults[i].number, 64);
        const char *sentence = EXPECT(faults[i].code, &device, StreamSynchronize, NULL);
        assert_contains(sentence, faults[i].kernel);
        assert_contains(sentence, faults[i].where);
        assert_contains(sentence, faults[i].what);
    }
}

static void a_kernel_is_named_as_in_its_source(void **state) {
    (void)state;
    static const char *const names[][2] = {
        {"_Z5plainPii", "kernel plain, block (0, 0, 0)"},
        {"_ZN5tools7genericIfLi4EEEvPFviEi", "kernel tools::generic<float, 4>, block"},
        {"_Zebra", "kernel _Zebra, block"}};
    for (size_t i = 0; i < COUNT(names); i++) {
        rig device = rig_simulator(NULL);
        launch(&device, names[i][0], 0, 0, 1);
        const char *sentence = EXPECT(CUDA_ERROR_LAUNCH_FAILED, &device, StreamSynchronize, NULL);
        assert_contains(sentence, names[i][1]);
        assert_contains(sentence, "executed a trap");
    }
}

static void the_last_word_is_in_bounds(void **state) {
    (void)state;
    rig device = rig_simulator(NULL);
    CUdeviceptr words = rig_upload(&device, NULL, 1024);
    launch(&device, "store_at", words, 128, 64);
    assert_int_equal(rig_read(&device, words + 1020), 1);
}

static void a_fault_lasts_until_its_context_is_released(void **state) {
    (void)state;
    rig device = rig_simulator(NULL);
    CUcontext context;
    CUdeviceptr address;
    CALL(&device, DevicePrimaryCtxRetain, &context, 0);
    launch(&device, "traps", 0, 0, 1);
    EXPECT(CUDA_ERROR_LAUNCH_FAILED, &device, StreamSynchronize, NULL);

    CALL(&device, DevicePrimaryCtxRetain, &context, 1);
    CALL(&device, CtxPushCurrent, context);
    CALL(&device, MemAlloc, &address, 4);
    CALL(&device, CtxPopCurrent, &context);

    CALL(&device, DevicePrimaryCtxRelease, 0);
    assert_contains(EXPECT(CUDA_ERROR_LAUNCH_FAILED, &device, MemAlloc, &address, 4), "kernel traps");
    CALL(&device, DevicePrimaryCtxRelease, 0);
    CALL(&device, DevicePrimaryCtxRetain, &context, 0);
    CALL(&device, MemAlloc, &address, 4);
}

static void freed_memory_stays_illegal(void **state) {
    (void)state;
    rig device = rig_simulator(NULL);
    CUdeviceptr stale = rig_upload(&device, NULL, 1024);
    CALL(&device, MemFree, stale);
    assert_int_not_equal(rig_upload(&device, NULL, 1024), stale);
    launch(&device, "store_at", stale, 0, 1);
    EXPECT(CUDA_ERROR_ILLEGAL_ADDRESS, &device, StreamSynchronize, NULL);
}

static void another_device_needs_peer_access(void **state) {
    (void)state;
    for (int enabled = 0; enabled < 2; enabled++) {
        rig device = rig_simulator(NULL);
        CUdeviceptr words = rig_upload(&device, NULL, 1024);
        CUcontext second;
        CALL(&device, DevicePrimaryCtxRetain, &second, 1);
        CALL(&device, CtxPushCurrent, second);
        if (enabled)
            CALL(&device, CtxEnablePeerAccess, device.context, 0);
        launch(&device, "store_at", words, 0, 1);
        if (enabled)
            assert_int_equal(rig_read(&device, words), 1);
        else
            assert_contains(EXPECT(CUDA_ERROR_ILLEGAL_ADDRESS, &device, StreamSynchronize, NULL), "peer access");
    }
}

static void printf_reaches_standard_output(void **state) {
    (void)state;
    rig device = rig_simulator(NULL);
    FILE *captured = tmpfile();
    assert_non_null(captured);
    fflush(stdout);
    int original = dup(STDOUT_FILENO);
    dup2(fileno(captured), STDOUT_FILENO);
    launch(&device, "prints", 0, 3, 1);
    CUresult result = device.driver.StreamSynchronize(NULL);
    dup2(original, STDOUT_FILENO);
    close(original);
    char text[200] = "";
    assert_true(pread(fileno(captured), text, sizeof text - 1, 0) > 0);
    fclose(captured);
    assert_int_equal(result, CUDA_SUCCESS);
    assert_string_equal(text, "-3| 4.50|ab  |10000000000|z|-1|0%\n-3| 4.50|ab  |10000000000|z|-1|0%\n");
}

int main(void) {
    ptx = rig_compile("tests/sim/kernels/faults.cu", "-lineinfo");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_explained),        cmocka_unit_test(a_kernel_is_named_as_in_its_source),
        cmocka_unit_test(the_last_word_is_in_bounds),     cmocka_unit_test(a_fault_lasts_until_its_context_is_released),
        cmocka_unit_test(freed_memory_stays_illegal),     cmocka_unit_test(another_device_needs_peer_access),
        cmocka_unit_test(printf_reaches_standard_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
