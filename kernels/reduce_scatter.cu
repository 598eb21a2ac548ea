/* PE p ends with the sum, over all PEs, of part p of their input. */
#include <culaunch/shmem_sums.cuh>

#include <assert.h>

/*
 * `in` and the symmetric `scratch` hold `n` floats for each PE. `sum` holds `n`, and is either apart from both or one
 * whole part of one. `signals` has two elements for each block, starting at 0. `round` counts launches from 1. It moves
 * less than half as much if `in` is symmetric too.
 */
extern "C" __global__ void __launch_bounds__(1024)
    reduce_scatter(float *sum, const float *in, size_t n, float *scratch, uint64_t *signals, uint64_t round) {
    using namespace cul_sums;
    int me = nvshmem_my_pe(), pes = nvshmem_n_pes();
    Parts parts = {n * pes, n};
    if (!prepare("reduce_scatter", scratch, parts.n, nullptr, 0))
        return;
    auto straddles = [&](const float *whole) {
        return overlap(sum, n, whole, parts.n) && (sum - whole) % ptrdiff_t(n);
    };
    if (blockIdx.x == 0 && thread_in_block() == threads_in_block() / 2)
        assert(!straddles(in) && !straddles(scratch) &&
               "a sum in the input or the scratch must be one whole part of it");
    uint64_t *ready = signals + 2 * blockIdx.x, *done = ready + 1;

    Offers offers = {parts, scratch};
    Passes passes = {parts, scratch};
    passes.divide();
    offers.make("reduce_scatter", in, sum, n, in + me * n);
    /* A peer may still be summing the last round's scratch, or writing its input. */
    meet_same_block(ready, round);
    /* The second meeting tells either that the parts have come, or that the inputs are free again. */
    bool takes_offers = offers.read(passes);
    if (!all_are_mapped())
        put_parts(scratch, in, parts);
    parts.in_words(sum, in, scratch, [&](auto word) {
        using Word = decltype(word);
        do {
            if (!takes_offers) {
                if (all_are_mapped())
                    scatter<Word>(in, passes);
                passes.meet(done, round);
            }
            add_parts<Word>(in, passes, takes_offers, [&](size_t i, Word total) {
                __stcs(reinterpret_cast<Word *>(sum + parts.share.begin + i), total);
            });
        } while (passes.advance());
    });
    if (takes_offers)
        meet_same_block(done, round);
}
