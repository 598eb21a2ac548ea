/* What only a real device can confirm: the table of limits, a cubin's facts, clusters and tensor maps. */
#include "core/device.h"
#include "core/rules.h"
#include "fixture.h"

#include <stdio.h>

static test_rig gpu;
static const cul_device_info *device;

static const char hopper_kernels[] =
    "struct alignas(64) Map { unsigned long long opaque[16]; };\n"
    "__device__ void report(int *out) {\n"
    "    asm(\"mov.u32 %0, %%cluster_nctarank;\" : \"=r\"(out[0]));\n"
    "    if (!threadIdx.x) atomicAdd(out + 1, 1);\n"
    "    out[2] = blockDim.x;\n"
    "}\n"
    "__global__ void any_cluster(int *out) { report(out); }\n"
    "#if __CUDACC_VER_MAJOR__ >= 13\n"
    "__global__ void __block_size__((64, 1, 1), (2, 1, 1)) sized(int *out) { report(out); }\n"
    "#endif\n"
    "__global__ void load_box(const __grid_constant__ Map map, int *out) {\n"
    "    __shared__ alignas(128) int box[8];\n"
    "    __shared__ unsigned long long barrier;\n"
    "    unsigned to = __cvta_generic_to_shared(box), flag = __cvta_generic_to_shared(&barrier), done = 0;\n"
    "    asm volatile(\"mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;\"\n"
    "        \"mbarrier.arrive.expect_tx.shared.b64 _, [%1], 32;\"\n"
    "        \"cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {4, 3}], "
    "[%1];\"\n"
    "        :: \"r\"(to), \"r\"(flag), \"l\"(&map) : \"memory\");\n"
    "    for (long long start = clock64(); !done && clock64() - start < 1000000000;)\n"
    "        asm volatile(\"{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; "
    "}\"\n"
    "            : \"=r\"(done) : \"r\"(flag) : \"memory\");\n"
    "    for (int i = 0; i < 8; i++) out[i] = box[i];\n"
    "}\n";

static void table_matches_the_device(void **state) {
    (void)state;
    char arch[16];
    snprintf(arch, sizeof arch, "sm_%d", device->arch);
    cul_device_info model = model_of(arch);
    assert_in_range(device->multiprocessors, 1, culi_most_multiprocessors(device->arch));
    assert_memory_equal(model.max_grid, device->max_grid, sizeof model.max_grid);
    assert_memory_equal(model.max_block, device->max_block, sizeof model.max_block);
    assert_int_equal(model.threads_per_block, device->threads_per_block);
    assert_int_equal(model.threads_per_multiprocessor, device->threads_per_multiprocessor);
    assert_int_equal(model.blocks_per_multiprocessor, device->blocks_per_multiprocessor);
    assert_int_equal(model.registers_per_block, device->registers_per_block);
    assert_int_equal(model.registers_per_multiprocessor, device->registers_per_multiprocessor);
    assert_int_equal(model.shared_bytes_per_block, device->shared_bytes_per_block);
    assert_int_equal(model.shared_bytes_per_multiprocessor, device->shared_bytes_per_multiprocessor);
    assert_int_equal(model.shared_bytes_reserved, device->shared_bytes_reserved);
}

static void compare_facts(const char *file) {
    cul_image *image = compile_file(file, device, 0);
    cul_module *module;
    assert_ok(cul_module_load(gpu.context, image, &module, &err));
    assert_ok(culi_context_enter(gpu.context, &err));
    const cul_kernel_info *ours;
    for (size_t i = 0; (ours = cul_image_kernel(image, i)); i++) {
        culi_function *function;
        int threads;
        assert_ok(culi_module_function(module, ours->symbol, &function, &err));
        assert_ok(CULI_DRIVER(gpu.driver, &err, FuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                              function->handle));
        print_message("%s: %u registers, %u shared bytes, %d threads\n", ours->name, function->kernel.registers,
                      function->kernel.static_shared_bytes, threads);
        assert_int_equal(ours->registers, function->kernel.registers);
        assert_int_equal(ours->static_shared_bytes, function->kernel.static_shared_bytes);
        assert_int_equal(ours->launch_bounds ? ours->launch_bounds : culi_threads_by_registers(device, ours->registers),
                         threads);
        for (size_t p = 0, offset, bytes; gpu.driver->FuncGetParamInfo && p < ours->param_count; p++) {
            assert_ok(CULI_DRIVER(gpu.driver, &err, FuncGetParamInfo, function->handle, p, &offset, &bytes));
            assert_int_equal(ours->params[p].value.bytes, bytes);
        }
    }
    culi_context_leave(gpu.context, CUL_OK);
    cul_module_destroy(module);
    cul_image_destroy(image);
}

static void cubin_facts_are_the_drivers(void **state) {
    (void)state;
    compare_facts("kernels.cu");
    compare_facts("limits.cu");
}

static cul_module *load_hopper_kernels(void) {
    if (device->arch < 90 || device->driver_version < 12000)
        skip_because("it takes sm_90 and a CUDA 12 driver");
    cul_image *image;
    cul_module *module;
    assert_ok(cul_compile(
        CUL_DESC(cul_compile_desc, .code = hopper_kernels, .path = "hopper.cu", .target = gpu.context), &image, &err));
    assert_ok(cul_module_load(gpu.context, image, &module, &err));
    cul_image_destroy(image);
    return module;
}

static void assert_clusters(const char *kernel, uint32_t asked, uint32_t wanted) {
    cul_module *module = load_hopper_kernels();
    assert_ok(cul_memory_fill(gpu.context, gpu.values, 0, 4, 3, gpu.stream, &err));
    cul_status status = cul_launch_once(
        module, LAUNCH(.kernel = kernel, .grid.x = 32, .block.x = 64, .cluster.x = asked, ARGS(CUL_ARG(gpu.values))),
        gpu.stream, &err);
    int blocks_in_cluster = rig_value(&gpu, 0), blocks = rig_value(&gpu, 1), threads = rig_value(&gpu, 2);
    cul_module_destroy(module);
    assert_ok(status);
    print_message("%s ran %d blocks of %d threads in clusters of %d\n", kernel, blocks, threads, blocks_in_cluster);
    assert_true(blocks_in_cluster == (int)wanted && blocks == 32 && threads == 64);
}

static void launches_the_largest_cluster(void **state) {
    (void)state;
    assert_clusters("any_cluster", device->blocks_per_cluster, device->blocks_per_cluster);
}

static void counts_blocks_where_the_driver_counts_clusters(void **state) {
    (void)state;
    cul_tool_info compiler = {.size = sizeof compiler};
    assert_ok(cul_compiler_query(CUL_COMPILER_NVRTC, device->driver_version, &compiler, &err));
    if (compiler.version < 13000)
        skip_because("__block_size__ takes NVRTC 13");
    assert_clusters("sized", 0, 2);
}

static void loads_a_box_through_a_tensor_map(void **state) {
    (void)state;
    cul_module *module = load_hopper_kernels();
    int indices[RIG_VALUES];
    for (int i = 0; i < RIG_VALUES; i++)
        indices[i] = i;
    cul_tensor_map map;
    assert_ok(cul_memory_copy(gpu.context, gpu.values, indices, sizeof indices, gpu.stream, &err));
    assert_ok(cul_tensor_map_encode(gpu.context,
                                    TENSOR(.address = gpu.values, .type = CUL_TYPE_I32, .rank = 2, .shape = {10, 7},
                                           .strides = {80}, .box = {2, 4}),
                                    &map, &err));
    assert_ok(cul_launch_once(
        module,
        LAUNCH(.kernel = "load_box", .grid.x = 1, .block.x = 1, ARGS(CUL_TENSOR_MAP(&map), CUL_ARG(gpu.values))),
        gpu.stream, &err));
    const int wanted[] = {64, 65, 66, 0, 84, 85, 86, 0}; /* rows 3 and 4 from column 4, and column 7 is outside */
    for (size_t i = 0; i < CULI_COUNT(wanted); i++)
        assert_int_equal(rig_value(&gpu, i), wanted[i]);
    cul_module_destroy(module);
}

static void times_events(void **state) {
    (void)state;
    cul_event events[2];
    double milliseconds = -1;
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cul_event_create(gpu.context, true, &events[i], &err));
        assert_ok(cul_launch_once(gpu.module, LAUNCH(.kernel = "nothing", .grid.x = 1000), gpu.stream, &err));
        assert_ok(cul_event_record(gpu.context, events[i], gpu.stream, &err));
    }
    assert_ok(cul_event_elapsed(gpu.context, events[0], events[1], &milliseconds, &err));
    assert_true(milliseconds > 0);
    cul_event_destroy(gpu.context, events[0]);
    cul_event_destroy(gpu.context, events[1]);
}

int main(void) {
    gpu = rig_open(test_context());
    device = cul_context_device(gpu.context);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_matches_the_device),
        cmocka_unit_test(cubin_facts_are_the_drivers),
        cmocka_unit_test(times_events),
        cmocka_unit_test(launches_the_largest_cluster),
        cmocka_unit_test(counts_blocks_where_the_driver_counts_clusters),
        cmocka_unit_test(loads_a_box_through_a_tensor_map),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_close(&gpu);
    return failures;
}
