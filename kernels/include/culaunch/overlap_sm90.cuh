/* What the overlap kernels for Hopper share. Their blocks' spare warps move the data, beside the GEMM. */
#ifndef CULI_OVERLAP_SM90_CUH
#define CULI_OVERLAP_SM90_CUH

#include <culaunch/gemm_sm90_tile.cuh>
#include <culaunch/overlap.cuh>

namespace cul_gemm_sm90 {

using cul_overlap::neighbour;

/* With fewer, a put would keep the words that it has in flight on the stack. */
constexpr int MOVER_REGISTERS = 56;

/*
 * The warp goes on once the counter has reached `value`. A lane that gives up at a deadline exits, so the last one
 * waits: the first must stay to feed the consumers, whose own waits have no deadline.
 */
__device__ inline void warp_wait(uint64_t *counter, uint64_t value) {
    if (lane() == 31)
        nvshmem_signal_wait_until(counter, NVSHMEM_CMP_GE, value);
    __syncwarp();
}

/*
 * Returns only when every PE has started the round, and so has done with what the last one sent it. One warp of the
 * grid `leads`. `started` rises by the number of PEs each round.
 */
__device__ inline void start_round(uint64_t *started, uint64_t round, bool leads) {
    if (leads)
        signal_every_pe(started, lane(), 32);
    if (lane() == 31)
        nvshmem_uint64_wait_until(started, NVSHMEM_CMP_GE, round * nvshmem_n_pes());
    __syncwarp();
}

/* The warps that send: `per_block` of them in each of the grid's first `blocks`, or in all if that is 0. */
struct Movers {
    unsigned index, count;

    __device__ Movers(int blocks, int warp, int per_block)
        : index(blockIdx.x * per_block + warp), count((blocks ? min(gridDim.x, blocks) : gridDim.x) * per_block) {}
};

} // namespace cul_gemm_sm90

#endif
