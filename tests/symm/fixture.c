#include "fixture.h"

#include <string.h>

cul_context *fixture_context;
cul_image *fixture_image;
static fixture current;

static void destroy_launches(fixture *f) {
    for (int pe = 0; pe < f->pes; pe++) {
        cul_launch_destroy(f->launches[pe]);
        f->launches[pe] = NULL;
    }
}

static void close_current(void) {
    if (current.world) {
        cul_world_stop(current.world);
        for (int pe = 0; pe < current.pes; pe++) {
            cul_context *context = cul_world_context(current.world, pe);
            cul_stream_sync(context, cul_world_stream(current.world, pe), NULL);
            cul_memory_free(context, current.verdicts[pe]);
        }
    }
    destroy_launches(&current);
    cul_world_destroy(current.world);
    cul_context_destroy(current.second_context);
    memset(&current, 0, sizeof current);
}

void fixture_begin(const char *file) {
    fixture_context = test_context();
    assert_ok(cul_compile(CUL_DESC(cul_compile_desc, .path = test_source_path(file), .target = fixture_context),
                          &fixture_image, &err));
}

int fixture_end(void **state) {
    (void)state;
    close_current();
    cul_image_destroy(fixture_image);
    cul_context_destroy(fixture_context);
    return 0;
}

static void allocate(fixture *f, const char *name, uint64_t bytes, uint64_t element_bytes, void **addresses) {
    assert_ok(cul_world_alloc(f->world,
                              CUL_DESC(cul_symmetric_desc, .name = name, .bytes = bytes, .element_bytes = element_bytes,
                                       .margin = FIXTURE_MARGIN),
                              addresses, &err));
}

fixture *fixture_open(fixture_options options) {
    close_current();
    fixture *f = &current;
    if (options.two_devices) {
        if (cul_context_device(fixture_context)->device_count < 2)
            skip_because("there is no second device");
        assert_ok(cul_context_create(CUL_DESC(cul_context_desc, .device = 1, .simulated = test_is_simulated()),
                                     &f->second_context, &err));
    }
    cul_context *contexts[] = {fixture_context, f->second_context};
    uint64_t patience_ms = test_is_simulated() ? 60000 : 5000;
    assert_ok(cul_world_create(
        CUL_DESC(cul_world_desc, .contexts = contexts, .context_count = options.two_devices ? 2 : 1, .pes = options.pes,
                 .heap_bytes = 5 * FIXTURE_BYTES, .timeout_ms = options.timeout_ms ? options.timeout_ms : patience_ms,
                 .kernels_only = !options.queued_calls),
        &f->world, &err));
    f->pes = options.pes;
    /* Modules must learn of buffers from before they were loaded, and of those from after. */
    allocate(f, "dest", FIXTURE_BYTES, 4, f->dest);
    for (int pe = 0; pe < f->pes; pe++) {
        assert_ok(cul_world_load(f->world, pe, fixture_image, &f->modules[pe], &err));
        assert_ok(cul_memory_alloc(cul_world_context(f->world, pe), sizeof(verdict), &f->verdicts[pe], &err));
        assert_ok(cul_world_label(
            f->world, pe, f->verdicts[pe],
            CUL_DESC(cul_symmetric_desc, .name = "result", .bytes = sizeof(verdict), .element_bytes = 4), &err));
    }
    allocate(f, "source", FIXTURE_BYTES, 4, f->source);
    allocate(f, "signal", FIXTURE_SIGNALS * sizeof(uint64_t), sizeof(uint64_t), f->signal);
    return f;
}

cul_launch *fixture_prepare(const fixture *f, int pe, const char *kernel, uint64_t blocks, uint64_t threads,
                            int number) {
    const cul_kernel_info *info;
    assert_ok(cul_image_find_kernel(fixture_image, kernel, &info, &err));
    cul_arg args[] = {CUL_PTR(f->dest[pe]), CUL_PTR(f->source[pe]), CUL_PTR(f->signal[pe]), CUL_PTR(f->verdicts[pe]),
                      CUL_I32(number)};
    cul_launch *launch;
    assert_ok(cul_launch_prepare(f->modules[pe],
                                 CUL_DESC(cul_launch_desc, .kernel = kernel, .args = args,
                                          .arg_count = info->param_count, .grid.x = blocks, .block.x = threads),
                                 &launch, &err));
    return launch;
}

void fixture_start(fixture *f, const char *kernel, uint64_t threads, int number) {
    destroy_launches(f);
    for (int pe = 0; pe < f->pes; pe++) {
        f->launches[pe] = fixture_prepare(f, pe, kernel, 1, threads, number);
        fixture_copy(f, pe, f->verdicts[pe], &(verdict){0}, sizeof(verdict));
    }
    for (int pe = 0; pe < f->pes; pe++)
        assert_ok(cul_launch_submit(f->launches[pe], cul_world_stream(f->world, pe), &err));
}

cul_status fixture_finish(const fixture *f) {
    for (int pe = 0; pe < f->pes; pe++)
        assert_ok(cul_stream_sync(cul_world_context(f->world, pe), cul_world_stream(f->world, pe), &err));
    return cul_world_status(f->world, &err);
}

void fixture_check(fixture *f, const char *kernel, uint64_t threads, int number, unsigned checks) {
    fixture_start(f, kernel, threads, number);
    assert_ok(fixture_finish(f));
    for (int pe = 0; pe < f->pes; pe++) {
        verdict result;
        fixture_copy(f, pe, &result, f->verdicts[pe], sizeof result);
        if (result.failures)
            fail_msg("%s(%d) failed %u times on PE %d, first at: %s", kernel, number, result.failures, pe,
                     result.first_failure);
        assert_int_equal(result.checks, checks);
    }
}

void fixture_copy(const fixture *f, int pe, void *to, const void *from, size_t bytes) {
    cul_context *context = cul_world_context(f->world, pe);
    assert_ok(cul_memory_copy(context, to, from, bytes, cul_world_stream(f->world, pe), &err));
    assert_ok(cul_stream_sync(context, cul_world_stream(f->world, pe), &err));
}

uint64_t fixture_signal(const fixture *f, int pe, size_t index) {
    uint64_t value;
    fixture_copy(f, pe, &value, (uint64_t *)f->signal[pe] + index, sizeof value);
    return value;
}
