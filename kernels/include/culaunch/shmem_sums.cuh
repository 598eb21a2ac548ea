/*
 * What all_reduce and reduce_scatter share. Where all PEs map each other's memory, they load and store through
 * nvshmem_ptr, which lets the transfers to several PEs be in flight at once. Elsewhere they put.
 */
#ifndef CULI_SHMEM_SUMS_CUH
#define CULI_SHMEM_SUMS_CUH

#include <culaunch/shmem_mapped.cuh>
#include <culaunch/shmem_slices.cuh>

namespace cul_sums {

using namespace cul_mapped;

/* A thread loads for this many PEs before it uses any of the words. */
constexpr int IN_FLIGHT = 4;

/* A sum of fewer floats than this is neither offered nor divided into passes. */
constexpr unsigned SMALL = 2048;

/* Where a PE keeps its `scratch` and its `sum`, and its input if it has offered that. */
struct Peer {
    float *scratch, *sum;
    const float *offer;
};

/* The block's own table, which it fills only if all PEs are mapped. */
__device__ inline Peer &peer(int pe) {
    __shared__ Peer peers[MOST_MAPPED];
    return peers[pe];
}

/*
 * Fills the table and checks the symmetric buffers. `sum` is null if no other PE writes it. Each of the three waits for
 * a cold cache, so each has a warp of its own. A thread that is refused exits, and the others then get false.
 */
__device__ inline bool prepare(const char *kernel, float *scratch, size_t scratch_floats, float *sum, size_t floats) {
    if (thread_in_block() == threads_in_block() / 2)
        check_symmetric(kernel, sum, floats);
    if (thread_in_block() == threads_in_block() - 1)
        check_symmetric(kernel, scratch, scratch_floats);
#pragma unroll 1
    for (int pe = thread_in_block(); pe < nvshmem_n_pes() && all_are_mapped(); pe += threads_in_block())
        peer(pe) = {on(pe, scratch), sum ? on(pe, sum) : nullptr, nullptr};
    return __syncthreads_count(true) == threads_in_block();
}

__device__ inline void add(float &total, float term) {
    total += term;
}

__device__ inline void add(float4 &total, float4 term) {
    total.x += term.x, total.y += term.y, total.z += term.z, total.w += term.w;
}

/* `n` floats in one part for each PE, each `stride` long unless the floats run out. */
struct Parts {
    size_t n, stride;
    Slice share = block_slice<float>(stride);

    /* How many floats of this block's share there are in a PE's part. */
    __device__ size_t count(int pe) const {
        size_t begin = start(pe), left = begin < n ? n - begin : 0;
        return share.count < left ? share.count : left;
    }

    /* Where this block's share of a PE's part starts. */
    __device__ size_t start(int pe) const {
        return pe * stride + share.begin;
    }

    /* Calls work(Word()) with the widest type in which all three buffers can be moved. */
    template <class Work>
    __device__ __forceinline__ void in_words(const float *sum, const float *in, const float *scratch, Work work) const {
        if ((size_t(sum) | size_t(in) | size_t(scratch) | (n | stride) * sizeof(float)) % sizeof(float4) == 0)
            work(float4());
        else
            work(float());
    }
};

/*
 * A large share is sent and summed in passes. These take turns in two areas at the start of each place in `scratch`,
 * which so stay in the L2 cache. The signals for all passes but the first lie behind the areas of PE 0's place.
 */
struct Passes {
    /* A pass takes this much of a PE's input, but enough of each share to be worth a meeting. */
    static constexpr unsigned FLOATS_OF_A_PE = 13 << 16, FEWEST_FLOATS = 6400, SIGNAL_FLOATS = 8;

    const Parts &parts;
    float *scratch;
    unsigned floats = 0, index = 0; /* With no floats, one pass takes all. */

    /* Call it before the PEs first meet. All of them divide alike. */
    __device__ void divide() {
        if (__builtin_expect(parts.n <= 2 * FLOATS_OF_A_PE || !all_are_mapped(), 1))
            return;
        floats = max(FLOATS_OF_A_PE / nvshmem_n_pes() / gridDim.x / 32 * 32, FEWEST_FLOATS);
        if (parts.share.count < 2 * floats + SIGNAL_FLOATS)
            floats = 0;
        else if (thread_in_block() == 0)
            signals()[0] = signals()[1] = 0;
    }

    __device__ uint64_t *signals() const {
        return reinterpret_cast<uint64_t *>(size_t(scratch + parts.start(0) + 2 * floats + 1) / 8 * 8);
    }

    /* The floats of the block's share that earlier passes took. */
    __device__ size_t done() const {
        return size_t(index) * floats;
    }

    /* Where this pass ends, in a share of `count`. */
    __device__ size_t end(size_t count) const {
        return floats ? min(count, done() + floats) : count;
    }

    /* How much earlier a float lies in `scratch` than it would with one pass. */
    __device__ size_t shift() const {
        return size_t(index & ~1U) * floats;
    }

    __device__ void meet(uint64_t *first, uint64_t round) const {
        meet_same_block(index ? signals() + index % 2 : first, index ? (index + 1) / 2 : round);
    }

    __device__ bool advance() {
        index++;
        return floats && done() < parts.share.count;
    }
};

__device__ inline bool overlap(const float *one, size_t one_count, const float *other, size_t other_count) {
    return one < other + other_count && other < one + one_count;
}

/*
 * A PE whose input is symmetric need not send it, but can offer it to be read where it lies. The offer is the input's
 * distance in floats from `scratch`, or else 0 or ONE_PASS. It is kept in the PE's own place there, to which nothing is
 * ever sent.
 */
struct Offers {
    static constexpr int FEWEST_FLOATS = 512;
    static constexpr int ONE_PASS = 1; /* The PE's sum lies in its `scratch`, where passes would overwrite it. */

    const Parts &parts;
    float *scratch;

    /* All PEs agree on this. */
    __device__ bool are_made() const {
        return parts.n >= SMALL && parts.share.count >= FEWEST_FLOATS && all_are_mapped();
    }

    /* Returns whether `in` is offered. The `count` floats at `sum` must lie outside it, or start at `harmless`. */
    __device__ bool make(const char *kernel, const float *in, const float *sum, size_t count,
                         const float *harmless) const {
        if (__builtin_expect(!are_made(), 1))
            return false;
        long long distance = static_cast<long long>(size_t(in) - size_t(scratch)) / 4;
        bool is_in_scratch = overlap(sum, count, scratch, parts.n);
        bool is_kept = !is_in_scratch && (sum == harmless || !overlap(sum, count, in, parts.n));
        bool is_offered = is_kept && size_t(in) % sizeof(float4) == 0 && distance && distance == int(distance) &&
                          on((nvshmem_my_pe() + 1) % nvshmem_n_pes(), in);
        if (is_offered)
            check_symmetric(kernel, in, parts.n);
        if (thread_in_block() == 0)
            *reinterpret_cast<int *>(scratch + parts.start(nvshmem_my_pe())) = is_offered      ? distance
                                                                               : is_in_scratch ? ONE_PASS
                                                                                               : 0;
        return is_offered;
    }

    /* Call it once the PEs have met. Returns whether all have offered, in which case one pass is enough too. */
    __device__ bool read(Passes &passes) const {
        if (__builtin_expect(!are_made(), 1))
            return false;
        bool all = true, needs_one_pass = false;
#pragma unroll 1
        for (int pe = thread_in_block(); pe < nvshmem_n_pes(); pe += threads_in_block()) {
            int distance = *reinterpret_cast<int *>(peer(pe).scratch + parts.start(pe));
            bool is_offered = distance && distance != ONE_PASS;
            peer(pe).offer = is_offered ? on(pe, scratch + distance) : nullptr;
            all &= is_offered, needs_one_pass |= distance == ONE_PASS;
        }
        all = __syncthreads_and(all);
        if (all || __syncthreads_or(needs_one_pass))
            passes.floats = 0;
        return all;
    }
};

/* Each other PE gets the pass of its part of `in`, in this PE's place in its `scratch`. */
template <class Word> __device__ inline void scatter(const float *in, const Passes &pass) {
    constexpr int width = sizeof(Word) / sizeof(float);
    const Parts &parts = pass.parts;
    int me = nvshmem_my_pe(), pes = nvshmem_n_pes();
    size_t end = pass.end(parts.share.count), place = parts.start(me) - pass.shift();
#pragma unroll 1
    for (size_t i = pass.done() + thread_in_block() * width; i < end; i += threads_in_block() * width)
#pragma unroll 1
        for (int first = 0; first < pes; first += IN_FLIGHT) {
            Word words[IN_FLIGHT] = {};
            auto is_sent = [&](int pe) { return pe != me && parts.start(pe) + i < parts.n; };
#pragma unroll
            for (int j = 0; j < IN_FLIGHT; j++)
                if (is_sent(first + j))
                    words[j] = __ldcs(reinterpret_cast<const Word *>(in + parts.start(first + j) + i));
#pragma unroll
            for (int j = 0; j < IN_FLIGHT; j++)
                if (is_sent(first + j))
                    __stwb(reinterpret_cast<Word *>(peer(first + j).scratch + place + i), words[j]);
        }
}

/* The same for the whole share, where the PEs are not all mapped. */
__device__ inline void put_parts(float *scratch, const float *in, const Parts &parts) {
    int me = nvshmem_my_pe(), pes = nvshmem_n_pes();
#pragma unroll 1
    for (int step = 1, pe; pe = (me + step) % pes, step < pes; step++)
        nvshmemx_float_put_block(scratch + parts.start(me), in + parts.start(pe), parts.count(pe), pe);
}

/* Adds the pass of the PE's part in the order of the PEs, and calls keep(index in the share, Word) with each sum. */
template <class Word, class Keep>
__device__ inline void add_parts(const float *in, const Passes &pass, bool takes_offers, Keep keep) {
    constexpr int width = sizeof(Word) / sizeof(float);
    const Parts &parts = pass.parts;
    int me = nvshmem_my_pe(), pes = nvshmem_n_pes();
    size_t end = pass.end(parts.count(me));
    auto load = [&](int pe, size_t i) {
        const float *input = pe == me ? in : takes_offers ? peer(pe).offer : nullptr;
        /* Inputs must not push `scratch` out of the L2 cache. */
        return input ? __ldcs(reinterpret_cast<const Word *>(input + parts.start(me) + i))
                     : __ldcg(reinterpret_cast<const Word *>(pass.scratch + parts.start(pe) - pass.shift() + i));
    };
#pragma unroll 1
    for (size_t i = pass.done() + thread_in_block() * width; i < end; i += threads_in_block() * width) {
        Word total;
#pragma unroll 1
        for (int first = 0; first < pes; first += IN_FLIGHT) {
            Word words[IN_FLIGHT] = {};
#pragma unroll
            for (int j = 0; j < IN_FLIGHT; j++)
                if (first + j < pes)
                    words[j] = load(first + j, i);
#pragma unroll
            for (int j = 0; j < IN_FLIGHT; j++)
                if (first + j == 0)
                    total = words[j];
                else if (first + j < pes)
                    add(total, words[j]);
        }
        keep(i, total);
    }
}

} // namespace cul_sums

#endif
