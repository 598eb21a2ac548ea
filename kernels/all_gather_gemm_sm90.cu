/*
 * All-gather into GEMM for Hopper, in one launch. Compile it for sm_90a.
 *
 * A is symmetric, and has m rows for each PE. Each PE starts with its own rows in their place, and ends with all of
 * them. A panel is 256 rows of A, whichever PEs they come from, and its tiles wait for that panel alone.
 */
#include <culaunch/overlap_sm90.cuh>

namespace cul_gemm_sm90 {

/*
 * Whether a tile's terms are loaded from the last to the first. A quarter of a GPU makes 1024 columns at a time, and
 * then starts the next with the end of A, which is still in the L2 cache.
 */
__device__ inline bool is_backwards(int column) {
    return column / 1024 % 2;
}

struct Gather {
    int m, n, k;
    uint64_t *counters, round;
    bool is_limited; /* to a few movers */

    __device__ int panels() const {
        return tiles_along(nvshmem_n_pes() * m, PAIR_ROWS);
    }

    /* The bytes of A that lie both in the panel and in the rows from `first` up to `end`. */
    __device__ Slice bytes_of(int panel, int first, int end) const {
        first = max(first, panel * PAIR_ROWS), end = min(end, (panel + 1) * PAIR_ROWS);
        size_t row_bytes = k * sizeof(__nv_bfloat16);
        return {first * row_bytes, max(end - first, 0) * row_bytes};
    }

    __device__ Slice own_bytes(int panel) const {
        return bytes_of(panel, nvshmem_my_pe() * m, (nvshmem_my_pe() + 1) * m);
    }

    /* A PE multiplies its own rows and then those after them, so the PE before this one needs these first. */
    __device__ void send(char *a, Movers movers) const {
        if (movers.index >= movers.count)
            return;
        start_round(counters, round, movers.index == 0);
        for (int step = 1; step < nvshmem_n_pes(); step++)
            for (int panel = nvshmem_my_pe() * m / PAIR_ROWS; own_bytes(panel).count; panel++) {
                Slice own = own_bytes(panel), share = share_of(own.count, 2048, movers.index, movers.count);
                char *start = a + own.begin + share.begin;
                if (share.count)
                    nvshmemx_putmem_signal_warp(start, start, share.count, counters + 1 + panel, share.count,
                                                NVSHMEM_SIGNAL_ADD, neighbour(-step));
            }
    }

    __device__ void receive(int panel) const {
        size_t bytes = bytes_of(panel, 0, nvshmem_n_pes() * m).count - own_bytes(panel).count;
        if (bytes) {
            warp_wait(counters + 1 + panel, round * bytes);
            fence_global_for_tma();
        }
    }

    /*
     * Deals the tiles to the clusters, four panels at a time, which share B in the L2 cache. With few movers the last
     * panels come late, so they go two at a time, which leaves less to do after them.
     */
    template <class Prepare, class Work> __device__ __forceinline__ void each_tile(Prepare prepare, Work work) const {
        int turn = blockIdx.x / CLUSTER, first = tiles_along(nvshmem_my_pe() * m, PAIR_ROWS);
        for (int left = panels(), height; left; left -= height, first += height) {
            height = min(left, is_limited && left <= 4 ? 2 : 4);
            for (int i = 0; i < height; i++)
                prepare((first + i) % panels());
            for (; turn < height * tiles_along(n, TILE_COLUMNS); turn += gridDim.x / CLUSTER) {
                int row = (first + turn % height) % panels() * PAIR_ROWS + rank_in_cluster() * TILE_ROWS;
                work(Tile{row, turn / height * TILE_COLUMNS, TILE_COLUMNS});
            }
            turn -= height * tiles_along(n, TILE_COLUMNS);
        }
    }
};

} // namespace cul_gemm_sm90

/*
 * `c` [PEs * m, n] becomes `a` [PEs * m, k] times the transpose of `b` [n, k]; with an `n` of 0 it only gathers. The
 * maps and the launch are as for gemm_sm90, and `rows` is the address of `a`. The first `movers` blocks also send, or
 * all if that is 0.
 *
 * The symmetric `counters` are one more than the panels, starting at 0, and serve one m and k. `round` counts launches
 * from 1. All PEs' blocks must be resident together.
 */
extern "C" __global__ void __launch_bounds__(cul_gemm_sm90::THREADS, 1) __cluster_dims__(cul_gemm_sm90::CLUSTER, 1, 1)
    all_gather_gemm_sm90(const __grid_constant__ CUtensorMap c, const __grid_constant__ CUtensorMap a,
                         const __grid_constant__ CUtensorMap b, __nv_bfloat16 *rows, int m, int n, int k, int movers,
                         uint64_t *counters, uint64_t round) {
    using namespace cul_gemm_sm90;
    if (m < 1 || n < 0 || k < 1 || movers < 0 || round < 1)
        __trap();
    Gather gather = {m, n, k, counters, round, movers > 0};
    run_block<MatrixTarget, MOVER_REGISTERS>(
        cul_gemm::TILE_COLUMNS,
        [&](Producer &producer) {
            gather.each_tile([&](int panel) { gather.receive(panel); },
                             [&](auto tile) { producer.load(a, b, tile, k, is_backwards(tile.column)); });
        },
        [&](auto &consumer) { gather.each_tile(Nothing(), [&](auto tile) { consumer.multiply(c, tile, k); }); },
        [&](int warp) { gather.send(reinterpret_cast<char *>(rows), Movers(movers, warp, SPARE_WARPS)); });
}
