/*
 * The overlap kernels against the fastest way with no overlap, with all PEs on one GPU. Contenders take turns on the
 * same inputs, and their results are compared. docs/overlap.md explains the output.
 */
#include "team.h"

/* Every PE's whole GEMM is SIDE cubed, and each PE owns ROWS of the matrix that is gathered or scattered. */
enum { SIDE = 4096, ROWS = SIDE / PES, ELEMENTS = SIDE * SIDE, BYTES = 2 * ELEMENTS, PART_BYTES = BYTES / PES };
enum { ROUNDS = 4, REST_MICROSECONDS = 25000, INPUT_SHIFT = 1024, COUNTERS = 1024, WIDE_THREADS = 256 };

/* One launch on the whole GPU serves all four PEs. It reads each byte once, and a thread moves 16. */
static const char WIDE[] =
    "#include <cuda_bf16.h>\n"
    "struct alignas(16) Word { __nv_bfloat16 at[8]; };\n"
    "struct Each { Word *pe[4]; };\n"
    "__global__ void gather(const __grid_constant__ Each a) {\n"
    "    unsigned i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;\n"
    "    Word word = a.pe[blockIdx.y][i];\n"
    "    for (int step = 1; step < 4; step++)\n"
    "        a.pe[(blockIdx.y + step) % 4][i] = word;\n"
    "}\n"
    "__global__ void add(const __grid_constant__ Each parts, const __grid_constant__ Each sums) {\n"
    "    unsigned own = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * gridDim.x * blockDim.x + own;\n"
    "    Word a = parts.pe[0][i], b = parts.pe[1][i], c = parts.pe[2][i], d = parts.pe[3][i];\n"
    "    for (int j = 0; j < 8; j++)\n"
    "        a.at[j] = float(a.at[j]) + float(b.at[j]) + float(c.at[j]) + float(d.at[j]);\n"
    "    sums.pe[blockIdx.y][own] = a;\n"
    "}\n";

typedef struct form {
    bool stream_each;        /* for cuBLAS */
    bool no_gemm, no_moving; /* to time the other half alone */
    bool launch_a_step, fp8; /* for the portable kernels */
    int bands;               /* likewise */
    int movers;              /* for Hopper's kernels; no limit if 0 */
} form;

static bool gathers; /* which of the two operations is being measured */
static blas peers[PES];
static cul_stream side_streams[PES];
static cul_module *wide, *portable[2][PES], *hopper[2][PES]; /* by `gathers` */
static uint16_t *a[PES], *b[PES], *c[PES], *parts[PES], *inbox[PES];
static uint16_t *inputs, *expected, *found;
static float *scale_and_amax[PES];

static uint16_t *own_rows(uint16_t *matrix, int pe) {
    return matrix + (size_t)pe * ROWS * SIDE;
}

static unsigned blocks_each(void) {
    return cul_context_device(gpu)->multiprocessors / PES;
}

static void queue_wide(void) {
    cul_arg args[] = {CUL_STRUCT(gathers ? &a : &parts), CUL_STRUCT(&c)};
    launch(wide,
           CUL_DESC(cul_launch_desc, .kernel = gathers ? "gather" : "add", .args = args, .arg_count = gathers ? 1 : 2,
                    .grid = {.x = PART_BYTES / 16 / WIDE_THREADS, .y = PES}, .block.x = WIDE_THREADS),
           streams[0]);
}

static void queue_cublas(const contender *who) {
    const form *how = who->settings;
    if (gathers && !how->no_moving)
        queue_wide();
    if (how->stream_each)
        fork_streams();
    for (int pe = 0; pe < PES; pe++)
        blas_gemm(&peers[how->stream_each ? pe : 0], gathers ? c[pe] : parts[pe], a[pe], b[pe], SIDE, SIDE, SIDE);
    if (how->stream_each)
        join_streams();
    if (!gathers && !how->no_moving)
        queue_wide();
}

/* A reduce-scatter needs a product to move, so without its GEMM it multiplies a single stage of terms. */
static void queue_hopper(const contender *who) {
    const form *how = who->settings;
    unsigned blocks = blocks_each() & ~1U;
    for (int pe = 0; pe < PES; pe++) {
        cul_tensor_map maps[] = {map_of(c[pe], SIDE, SIDE, 16), map_of(a[pe], SIDE, SIDE, 64),
                                 map_of(b[pe], SIDE, SIDE, 64)};
        cul_arg args[12] = {CUL_TENSOR_MAP(&maps[0]),         CUL_TENSOR_MAP(&maps[1]), CUL_TENSOR_MAP(&maps[2]),
                            CUL_PTR(gathers ? a[pe] : c[pe]), CUL_PTR(parts[pe]),       CUL_PTR(inbox[pe])};
        size_t first = gathers ? 0 : 1, used = gathers ? 4 : 6; /* A reduce-scatter takes no map of C. */
        args[used++] = CUL_I32(ROWS);
        args[used++] = CUL_I32(how->no_gemm && gathers ? 0 : SIDE);
        args[used++] = CUL_I32(how->no_gemm && !gathers ? 64 : SIDE);
        args[used++] = CUL_I32(how->movers);
        args[used++] = CUL_PTR(who->counters[pe]);
        args[used++] = CUL_U64(who->round);
        launch(hopper[gathers][pe],
               CUL_DESC(cul_launch_desc, .kernel = gathers ? "all_gather_gemm_sm90" : "gemm_reduce_scatter_sm90",
                        .args = args + first, .arg_count = used - first, .grid.x = blocks, .block.x = 384,
                        .shared_bytes = 229376),
               streams[pe]);
    }
}

/* A portable kernel that moves has one block and the side stream, unless it is the sum that follows the GEMM. */
static void launch_portable(int pe, const char *kernel, const cul_arg *args, size_t count, bool beside) {
    bool multiplies = !strncmp(kernel, "gemm", 4);
    launch(portable[gathers][pe],
           CUL_DESC(cul_launch_desc, .kernel = kernel, .args = args, .arg_count = count,
                    .grid.x = beside ? 1 : blocks_each() - 1, .block.x = multiplies ? 256 : 1024,
                    .shared_bytes = multiplies ? 98304 : 0),
           beside ? side_streams[pe] : streams[pe]);
}

static void queue_steps(const contender *who, int pe, int first, int steps, bool beside) {
    const form *how = who->settings;
    cul_arg counters = CUL_PTR(who->counters[pe]), round = CUL_U64(who->round);
    cul_arg gather[] = {CUL_PTR(inbox[pe]), CUL_PTR(own_rows(a[pe], pe)),
                        CUL_I32(ROWS),      CUL_I32(SIDE),
                        CUL_I32(first),     CUL_I32(steps),
                        counters,           round,
                        CUL_PTR(NULL)};
    cul_arg scatter[] = {CUL_PTR(c[pe]), CUL_PTR(parts[pe]), CUL_PTR(inbox[pe]),
                         CUL_I32(ROWS),  CUL_I32(SIDE),      CUL_I32(SIDE / how->bands),
                         CUL_I32(first), CUL_I32(steps),     counters,
                         round,          CUL_PTR(NULL),      CUL_PTR(scale_and_amax[pe])};
    if (gathers)
        launch_portable(pe, "gather_chunks", gather, CULI_COUNT(gather), beside);
    else
        launch_portable(pe, how->fp8 ? "scatter_parts_fp8" : "scatter_parts", scatter,
                        CULI_COUNT(scatter) - (how->fp8 ? 0 : 1), beside);
}

static void queue_portable_gemm(const contender *who, int pe) {
    const form *how = who->settings;
    cul_arg counters = CUL_PTR(who->counters[pe]), round = CUL_U64(who->round);
    cul_arg gather[] = {CUL_PTR(c[pe]), CUL_PTR(inbox[pe]), CUL_PTR(own_rows(a[pe], pe)),
                        CUL_PTR(b[pe]), CUL_I32(ROWS),      CUL_I32(SIDE),
                        CUL_I32(SIDE),  counters,           round,
                        CUL_PTR(NULL)};
    cul_arg scatter[] = {CUL_PTR(parts[pe]),
                         CUL_PTR(a[pe]),
                         CUL_PTR(b[pe]),
                         CUL_I32(ROWS),
                         CUL_I32(SIDE),
                         CUL_I32(SIDE),
                         CUL_I32(SIDE / how->bands),
                         CUL_I32(0),
                         CUL_I32(PES * how->bands),
                         counters,
                         round,
                         CUL_PTR(NULL),
                         CUL_PTR(scale_and_amax[pe]),
                         CUL_PTR(scale_and_amax[pe] + 1)};
    if (gathers)
        launch_portable(pe, "gemm_on_chunks", gather, CULI_COUNT(gather), false);
    else
        launch_portable(pe, how->fp8 ? "gemm_to_parts_fp8" : "gemm_to_parts", scatter,
                        CULI_COUNT(scatter) - (how->fp8 ? 0 : 2), false);
}

static void queue_portable(const contender *who) {
    const form *how = who->settings;
    int steps = PES * how->bands - 1, in_launch = how->launch_a_step ? 1 : steps;
    for (int pe = 0; pe < PES; pe++) {
        follow(side_streams[pe], streams[pe]);
        queue_portable_gemm(who, pe);
        for (int first = 0; first < steps; first += in_launch)
            queue_steps(who, pe, first, in_launch, true);
        if (!gathers)
            queue_steps(who, pe, steps, 1, false);
        follow(streams[pe], side_streams[pe]);
    }
}

/* All that a round must write is NaN beforehand, so that an element that is left out fails. */
static void run_once(contender *who, uint16_t *results, size_t elements) {
    for (int pe = 0; pe < PES; pe++) {
        uint16_t *written[] = {a[pe], c[pe], parts[pe], inbox[pe]};
        for (size_t i = 0; i < CULI_COUNT(written); i++)
            fill(written[i], 0xff, BYTES);
        copy(gathers ? own_rows(a[pe], pe) : a[pe], inputs + (size_t)pe * INPUT_SHIFT, gathers ? PART_BYTES : BYTES);
    }
    milliseconds_a_round(who, 1);
    for (int pe = 0; pe < PES; pe++)
        copy(results + (size_t)pe * elements, c[pe], 2 * elements);
}

/* A part may round the other way than in cuBLAS, by more than a small sum. So sums are held to their parts' size. */
static void compare_results(contender *all, size_t count) {
    size_t elements = gathers ? ELEMENTS : ELEMENTS / PES;
    run_once(all, expected, elements);
    for (contender *who = all + 1; who < all + count; who++) {
        const form *how = who->settings;
        if (how->no_gemm || how->no_moving)
            continue;
        run_once(who, found, elements);
        float slack = gathers ? 0.01F : sqrtf(SIDE) / (how->fp8 ? 3.0F : 64.0F);
        require(results_agree(found, expected, PES * elements, slack), "a form and cuBLAS disagree");
    }
    run_once(all, expected, elements); /* leaves `a` whole for the contenders that do not gather */
}

/* The number of moving blocks with which moving alone comes nearest to the GEMM alone. */
static int few_movers(contender *moving, form *how, contender *gemm) {
    double goal = milliseconds_a_round(gemm, ROUNDS), least = INFINITY;
    int best = 1;
    for (how->movers = 1; how->movers <= (int)blocks_each(); how->movers++) {
        double distance = fabs(milliseconds_a_round(moving, 2) - goal);
        if (distance < least)
            least = distance, best = how->movers;
    }
    return best;
}

static void compare_forms(void) {
    enum { SERIAL, SERIAL_EACH, GEMM, GEMM_EACH, MOVING, FEW, HOPPER };
    form few = {0}, moving = {.no_gemm = true};
    contender all[] = {
        {"no overlap, one stream", queue_cublas, .settings = &(form){0}},
        {"no overlap, a stream each", queue_cublas, .settings = &(form){.stream_each = true}},
        {"cuBLAS alone, one stream", queue_cublas, .settings = &(form){.no_moving = true}},
        {"cuBLAS alone, a stream each", queue_cublas, .settings = &(form){.no_moving = true, .stream_each = true}},
        {"moving alone, few movers", queue_hopper, .settings = &moving},
        {"sm90, few movers", queue_hopper, .settings = &few},
        {"sm90", queue_hopper, .settings = &(form){0}},
        {"atomic", queue_portable, .settings = &(form){.bands = 1, .launch_a_step = true}},
        {"multi-atomic", queue_portable, .settings = &(form){.bands = 1}},
        {"strided", queue_portable, .settings = &(form){.bands = 4}},
        {"FP8", queue_portable, .settings = &(form){.bands = 1, .fp8 = true}},
    };
    size_t count = CULI_COUNT(all) - (gathers ? 2 : 0);
    for (size_t i = 0; i < count; i++)
        enter(&all[i], COUNTERS);
    run_once(all, expected, 1);
    few.movers = moving.movers = few_movers(&all[MOVING], &moving, &all[GEMM]);
    compare_results(all, count);
    take_turns(all, count, ROUNDS, REST_MICROSECONDS);

    double serial = fmin(all[SERIAL].milliseconds, all[SERIAL_EACH].milliseconds);
    double longer = fmax(fmin(all[GEMM].milliseconds, all[GEMM_EACH].milliseconds), all[MOVING].milliseconds);
    printf("\n%s, where few movers are %d blocks\n%-30s %7s  %6s %6s\n",
           gathers ? "All-gather into GEMM" : "GEMM into reduce-scatter", few.movers, "", "ms", "ratio", "target");
    for (size_t i = 0; i < count; i++) {
        printf("%-30s %7.3f", all[i].name, all[i].milliseconds);
        if (i == FEW || i == HOPPER)
            print_ratio(all[i].milliseconds / (i == FEW ? longer : serial), i == FEW ? 1.15 : 1);
        else if (i > HOPPER)
            printf("  %6.3f\n", all[i].milliseconds / serial);
        else
            putchar('\n');
    }
}

static void create_buffers(void) {
    uint16_t **matrices[] = {a, b, c, parts, inbox};
    for (size_t i = 0; i < CULI_COUNT(matrices); i++)
        allocate(matrices[i], BYTES);
    allocate(scale_and_amax, 2 * sizeof(float));
    inputs = random_bf16(2 * ELEMENTS + PES * INPUT_SHIFT);
    check(cul_pinned_alloc(gpu, (size_t)PES * BYTES, (void **)&expected, &err));
    check(cul_pinned_alloc(gpu, (size_t)PES * BYTES, (void **)&found, &err));
    for (int pe = 0; pe < PES; pe++) {
        copy(b[pe], inputs + ELEMENTS + (size_t)pe * INPUT_SHIFT, BYTES);
        copy(scale_and_amax[pe], (float[]){1, 0}, 2 * sizeof(float));
    }
}

int main(int argc, char **argv) {
    open_world(5ULL * BYTES);
    for (int pe = 0; pe < PES; pe++) {
        peers[pe] = blas_open(argc > 1 ? argv[1] : "libcublas.so", streams[pe]);
        check(cul_stream_create(gpu, 0, &side_streams[pe], &err));
    }
    check(cul_module_load(gpu, compile_code(WIDE), &wide, &err));
    load_on_each_pe(compile("builtin:all_gather_gemm", NULL), portable[true]);
    load_on_each_pe(compile("builtin:gemm_reduce_scatter", NULL), portable[false]);
    load_on_each_pe(compile("builtin:all_gather_gemm_sm90", "sm_90a"), hopper[true]);
    load_on_each_pe(compile("builtin:gemm_reduce_scatter_sm90", "sm_90a"), hopper[false]);
    create_buffers();

    printf("%s, %d PEs of %d cubed, medians of %d\n", cul_context_device(gpu)->name, PES, SIDE, TRIALS);
    gathers = true;
    compare_forms();
    gathers = false;
    compare_forms();
    return 0;
}
