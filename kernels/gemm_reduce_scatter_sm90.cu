/*
 * GEMM into reduce-scatter for Hopper, in one launch. Compile it for sm_90a.
 *
 * A block sums the tiles that it has made of the PE's own part: with its spare warps while the GEMM runs, and then with
 * all. Of its spare warps, the first announces tiles, the second may put them, and the third waits for the other PEs'.
 */
#include <culaunch/gemm_sm90_parts.cuh>
#include <culaunch/shmem_mapped.cuh>

namespace cul_gemm_sm90 {

/*
 * The warp puts `bytes` on `pe`, whose `counter` has risen by as much once they are all there. A warp's speed is set by
 * the latency of its loads, so it has the L2 cache fetch a piece ahead.
 */
__device__ inline void warp_put(void *to, const void *from, size_t bytes, uint64_t *counter, int pe) {
    constexpr size_t most = 32768;
#pragma unroll 1
    for (size_t at = 0; at < bytes; at += most) {
        const char *source = static_cast<const char *>(from) + at;
        if (lane() == 0)
            prefetch_to_l2(source, min(bytes - at, 2 * most));
        size_t piece = min(bytes - at, most);
        nvshmemx_putmem_signal_warp(static_cast<char *>(to) + at, source, piece, counter, piece, NVSHMEM_SIGNAL_ADD,
                                    pe);
    }
}

/*
 * A block's own, in shared memory. The consumers learn of arrivals here, since ptxas cannot give a function both their
 * registers and the spare warps', and NVSHMEM's waits call functions.
 */
struct Progress {
    static constexpr int ARRIVED = CONSUMER_WARPS, PLACED = ARRIVED + 1, VERDICT = PLACED + 1;
    enum { UNCHECKED, ACCEPTED, REFUSED };

    /*
     * Counts of the block's tiles: stored by each consumer warp, with all of their terms, and with a target. The last
     * is the verdict on the symmetric buffers.
     */
    int counts[VERDICT + 1];
    int boxes;               /* that have been taken to be summed */
    PackedTarget targets[2]; /* of the even and the odd tiles */

    __device__ void note(int which, int count) {
        if (lane() == 0)
            store_release(shared_address(counts + which), count);
        __syncwarp();
    }

    /* Until the first `kinds` of the counts have all reached `count`. */
    __device__ void wait(unsigned kinds, int count) const {
        while (lane() < kinds && load_acquire(shared_address(counts + lane())) < count)
            __nanosleep(500);
        __syncwarp();
    }

    /* The vote, and the shuffles in target(), keep the GEMM's loop in uniform registers. That is 2% of its speed. */
    __device__ void wait_for(int which, int count) const {
        while (__any_sync(~0U, lane() == 0 && load_acquire(shared_address(counts + which)) < count))
            __nanosleep(500);
        __syncwarp();
    }

    __device__ bool is_refused() const {
        wait_for(VERDICT, ACCEPTED);
        return counts[VERDICT] == REFUSED;
    }

    __device__ PackedTarget target(int tiles) const {
        wait_for(PLACED, tiles);
        PackedTarget found = targets[tiles % 2];
        return {reinterpret_cast<__nv_bfloat16 *>(__shfl_sync(~0U, size_t(found.start), 0)),
                __shfl_sync(~0U, found.boxes, 0)};
    }

    __device__ int take_box() {
        return __shfl_sync(~0U, lane() == 0 ? atomicAdd(&boxes, 1) : 0, 0);
    }
};

struct Scatter : Parts {
    uint64_t *counters, round;
    Progress &progress;
    bool is_direct; /* Tiles are stored straight into their owners' inboxes, and no warp puts them. */

    /* For another PE's tile, the round in which it was last made; for an own one, the bytes that have ever come. */
    __device__ uint64_t *counter(int slot) const {
        return counters + 1 + slot;
    }

    __device__ uint64_t *owners_counter(int slot) const {
        return counter(first_own_slot() + slot % tiles_in_part());
    }

    /* Tells the owner or the movers once the block has stored a tile for them. */
    __device__ void announce(int slot, int tiles) const {
        progress.wait(CONSUMER_WARPS, tiles);
        if (slot >= first_own_slot() || lane() != 31)
            return;
        nvshmem_fence();
        if (!is_direct)
            nvshmemx_signal_op(counter(slot), round, NVSHMEM_SIGNAL_SET, nvshmem_my_pe());
        else if (bytes(slot))
            nvshmemx_signal_op(owners_counter(slot), bytes(slot), NVSHMEM_SIGNAL_ADD, owner(slot));
    }

    /* A lane that is refused exits. The GEMM then still runs to its end, but no warp touches a symmetric buffer. */
    __device__ bool check_buffers() const {
        const char *kernel = "gemm_reduce_scatter_sm90";
        if (lane() == 31) {
            cul_mapped::check_symmetric(kernel, parts, size_t(slots()) * TILE_ELEMENTS);
            cul_mapped::check_symmetric(kernel, inbox, size_t(first_own_slot()) * TILE_ELEMENTS);
            cul_mapped::check_symmetric(kernel, counters, 1 + size_t(slots()));
        }
        bool are_accepted = __any_sync(~0U, lane() == 31);
        progress.note(Progress::VERDICT, are_accepted ? Progress::ACCEPTED : Progress::REFUSED);
        return are_accepted;
    }

    /*
     * Finds each tile's target and announces it, either of which would stall the tensor cores if the consumers did it.
     * After a refusal, or if the round never starts, the targets stay without boxes.
     */
    __device__ void relay() const {
        if (!check_buffers())
            return progress.note(Progress::PLACED, slots());
        start_round(counters, round, blockIdx.x == 0);
        int before = slots(), placed = 0;
#pragma unroll 1
        for (int turn = blockIdx.x; turn < slots(); turn += gridDim.x, placed++) {
            int slot = slot_at(turn, nvshmem_n_pes());
            if (lane() == 31) {
                auto *start = is_direct && slot < first_own_slot() ? cul_mapped::on(owner(slot), inbox) : parts;
                progress.targets[(placed + 1) % 2] = {start + size_t(slot) * TILE_ELEMENTS, boxes_in(tile(slot))};
            }
            __syncwarp();
            progress.note(Progress::PLACED, placed + 1);
            announce(before, placed);
            before = slot;
        }
        announce(before, placed);
    }

    __device__ void send(Movers movers) const {
        if (is_direct || movers.index >= movers.count || progress.is_refused())
            return;
        for (int turn = movers.index; turn < first_own_slot(); turn += movers.count) {
            int slot = slot_at(turn, nvshmem_n_pes() - 1);
            size_t start = size_t(slot) * TILE_ELEMENTS;
            /* This wait is long, and the relay's has the deadline. A tight loop would slow the GEMM. */
            while (lane() == 31 && nvshmem_signal_fetch(counter(slot)) < round)
                __nanosleep(1000);
            __syncwarp();
            warp_put(inbox + start, parts + start, bytes(slot), owners_counter(slot), owner(slot));
        }
    }

    /*
     * The producer's lanes work out 32 tiles at a time, since a pause between two would drain the pipeline. Every other
     * part goes backwards, and so starts with the end of B that is still in the L2 cache.
     */
    __device__ __forceinline__ void load(Producer &producer, const CUtensorMap &a, const CUtensorMap &b, int k) const {
        int last = 0;
        for (int turn = blockIdx.x; turn < slots();) {
            int slot = slot_at(min(turn + lane() * gridDim.x, slots() - 1), nvshmem_n_pes()), pe = owner(slot);
            cul_gemm::Tile next = tile(slot);
#pragma unroll 1
            for (int i = 0; i < 32 && turn < slots(); i++, turn += gridDim.x) {
                auto of_turn = [&](int value) { return __shfl_sync(~0U, value, i); };
                producer.load(a, b, {of_turn(pe * m + next.row), of_turn(next.column), TILE_COLUMNS}, k,
                              of_turn(pe) % 2);
                last = of_turn(slot);
            }
        }
        if (progress.is_refused() || last < first_own_slot())
            return;
        /* The last sum has no GEMM to hide behind. */
        if (bytes(last) && lane() < nvshmem_n_pes() && lane() != nvshmem_my_pe())
            prefetch_to_l2(term(last, lane()), bytes(last));
    }

    /*
     * Takes boxes until none is left. The warp has registers for `strips` at once. The block makes at most one own tile
     * in each band, and one warp `receives` them all: it tells the block when the other PEs' terms have come.
     */
    template <int strips> __device__ __forceinline__ void add_own_tiles(bool receives) const {
        if (progress.is_refused())
            return;
        unsigned box = progress.take_box(), pes = nvshmem_n_pes();
#pragma unroll 1
        for (unsigned band = receives ? 0 : box / TILE_BOXES; band * gridDim.x < tiles_in_part(); band++) {
            unsigned others = (pes - 1) * band_width(band), index = (pes * gridDim.x + blockIdx.x - others) % gridDim.x;
            int slot = first_own_slot() + band * gridDim.x + index;
            int tiles = band * pes + (others + index) / gridDim.x + 1;
            cul_gemm::Tile own = index < band_width(band) ? tile(slot) : cul_gemm::Tile{};
            if (receives && own.rows) {
                /* The wait for the other PEs is a tight loop, which slows the GEMM, so it starts late. */
                progress.wait(CONSUMER_WARPS, tiles - 1);
                warp_wait(counter(slot), round * (pes - 1) * boxes_in(own) * STORE_BYTES);
                progress.note(Progress::ARRIVED, tiles);
            }
            if (own.rows && box / TILE_BOXES == band)
                progress.wait(Progress::ARRIVED + 1, tiles);
            for (; box / TILE_BOXES == band; box = progress.take_box())
#pragma unroll 1
                for (int i = 0; i < STRIPS && box % TILE_BOXES < boxes_in(own); i += strips)
                    add_strips<strips>(slot, own, box % TILE_BOXES * STRIPS + i);
        }
    }
};

} // namespace cul_gemm_sm90

/*
 * Each PE multiplies its own `a` [PEs * m, k] by the transpose of its own `b` [n, k], and PE p ends with `sum` [m, n]:
 * rows p * m onwards of the products, added. The maps and the launch are as for gemm_sm90. `n` is a multiple of 8, and
 * `sum`, `parts` and `inbox` are aligned to 16 bytes. With `movers` of 0, tiles are stored straight into their owners'
 * inboxes if all PEs map each other's memory, and else put by all blocks. Otherwise that many blocks put them.
 *
 * A part has 2 * ceil(m / 256) * ceil(n / 256) tiles. The symmetric `parts` holds PEs * tiles * 128 * 256 elements,
 * and the symmetric `inbox` is a part smaller. The symmetric `counters` are 1 + PEs * tiles, starting at 0, and serve
 * one m and n. `round` counts launches from 1. All PEs' blocks must be resident together.
 */
extern "C" __global__ void __launch_bounds__(cul_gemm_sm90::THREADS, 1) __cluster_dims__(cul_gemm_sm90::CLUSTER, 1, 1)
    gemm_reduce_scatter_sm90(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                             __nv_bfloat16 *sum, __nv_bfloat16 *parts, __nv_bfloat16 *inbox, int m, int n, int k,
                             int movers, uint64_t *counters, uint64_t round) {
    using namespace cul_gemm_sm90;
    if (m < 1 || n < 1 || n % 8 || k < 1 || movers < 0 || round < 1)
        __trap();
    __shared__ Progress progress;
    if (threadIdx.x == 0)
        progress = {};
    bool is_direct = !movers && cul_mapped::all_are_mapped();
    Scatter scatter = {{sum, parts, inbox, m, n}, counters, round, progress, is_direct};
    run_block<PackedTarget, MOVER_REGISTERS>(
        cul_gemm::TILE_COLUMNS, [&](Producer &producer) { scatter.load(producer, a, b, k); },
        [&](auto &consumer) {
            int made = 0;
            auto note_stored = [&] {
                wait_for_stores();
                progress.note(consumer.warp, made);
            };
            for (int turn = blockIdx.x, slots = scatter.slots(); turn < slots; turn += gridDim.x) {
                consumer.multiply(cul_gemm::TILE_COLUMNS, k, note_stored);
                consumer.store_to(progress.target(++made));
            }
            consumer.flush();
            note_stored();
            scatter.add_own_tiles<STRIPS>(false);
        },
        [&](int warp) {
            if (warp == 0)
                scatter.relay();
            else if (warp == 1)
                scatter.send(Movers(movers, 0, 1));
            scatter.add_own_tiles<1>(warp == 2);
        });
}
