#include "fuzz.h"

static const char *input;
static size_t input_bytes;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker sends the library's reading of a file here */
cul_status __wrap_culi_file_read(const char *path, size_t limit, char **data, size_t *bytes, cul_error *err) {
    (void)path, (void)limit, (void)err;
    *data = fuzz_text(input, input_bytes);
    *bytes = input_bytes;
    return CUL_OK;
}

static void check_timing(const cul_timing *timing) {
    REQUIRE(!timing->samples || (timing->median > 0 && timing->lower_quartile > 0 && timing->upper_quartile > 0));
    REQUIRE(!cul_timing_is_slower(timing, timing, 0));
}

bool fuzz_one(const char *data, size_t bytes) {
    cul_error err;
    cul_baseline *baseline;
    input = data;
    input_bytes = bytes;
    if (!fuzz_succeeded(cul_baseline_load("baseline", &baseline, &err), &err)) {
        REQUIRE(!baseline && err.status == CUL_INVALID);
        return false;
    }
    const cul_baseline_point *point;
    for (size_t i = 0; (point = cul_baseline_at(baseline, i)); i++) {
        REQUIRE(point->device && cul_baseline_find(baseline, point->set));
        REQUIRE(point->cold.samples || point->warm.samples || point->graph.samples);
        check_timing(&point->cold);
        check_timing(&point->warm);
        check_timing(&point->graph);
    }
    cul_baseline_destroy(baseline);
    return true;
}
