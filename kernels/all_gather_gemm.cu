/*
 * All-gather into GEMM. Each PE has a chunk of A's rows, `mine` [m, k], and ends with all of A times its own B.
 *
 * Chunks go round a ring, so at step s PE p has the chunk of PE p - s: its own, and then slot s - 1 of the symmetric
 * `inbox` [PEs - 1, m, k]. The symmetric `counters` are one for each PE, starting at 0: the rounds for which the next
 * PE has freed its inbox, and the bytes that have ever come to each slot. `round` counts from 1, and a PE starts a
 * round only when all its kernels of the round before have ended. `times` is null, or gets the clock at each step's
 * start.
 */
#include <culaunch/gemm_tile.cuh>
#include <culaunch/overlap.cuh>

using namespace cul_gemm;
using namespace cul_overlap;

struct Chunks {
    const __nv_bfloat16 *mine, *inbox;
    size_t elements;

    __device__ const __nv_bfloat16 *at(int step) const {
        return step ? inbox + (step - 1) * elements : mine;
    }
    __device__ size_t bytes() const {
        return elements * sizeof *mine;
    }
};

/* Takes `steps` of the ring's PEs - 1, from `first` on. Each passes a chunk on, and ends when the next has come. */
extern "C" __global__ void __launch_bounds__(1024)
    gather_chunks(__nv_bfloat16 *inbox, const __nv_bfloat16 *mine, int m, int k, int first, int steps,
                  uint64_t *counters, uint64_t round, uint64_t *times) {
    check_steps(first, steps, nvshmem_n_pes() - 1, round);
    Chunks chunks = {mine, inbox, static_cast<size_t>(m) * k};
    for (int step = first; step < first + steps; step++) {
        if (step == 0) {
            if (leads_grid())
                nvshmemx_signal_op(counters, 1, NVSHMEM_SIGNAL_ADD, neighbour(-1));
            block_wait(counters, round);
        }
        if (leads_grid())
            note_time(times, step);
        uint64_t *arrived = counters + step + 1;
        grid_put(inbox + step * chunks.elements, chunks.at(step), chunks.bytes(), arrived, neighbour(1));
        block_wait(arrived, round * chunks.bytes());
    }
}

/*
 * `c` [PEs * m, n] becomes the chunks, in the order of the PEs, times the transpose of `b` [n, k]. Each tile waits for
 * its own chunk only. Launch it as builtin:gemm, on a grid that leaves multiprocessors for gather_chunks.
 */
extern "C" __global__ void __launch_bounds__(THREADS, 1)
    gemm_on_chunks(__nv_bfloat16 *c, const __nv_bfloat16 *inbox, const __nv_bfloat16 *mine, const __nv_bfloat16 *b,
                   int m, int n, int k, uint64_t *counters, uint64_t round, uint64_t *times) {
    Chunks chunks = {mine, inbox, static_cast<size_t>(m) * k};
    check_launch({mine, b, m, n, k});
    check_launch({inbox, b, m, n, k});
    check_steps(0, 1, 1, round);
    Dealer dealer;
    for (int step = 0; step < nvshmem_n_pes(); step++) {
        Product product = {chunks.at(step), b, m, n, k};
        dealer.each_tile(product, [&](const Tile &tile) {
            /* A whole warp waits, since one that lost a thread to a deadline could not go on to multiply. */
            if (step && threadIdx.x < 32)
                nvshmem_signal_wait_until(counters + step, NVSHMEM_CMP_GE, round * chunks.bytes());
            __syncthreads();
            if (!(tile.row | tile.column | threadIdx.x))
                note_time(times, step);
            multiply(product, tile, c + static_cast<size_t>(neighbour(-step)) * m * n, RoundToBf16());
        });
    }
}
