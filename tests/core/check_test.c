/* Validation with no driver: what requests come to, how arguments fit, and occupancy against the toolkit's own. */
#include "core/rules.h"
#include "fixture.h"

#include <stdio.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

static cul_launch_info resolved(const cul_kernel_info *kernel, const cul_launch_desc *desc) {
    cul_device_info device = model_of("sm_90");
    cul_launch_info info;
    assert_ok(culi_check_config(&device, kernel, desc, &info, &err));
    return info;
}

#define assert_axes(axes, x, y, z) assert_memory_equal(axes, ((uint32_t[]){x, y, z}), 3 * sizeof(uint32_t))

static void fills_in_defaults(void **state) {
    (void)state;
    cul_launch_info info = resolved(&(cul_kernel_info){0}, LAUNCH(.threads = CUL_DIM(257, 3)));
    assert_axes(info.grid, 2, 3, 1);
    assert_axes(info.block, 256, 1, 1);
    assert_false(info.limits_checked);
    info = resolved(&(cul_kernel_info){.launch_bounds = 96, .registers = 32}, LAUNCH(.threads.x = 97));
    assert_axes(info.grid, 2, 1, 1);
    assert_axes(info.block, 96, 1, 1);
    assert_true(info.limits_checked);
    info =
        resolved(&(cul_kernel_info){.required_block = {32, 16, 1}, .required_cluster = {2, 1, 1}}, LAUNCH(.grid.x = 4));
    assert_axes(info.block, 32, 16, 1);
    assert_axes(info.cluster, 2, 1, 1);
    info = resolved(&(cul_kernel_info){0}, LAUNCH(.threads = CUL_DIM(5, 0)));
    assert_axes(info.grid, 0, 0, 0);
}

static void leaves_a_models_residency_unchecked(void **state) {
    (void)state;
    cul_launch_info info = resolved(&(cul_kernel_info){.registers = 32},
                                    LAUNCH(.grid.x = 2 * 140ULL, .block.x = 1024, .cooperative = true));
    assert_false(info.limits_checked);
    assert_int_equal(info.blocks_per_multiprocessor, 2);
    assert_true(info.occupancy == 1.0);
}

static void keeps_a_carveout_from_a_cooperative_grid(void **state) {
    (void)state;
    cul_device_info device = model_of("sm_90");
    cul_launch_info info;
    for (int carveout = 99; carveout <= 100; carveout++)
        assert_rule(culi_check_config(&device, &(cul_kernel_info){0},
                                      LAUNCH(.grid.x = 1, .cooperative = true, .carveout = carveout), &info, &err),
                    carveout < 100 ? CUL_RULE_ATTRIBUTE : CUL_RULE_NONE);
}

static void types_arguments(void **state) {
    (void)state;
    const float *floats = NULL;
    struct opaque *other = NULL;
    const struct {
        cul_arg arg;
        cul_type type, pointee;
        uint64_t bits;
    } cases[] = {
        {CUL_ARG((short)-2), CUL_TYPE_I16, 0, 0xfffe},
        {CUL_ARG(sizeof(int)), CUL_TYPE_U64, 0, 4},
        {CUL_ARG(1.0F), CUL_TYPE_F32, 0, 0x3f800000},
        {CUL_ARG(2.0), CUL_TYPE_F64, 0, UINT64_C(1) << 62},
        {CUL_ARG((bool)true), CUL_TYPE_BOOL, 0, 1},
        {CUL_ARG(floats), CUL_TYPE_PTR, CUL_TYPE_F32, 0},
        {CUL_ARG(other), CUL_TYPE_PTR, 0, 0},
        {CUL_PTR((CUdeviceptr)512), CUL_TYPE_PTR, 0, 512},
        {CUL_F16_BITS(0x3c00), CUL_TYPE_F16, 0, 0x3c00},
        {CUL_BF16_BITS(0x3f80), CUL_TYPE_BF16, 0, 0x3f80},
    };
    for (size_t i = 0; i < CULI_COUNT(cases); i++) {
        assert_int_equal(cases[i].arg.type, cases[i].type);
        assert_int_equal(cases[i].arg.pointee, cases[i].pointee);
        assert_int_equal(culi_arg_bits(&cases[i].arg), cases[i].bits);
    }
}

static cul_param value_of(cul_type type, uint32_t lanes, uint32_t bytes) {
    return (cul_param){.value = {.type = type, .lanes = lanes, .bytes = bytes}};
}

static cul_param pointer_to(cul_type type, uint32_t lanes) {
    return (cul_param){.value = {.type = CUL_TYPE_PTR, .lanes = 1, .bytes = 8},
                       .pointee = {.type = type, .lanes = lanes}};
}

static cul_status check_one(cul_param param, cul_arg arg) {
    return culi_check_arg(&(cul_kernel_info){.name = "k", .param_count = 1, .params = &param}, 0, &arg, &err);
}

static void fits_arguments_to_parameters(void **state) {
    (void)state;
    const cul_rule fits = CUL_RULE_NONE, type = CUL_RULE_ARG_TYPE, size = CUL_RULE_ARG_SIZE;
    float two[2] = {0}, four[4] = {0};
    int signs[2] = {1, -1};
    cul_tensor_map map = {0};
    const struct {
        cul_param param;
        cul_arg arg;
        cul_rule rule;
    } cases[] = {
        {value_of(CUL_TYPE_I32, 1, 4), CUL_U32(INT32_MAX), fits},
        {value_of(CUL_TYPE_I32, 1, 4), CUL_U32(1U << 31), type},
        {value_of(CUL_TYPE_U64, 1, 8), CUL_I64(-1), type},
        {value_of(CUL_TYPE_U64, 1, 8), CUL_I32(1), type},
        {value_of(CUL_TYPE_U64, 1, 8), CUL_PTR(NULL), type},
        {value_of(CUL_TYPE_U32, 2, 8), CUL_VECTOR(CUL_TYPE_I32, &signs), type},
        {value_of(CUL_TYPE_F16, 1, 2), CUL_BF16_BITS(0), type},
        {value_of(CUL_TYPE_BOOL, 1, 1), CUL_U8(1), type},
        {value_of(CUL_TYPE_F32, 4, 16), CUL_VECTOR(CUL_TYPE_F32, &four), fits},
        {value_of(CUL_TYPE_F32, 4, 16), CUL_STRUCT(&four), fits},
        {value_of(CUL_TYPE_F32, 4, 16), CUL_VECTOR(CUL_TYPE_F32, &two), type},
        {value_of(CUL_TYPE_F64, 1, 8), CUL_STRUCT(&two), type},
        {value_of(CUL_TYPE_STRUCT, 1, 16), CUL_STRUCT(&two), size},
        {value_of(CUL_TYPE_TENSOR_MAP, 1, 128), CUL_TENSOR_MAP(&map), fits},
        {value_of(CUL_TYPE_TENSOR_MAP, 1, 128), CUL_TENSOR_MAP(&two), CUL_RULE_USAGE},
        {value_of(CUL_TYPE_I32, 1, 4), {0}, CUL_RULE_USAGE},
        {value_of(CUL_TYPE_UNKNOWN, 0, 4), CUL_F32(1), fits},
        {value_of(CUL_TYPE_UNKNOWN, 0, 4), CUL_F64(1), size},
        {{.value.bytes = 4, .is_integer = true}, CUL_F32(1), type},
        {{.value.bytes = 8, .is_integer = true}, CUL_PTR(NULL), fits},
        {pointer_to(CUL_TYPE_F32, 1), CUL_U64(0), type},
        {pointer_to(CUL_TYPE_F32, 1), CUL_PTR(signs), fits},
        {pointer_to(CUL_TYPE_F32, 1), CUL_ARG(signs), type},
        {pointer_to(CUL_TYPE_F32, 4), CUL_ARG(four), fits},
        {pointer_to(CUL_TYPE_U32, 1), CUL_ARG(signs), fits},
        {pointer_to(CUL_TYPE_I64, 1), CUL_ARG(signs), type},
        {pointer_to(CUL_TYPE_VOID, 1), CUL_ARG(four), fits},
        {pointer_to(CUL_TYPE_I8, 1), CUL_ARG(four), fits},
        {pointer_to(CUL_TYPE_U8, 4), CUL_ARG(four), type},
        {pointer_to(CUL_TYPE_STRUCT, 1), CUL_ARG(four), fits},
    };
    for (size_t i = 0; i < CULI_COUNT(cases); i++)
        if ((check_one(cases[i].param, cases[i].arg) ? err.rule : fits) != cases[i].rule)
            fail_msg("case %zu should give [%s]; the last error is: %s", i, cul_rule_id(cases[i].rule), err.message);
}

static void names_both_types_in_both_spellings(void **state) {
    (void)state;
    cul_param param = value_of(CUL_TYPE_F32, 1, 4);
    param.spelling = "float";
    param.name = "by";
    assert_rule(check_one(param, CUL_F64(2)), CUL_RULE_ARG_TYPE);
    assert_contains(err.message, "argument 1 of k (float by): the kernel takes float (f32), and this is double (f64)");
}

static void checks_tensor_maps(void **state) {
    (void)state;
    const cul_type f32 = CUL_TYPE_F32;
    const cul_rule layout = CUL_RULE_TENSOR_MAP_LAYOUT, stride = CUL_RULE_TENSOR_MAP_STRIDE,
                   box = CUL_RULE_TENSOR_MAP_BOX;
    const struct {
        const cul_tensor_map_desc *desc;
        cul_rule rule;
    } cases[] = {
        {TENSOR(.type = f32, .rank = 5, .shape = {2, 2, 2, 2, 4}, .box = {1, 1, 1, 1, 4}), CUL_RULE_NONE},
        {TENSOR(.type = f32, .rank = 6), layout},
        {TENSOR(.type = CUL_TYPE_STRUCT, .rank = 1, .shape = {4}, .box = {4}), layout},
        {TENSOR(.type = f32, .rank = 1, .shape = {4}, .box = {4}, .address = (void *)8), layout},
        {TENSOR(.type = f32, .rank = 1, .shape = {4}, .box = {4}, .l2_promotion = 32), layout},
        {TENSOR(.type = CUL_TYPE_I32, .rank = 1, .shape = {4}, .box = {4}, .fill_nan = true), layout},
        {TENSOR(.type = f32, .rank = 2, .shape = {4, 5}, .strides = {32}, .box = {1, 4}), CUL_RULE_NONE},
        {TENSOR(.type = f32, .rank = 2, .shape = {4, 4}, .strides = {32, 8}, .box = {1, 4}), stride},
        {TENSOR(.type = f32, .rank = 3, .shape = {1, 1ULL << 32, 1ULL << 32}, .box = {1, 1, 4}), stride},
        {TENSOR(.type = f32, .rank = 1, .shape = {64}, .box = {6}), box},
        {TENSOR(.type = f32, .rank = 1, .shape = {64}, .box = {16}, .swizzle = 64), CUL_RULE_NONE},
        {TENSOR(.type = f32, .rank = 1, .shape = {64}, .box = {20}, .swizzle = 64), box},
        {TENSOR(.type = f32, .rank = 1, .shape = {64}, .box = {4}, .swizzle = 48), box},
        {TENSOR(.type = f32, .rank = 2, .shape = {64, 64}, .box = {9, 4}, .step = {9}), box},
        {TENSOR(.type = f32, .rank = 2, .shape = {256, 256}, .box = {256, 256}), box},
    };
    cul_device_info hopper = model_of("sm_90"), ampere = model_of("sm_80");
    for (size_t i = 0; i < CULI_COUNT(cases); i++)
        assert_rule(cul_tensor_map_check(&hopper, cases[i].desc, &err), cases[i].rule);
    assert_rule(cul_tensor_map_check(&ampere, cases[0].desc, &err), CUL_RULE_DEVICE_FEATURE);
}

#if __has_include(<cuda_occupancy.h>)
/* The toolkit's figure, or -1 for an architecture that this toolkit does not know. */
static int toolkit_occupancy(const cul_device_info *device, const cul_kernel_info *kernel, int threads, size_t dynamic,
                             int carveout) {
    cudaOccDeviceProp properties = {.computeMajor = device->arch / 10,
                                    .computeMinor = device->arch % 10,
                                    .maxThreadsPerBlock = (int)device->threads_per_block,
                                    .maxThreadsPerMultiprocessor = (int)device->threads_per_multiprocessor,
                                    .regsPerBlock = (int)device->registers_per_block,
                                    .regsPerMultiprocessor = (int)device->registers_per_multiprocessor,
                                    .warpSize = 32,
                                    .sharedMemPerBlock = 49152,
                                    .sharedMemPerMultiprocessor = device->shared_bytes_per_multiprocessor,
                                    .numSms = (int)device->multiprocessors,
                                    .sharedMemPerBlockOptin = device->shared_bytes_per_block,
                                    .reservedSharedMemPerBlock = device->shared_bytes_reserved};
    cudaOccFuncAttributes attributes = {.maxThreadsPerBlock = 1024,
                                        .numRegs = (int)kernel->registers,
                                        .sharedSizeBytes = kernel->static_shared_bytes,
                                        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                        .maxDynamicSharedSizeBytes = dynamic,
                                        .numBlockBarriers = 1};
    cudaOccDeviceState preferences = {.carveoutConfig =
                                          carveout ? (carveout < 0 ? 0 : carveout) : SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &preferences, threads, dynamic))
        return -1;
    return result.activeBlocksPerMultiprocessor;
}

static void occupancy_is_the_toolkits(void **state) {
    (void)state;
    uint64_t seed = 1;
    int compared = 0;
    for (int round = 0; round < 100000; round++) {
        char arch[16];
        snprintf(arch, sizeof arch, "sm_%u", 75 + random_below(&seed, 47));
        cul_device_info device = {.size = sizeof device};
        if (cul_device_model(arch, &device, NULL))
            continue;
        cul_kernel_info kernel = {
            .name = "k", .registers = 1 + random_below(&seed, 255), .static_shared_bytes = random_below(&seed, 2000)};
        uint32_t threads = 1 + random_below(&seed, 1024U >> random_below(&seed, 5));
        uint32_t dynamic = random_below(&seed, 240000U >> random_below(&seed, 12));
        int carveout = round % 2 ? 0 : (int)random_below(&seed, 102) + CUL_CARVEOUT_MIN;
        cul_launch_info info;
        bool refused = culi_check_config(
            &device, &kernel, LAUNCH(.grid.x = 1, .block.x = threads, .shared_bytes = dynamic, .carveout = carveout),
            &info, NULL);
        int wanted = toolkit_occupancy(&device, &kernel, (int)threads, dynamic, carveout);
        compared += wanted >= 0;
        if (wanted >= 0 && wanted != (refused ? 0 : (int)info.blocks_per_multiprocessor))
            fail_msg("%s, %u registers, %u threads, %u + %u bytes, carveout %d: %u blocks, not %d", arch,
                     kernel.registers, threads, kernel.static_shared_bytes, dynamic, carveout,
                     info.blocks_per_multiprocessor, wanted);
    }
    assert_true(compared > 10000);
}
#else
static void occupancy_is_the_toolkits(void **state) {
    (void)state;
    skip_because("these CUDA headers lack cuda_occupancy.h");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_in_defaults),
        cmocka_unit_test(leaves_a_models_residency_unchecked),
        cmocka_unit_test(keeps_a_carveout_from_a_cooperative_grid),
        cmocka_unit_test(types_arguments),
        cmocka_unit_test(fits_arguments_to_parameters),
        cmocka_unit_test(names_both_types_in_both_spellings),
        cmocka_unit_test(checks_tensor_maps),
        cmocka_unit_test(occupancy_is_the_toolkits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
