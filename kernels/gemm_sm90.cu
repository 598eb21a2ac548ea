/* A bf16 matrix product for Hopper. Compile it for sm_90a. */
#include <culaunch/gemm_sm90_tile.cuh>

/*
 * `c` [m, n] becomes `a` [m, k] times the transpose of `b` [n, k]. All three maps are bf16 with a swizzle of 128 bytes.
 * The box of `c` is [16, 64], and that of `a` and `b` is [64, 64]. It needs blocks of 384 and 229376 shared bytes. Any
 * even grid of one axis will do, and a block for each multiprocessor is enough.
 */
extern "C" __global__ void __launch_bounds__(cul_gemm_sm90::THREADS, 1) __cluster_dims__(cul_gemm_sm90::CLUSTER, 1, 1)
    gemm_sm90(const __grid_constant__ CUtensorMap c, const __grid_constant__ CUtensorMap a,
              const __grid_constant__ CUtensorMap b, int m, int n, int k) {
    using namespace cul_gemm_sm90;
    if (m < 1 || n < 1 || k < 1)
        __trap(); /* The sizes must be those of the maps, which are never empty. */
    Schedule schedule(m, n);
    run_block<MatrixTarget>(
        schedule.widest(),
        [&](Producer &producer) {
            schedule.each_tile([&](auto tile) { producer.load(a, b, tile, k, schedule.is_backwards(tile)); });
        },
        [&](auto &consumer) { schedule.each_tile([&](auto tile) { consumer.multiply(c, tile, k); }); });
}
