/* Which entry point serves each launch, and on which stream, at every driver version that the simulator poses as. */
#include "fixture.h"

#include <culaunch/sim.h>

#include <stdio.h>

enum { ATTRIBUTE_CARVEOUT = 14, NO_ATTRIBUTE = -1 };

struct setting {
    int version;
    bool capped; /* the newest driver, held back by the context's driver_version */
    char name[32];
};

static test_rig sim;
static int version;

static const char *path_of(const char *feature) {
    cul_feature_info info = {.size = sizeof info};
    for (size_t i = 0; cul_device_feature(cul_context_device(sim.context), i, &info); i++)
        if (!strcmp(info.name, feature))
            return info.path;
    fail_msg("there is no feature %s", feature);
    return NULL;
}

static void assert_last_launch(const char *entry, cul_stream stream, int attribute, uint32_t value) {
    cul_sim_launch record = {.size = sizeof record};
    assert_int_equal(cul_sim_get_launch(cul_sim_launch_count() - 1, &record), 0);
    assert_string_equal(record.entry_point, entry);
    assert_ptr_equal(record.stream, stream);
    assert_int_equal(record.grid[0], 2);
    assert_int_equal(record.block[0], 32);
    assert_int_equal(record.shared_bytes, 24);
    assert_int_equal(record.attribute_count, attribute != NO_ATTRIBUTE);
    if (attribute != NO_ATTRIBUTE) {
        assert_int_equal(record.attributes[0].id, attribute);
        assert_int_equal(record.attributes[0].value[0], value);
    }
}

/* Launches both ways, on a stream and on the legacy stream. A NULL `entry` means that the driver is too old. */
static void assert_path(cul_launch_desc *desc, const char *entry, int attribute, uint32_t value) {
    cul_arg args[] = {CUL_ARG(sim.values), CUL_I32(1), CUL_U32(64)};
    desc->kernel = "add_to";
    desc->args = args;
    desc->arg_count = CULI_COUNT(args);
    desc->grid.x = 2;
    desc->block.x = 32;
    desc->shared_bytes = 24;
    int before = rig_value(&sim, 63);
    cul_launch *launch;
    assert_rule(cul_launch_prepare(sim.module, desc, &launch, &err), entry ? CUL_RULE_NONE : CUL_RULE_DRIVER_FEATURE);
    const cul_stream streams[] = {sim.stream, NULL};
    for (size_t i = 0; entry && i < CULI_COUNT(streams); i++) {
        assert_ok(cul_launch_submit(launch, streams[i], &err));
        assert_last_launch(entry, streams[i], attribute, value);
        assert_ok(cul_launch_once(sim.module, desc, streams[i], &err));
        assert_last_launch(entry, streams[i], attribute, value);
        assert_ok(cul_stream_sync(sim.context, streams[i], &err));
    }
    cul_launch_destroy(launch);
    assert_int_equal(rig_value(&sim, 63), before + (entry ? 4 : 0));
    desc->args = NULL;
}

static void check_attributes(void) {
    const char *extended = version >= 11080 ? "cuLaunchKernelEx" : NULL;
    const char *cooperative = extended ? extended : "cuLaunchCooperativeKernel";
    assert_path(LAUNCH(.priority = 0), "cuLaunchKernel", NO_ATTRIBUTE, 0);
    assert_path(LAUNCH(.cooperative = true), cooperative, extended ? CU_LAUNCH_ATTRIBUTE_COOPERATIVE : NO_ATTRIBUTE, 1);
    assert_string_equal(path_of("cooperative"), cooperative);
    assert_path(LAUNCH(.priority = -1), extended, CU_LAUNCH_ATTRIBUTE_PRIORITY, UINT32_MAX);
    assert_int_equal(path_of("priority") != NULL, extended != NULL);
    assert_path(LAUNCH(.programmatic = true), extended, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 1);
    assert_path(LAUNCH(.sync_domain = CUL_SYNC_DOMAIN_REMOTE), version >= 12000 ? extended : NULL,
                CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE);
    assert_path(LAUNCH(.cluster.x = 2), extended, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 2);
    if (!extended)
        assert_contains(err.message, "11.8");
}

static int kernels_carveout(void) {
    culi_function *function;
    int percent = 0;
    assert_ok(culi_context_enter(sim.context, &err));
    assert_ok(culi_module_function(sim.module, "add_to", &function, &err));
    assert_int_equal(
        sim.driver->FuncGetAttribute(&percent, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, function->handle),
        CUDA_SUCCESS);
    culi_context_leave(sim.context, CUL_OK);
    return percent;
}

static void check_carveout(bool after_cooperative) {
    bool per_launch = version >= 12050;
    assert_path(LAUNCH(.carveout = 50), per_launch ? "cuLaunchKernelEx" : "cuLaunchKernel",
                per_launch ? ATTRIBUTE_CARVEOUT : NO_ATTRIBUTE, 50);
    assert_int_equal(kernels_carveout(), per_launch || after_cooperative ? CU_SHAREDMEM_CARVEOUT_DEFAULT : 50);
    assert_string_equal(path_of("carveout"), per_launch ? "cuLaunchKernelEx" : "cuFuncSetAttribute");
}

static void check_occupancy_in_a_carveout(void) {
    cul_launch *launch;
    assert_ok(cul_launch_prepare(
        sim.module, LAUNCH(.kernel = "nothing", .grid.x = 1, .shared_bytes = 15 << 10, .carveout = 25), &launch, &err));
    const cul_launch_info *info = cul_launch_describe(launch);
    assert_int_equal(info->blocks_per_multiprocessor, 4); /* of 16 KiB each, in 64 */
    cul_launch_destroy(launch);
}

static CUresult expect_priorities(CUgraphExec *made, CUgraph graph, unsigned long long flags) {
    (void)made, (void)graph;
    assert_int_equal(flags, version >= 11070 ? CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY : 0);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static void check_graph_priorities(void) {
    cul_graph *graph;
    sim.context->driver.GraphInstantiateWithFlags = expect_priorities;
    assert_ok(cul_graph_begin(sim.context, sim.stream, &err));
    assert_rule(cul_graph_end(sim.context, sim.stream, &graph, &err), CUL_RULE_DEVICE_MEMORY);
}

static void check_submit_calls(void) {
    cul_launch *launch;
    assert_ok(cul_launch_prepare(sim.module, LAUNCH(.kernel = "nothing", .threads.x = 1), &launch, &err));
    assert_ok(culi_context_enter(sim.context, &err));
    uint64_t calls = cul_sim_call_count(NULL);
    size_t launches = cul_sim_launch_count();
    assert_ok(cul_launch_submit(launch, sim.stream, &err));
    assert_int_equal(cul_sim_call_count(NULL) - calls, 2); /* which context is current, and the launch */
    assert_ok(cul_launch_set_threads(launch, CUL_DIM(0), &err));
    assert_ok(cul_launch_submit(launch, sim.stream, &err));
    assert_int_equal(cul_sim_launch_count() - launches, 1);
    culi_context_leave(sim.context, CUL_OK);
    cul_launch_destroy(launch);
}

static void takes_the_right_paths(void **state) {
    const struct setting *setting = *state;
    version = setting->version;
    assert_int_equal(cul_sim_reset(CUL_DESC(cul_sim_config, .driver_version = setting->capped ? 0 : version)), 0);
    sim = rig_open(simulated_context(0, setting->capped ? version : 0));
    assert_int_equal(cul_context_device(sim.context)->driver_version, version);
    assert_int_equal(sim.driver->LaunchKernelEx != NULL, version >= 11080);
    assert_int_equal(sim.driver->TensorMapEncodeTiled != NULL, version >= 12000);
    assert_int_equal(sim.driver->FuncGetParamInfo != NULL, version >= 12040);
    check_carveout(false);
    check_attributes();
    check_carveout(true);
    check_occupancy_in_a_carveout();
    check_graph_priorities();
    check_submit_calls();
    rig_close(&sim);
}

int main(void) {
    static const int versions[] = {11040, 11080, 12000, 12040, 13000};
    static struct setting settings[2 * CULI_COUNT(versions)];
    static struct CMUnitTest tests[CULI_COUNT(settings)];
    for (size_t i = 0; i < CULI_COUNT(settings); i++) {
        settings[i] = (struct setting){.version = versions[i / 2], .capped = i % 2};
        snprintf(settings[i].name, sizeof settings[i].name, "%s %d.%d", i % 2 ? "capped at" : "driver",
                 CULI_VERSION_PARTS(versions[i / 2]));
        tests[i] = (struct CMUnitTest){settings[i].name, takes_the_right_paths, NULL, NULL, &settings[i]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
