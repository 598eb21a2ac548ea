/* Hopper's GEMM into reduce-scatter ends without a fault when a buffer is refused, which the command does not show. */
#include "support/support.h"

#include <unistd.h>

enum { PES = 2, SIDE = 64, PART_BYTES = 2 * 128 * 256 * 2, COUNTERS = 1 + 2 * PES, TRIES = 3000 };
enum { PARTS, INBOX, SIGNALS, BUFFERS };

static const char *const NAMES[BUFFERS] = {"parts", "inbox", "counters"};
static const uint64_t BYTES[BUFFERS] = {(uint64_t)PES * PART_BYTES, PART_BYTES, COUNTERS * sizeof(uint64_t)};

static cul_context *gpu;
static cul_image *image;
static void *matrix, *sum;

static void launch(cul_world *world, int pe, void *buffers[BUFFERS][PES], int movers) {
    cul_module *module;
    cul_tensor_map map;
    assert_ok(cul_world_load(world, pe, image, &module, &err));
    assert_ok(cul_tensor_map_encode(gpu,
                                    CUL_DESC(cul_tensor_map_desc, .address = matrix, .type = CUL_TYPE_BF16, .rank = 2,
                                             .shape = {SIDE, SIDE}, .box = {64, 64}, .swizzle = 128),
                                    &map, &err));
    cul_arg args[] = {CUL_TENSOR_MAP(&map),
                      CUL_TENSOR_MAP(&map),
                      CUL_PTR(sum),
                      CUL_PTR(buffers[PARTS][pe]),
                      CUL_PTR(buffers[INBOX][pe]),
                      CUL_I32(SIDE / PES),
                      CUL_I32(SIDE),
                      CUL_I32(SIDE),
                      CUL_I32(movers),
                      CUL_PTR(buffers[SIGNALS][pe]),
                      CUL_U64(1)};
    assert_ok(cul_launch_once(module,
                              CUL_DESC(cul_launch_desc, .kernel = "gemm_reduce_scatter_sm90", .args = args,
                                       .arg_count = 11, .grid.x = 2, .block.x = 384, .shared_bytes = 229376),
                              cul_world_stream(world, pe), &err));
}

static void assert_ends(cul_stream stream) {
    bool is_idle = false;
    for (int i = 0; i < TRIES && !is_idle; i++) {
        usleep(5000);
        assert_ok(cul_stream_query(gpu, stream, &is_idle, &err));
    }
    assert_true(is_idle);
}

/* One buffer is either 8 bytes too small or null. */
static void refuse(int wrong, bool is_null, int movers) {
    cul_world *world;
    void *buffers[BUFFERS][PES] = {0};
    assert_ok(cul_world_create(CUL_DESC(cul_world_desc, .contexts = &gpu, .context_count = 1, .pes = PES,
                                        .heap_bytes = 1 << 20, .kernels_only = true),
                               &world, &err));
    for (int i = 0; i < BUFFERS; i++)
        if (i != wrong || !is_null)
            assert_ok(cul_world_alloc(
                world, CUL_DESC(cul_symmetric_desc, .name = NAMES[i], .bytes = BYTES[i] - (i == wrong ? 8 : 0)),
                buffers[i], &err));
    for (int pe = 0; pe < PES; pe++)
        launch(world, pe, buffers, movers);
    for (int pe = 0; pe < PES; pe++)
        assert_ends(cul_world_stream(world, pe));
    assert_rule(cul_world_status(world, &err), is_null ? CUL_RULE_NOT_SYMMETRIC : CUL_RULE_SYMMETRIC_RANGE);
    assert_contains(err.message, is_null ? "address 0x0" : NAMES[wrong]);
    cul_world_destroy(world);
}

static void each_refused_buffer_is_named_and_the_kernel_ends(void **state) {
    (void)state;
    if (cul_context_device(gpu)->arch != 90)
        skip_because("this needs a GPU of sm_90");
    assert_ok(cul_compile(
        CUL_DESC(cul_compile_desc, .path = "builtin:gemm_reduce_scatter_sm90", .target = gpu, .arch = "sm_90a"), &image,
        &err));
    assert_ok(cul_memory_alloc(gpu, 2UL * SIDE * SIDE, &matrix, &err));
    assert_ok(cul_memory_alloc(gpu, 2UL * SIDE * SIDE, &sum, &err));
    for (int wrong = 0; wrong < BUFFERS; wrong++) {
        refuse(wrong, true, 0);
        refuse(wrong, false, 1);
    }
    cul_memory_free(gpu, matrix);
    cul_memory_free(gpu, sum);
    cul_image_destroy(image);
}

int main(void) {
    gpu = test_context();
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_refused_buffer_is_named_and_the_kernel_ends)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cul_context_destroy(gpu);
    return failed;
}
