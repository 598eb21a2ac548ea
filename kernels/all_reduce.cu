/* Every PE ends with the sum of all PEs' input, to the same bits: each sums one part, and sends it to the rest. */
#include <culaunch/shmem_sums.cuh>

namespace cul_sums {

__device__ __forceinline__ void reduce(float *sum, const float *in, size_t n, float *scratch, uint64_t *signals,
                                       uint64_t round) {
    int me = nvshmem_my_pe(), pes = nvshmem_n_pes();
    Parts parts = {n, (n + pes - 1) / pes};
    if (!prepare("all_reduce", scratch, pes * parts.stride, sum, n))
        return;
    uint64_t *scattered = signals + 2 * blockIdx.x, *gathered = scattered + 1;
    Offers offers = {parts, scratch};
    Passes passes = {parts, scratch};
    passes.divide();
    bool is_mapped = all_are_mapped(), is_offered = offers.make("all_reduce", in, sum, n, in);
    if (!is_mapped)
        put_parts(scratch, in, parts);
    /* Each half waits for every PE, and so shows that they are done with what the other half overwrites. */
    parts.in_words(sum, in, scratch, [&](auto word) {
        using Word = decltype(word);
        do {
            if (is_mapped && !is_offered)
                scatter<Word>(in, passes);
            passes.meet(scattered, round);
            if (passes.index == 0)
                offers.read(passes);
            add_parts<Word>(in, passes, offers.are_made(), [&](size_t i, Word total) {
#pragma unroll 1
                for (int pe = 0; pe < (is_mapped ? pes : 1); pe++)
                    __stcs(reinterpret_cast<Word *>((is_mapped ? peer(pe).sum : sum) + parts.start(me) + i), total);
            });
        } while (passes.advance());
    });
    if (!is_mapped) {
        float *part = sum + parts.start(me);
        __syncthreads();
#pragma unroll 1
        for (int step = 1; step < pes; step++)
            nvshmemx_float_put_block(part, part, parts.count(me), (me + step) % pes);
    }
    meet_same_block(gathered, round);
}

} // namespace cul_sums

/*
 * `in` and the symmetric `sum` hold `n` floats, and may be the same. The symmetric `scratch`, which is apart from both,
 * holds `n` rounded up to a multiple of the number of PEs. `signals` has two elements for each block, starting at 0.
 * `round` counts launches from 1. It has much less to move if `in` is symmetric too.
 */
extern "C" __global__ void __launch_bounds__(1024)
    all_reduce(float *sum, const float *in, size_t n, float *scratch, uint64_t *signals, uint64_t round) {
    using namespace cul_sums;
    /* A small sum is bound by fetching its instructions. The remainder shows the compiler which it can leave out. */
    if (n < SMALL && all_are_mapped())
        reduce(sum, in, n % SMALL, scratch, signals, round);
    else
        reduce(sum, in, n, scratch, signals, round);
}
