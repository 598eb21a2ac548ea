/* Kernels that go wrong, and some for the host to check before it runs them. */
#include <nvshmem.h>
#include <nvshmemx.h>

#include "verdict.h"

constexpr int INTS = (1 << 16) / sizeof(int);

/* PE 1 makes the mistake, with its whole block, while the others wait for it. */
extern "C" __global__ void mistake(PARAMETERS, int which) {
    int *to = (int *)dest, *from = (int *)source;
    if (nvshmem_my_pe() != 1)
        which = -1;
    switch (which) {
    case 0: nvshmemx_signal_op((uint64_t *)nvshmem_ptr(signal + 2, 0), 1, NVSHMEM_SIGNAL_SET, 0); break;
    case 1: nvshmem_signal_wait_until((uint64_t *)nvshmem_ptr(signal, 2), NVSHMEM_CMP_EQ, 1); break;
    case 2: nvshmem_ptr(nvshmem_ptr(to, 2), 2); break;
    case 3: nvshmem_uint_p(&result->failures, 1, 0); break;
    case 4: nvshmemx_getmem_block(to, nullptr, 4, 0); break;
    case 5: nvshmemx_int_put_block(to + INTS - 2, from, 3, 0); break;
    case 6: nvshmemx_int_put_warp(to, from + 1, INTS, 0); break;
    case 7: nvshmem_int_atomic_inc(to - 1, 0); break;
    case 8: nvshmem_int_put(to, from, (size_t)1 << 62, 0); break;
    case 9: nvshmem_int_iget(to, from, 1, INTS / 2, 3, 0); break;
    case 10: nvshmemx_int_fcollect_block(NVSHMEM_TEAM_WORLD, to, from, INTS / 2); break;
    case 11: nvshmem_put64(signal + 8, from, 1, 0); break;
    case 12: nvshmemx_signal_op((uint64_t *)((char *)signal + 4), 1, NVSHMEM_SIGNAL_ADD, 0); break;
    case 13: nvshmem_int_g(from, 3); break;
    case 14: nvshmemx_putmem_signal_block(to, from, 0, signal, 1, NVSHMEM_SIGNAL_SET, -1); break;
    case 15: nvshmemx_int_broadcast_block(NVSHMEM_TEAM_WORLD, to, from, 1, 5); break;
    case 16: nvshmem_barrier(77); break;
    case 17: nvshmemx_int_put_signal_block(to, from, 1, signal + 1, 1, NVSHMEM_CMP_EQ, 0); break;
    case 18: nvshmem_int_test(to + 4, NVSHMEM_SIGNAL_SET, 0); break;
    case 19: nvshmem_global_exit(3); break;
    case 20: nvshmem_put64_signal(signal + 8, from, 1, signal, 1, NVSHMEM_SIGNAL_SET, 0); break;
    case 21: nvshmem_put64_signal(to, signal - 1, 1, signal, 1, NVSHMEM_SIGNAL_SET, 0); break;
    case 22: nvshmem_put64_signal(to, from, 1, (uint64_t *)result, 1, NVSHMEM_SIGNAL_SET, 0); break;
    case 23: nvshmem_put64_signal(to, from, 1, signal, 1, 11, 0); break;
    case 24: nvshmem_put64_signal(to, from, 1, signal, 1, NVSHMEM_SIGNAL_ADD, 32); break;
    default:
        if (threadIdx.x == 0)
            nvshmem_signal_wait_until(signal + 7, NVSHMEM_CMP_NE, 0);
    }
    __syncthreads();
}

/* The last PE differs from the others, after a collective in which all agree. */
extern "C" __global__ void disagree(PARAMETERS, int which) {
    int *to = (int *)dest, *from = (int *)source, odd = nvshmem_my_pe() == nvshmem_n_pes() - 1;
    const nvshmem_team_t all = NVSHMEM_TEAM_WORLD;
    nvshmemx_int_broadcast_block(all, to, from, 2, 0);
    switch (which) {
    case 0: nvshmemx_int_broadcast_block(all, to, from, 2 + odd, 0); break;
    case 1: nvshmemx_int_broadcast_block(all, to, from, 2, odd); break;
    case 2: nvshmemx_fcollectmem_block(all, to, from, odd ? 0 : 5); break;
    case 3: nvshmemx_int_alltoall_block(all, to, from, 2 + odd); break;
    case 4: nvshmemx_int_sum_reduce_block(all, to, from, 2 + odd); break;
    case 5: nvshmemx_int_max_reducescatter_block(all, to, from, 2 + odd); break;
    case 6:
        odd ? nvshmemx_int_max_reduce_block(all, to, from, 2) : nvshmemx_int_sum_reduce_block(all, to, from, 2);
        break;
    case 7: odd ? nvshmemx_int_alltoall_block(all, to, from, 2) : nvshmemx_int_fcollect_block(all, to, from, 2); break;
    default: odd ? nvshmemx_barrier_block(all) : nvshmemx_int_broadcast_block(all, to, from, 2, 0);
    }
}

/* Each PE is stuck in its own way. The rest of each block is at a barrier. */
extern "C" __global__ void stuck(PARAMETERS) {
    short *shorts = (short *)dest;
    if (threadIdx.x == 0) {
        signal[3] = 5, shorts[1] = -7;
        switch (nvshmem_my_pe()) {
        case 0: nvshmem_signal_wait_until(signal + 3, NVSHMEM_CMP_GE, 9); break;
        case 1: nvshmem_short_wait_until(shorts + 1, NVSHMEM_CMP_LT, -8); break;
        case 2: nvshmem_barrier_all(); break;
        case 3: nvshmem_int_wait_until_any((int *)source + 6, 2, nullptr, NVSHMEM_CMP_NE, 0); break;
        case 4:
            while (!nvshmem_uint64_test(signal + 3, NVSHMEM_CMP_EQ, 6)) {
            }
            break;
        case 5:
            while (nvshmem_signal_fetch(signal + 3) == 5) {
            }
        }
    }
    __syncthreads();
}

extern "C" __global__ void greet(PARAMETERS) {
    nvshmem_int_p((int *)dest, 10 + nvshmem_my_pe(), next_pe());
    nvshmem_barrier_all();
    EXPECT(*(int *)dest == 10 + previous_pe());
}

/* Their names say the opposite of what they do. */
extern "C" __global__ void wait_until(PARAMETERS) {
    nvshmemx_putmem_signal_block(dest, source, 4, signal, nvshmem_signal_fetch(signal), NVSHMEM_SIGNAL_ADD, 0);
}

__device__ __noinline__ void indirectly() {
    nvshmemx_barrier_all_block();
}

extern "C" __global__ void only_puts(PARAMETERS) {
    indirectly();
}

extern "C" __global__ void put_to(int *dest, int value, int pe) {
    nvshmem_int_p(dest, value, pe);
}
