/*
 * The parts of Hopper's GEMM into reduce-scatter: in which order their tiles are made, where they lie, and their sum.
 * Each PE makes a part of m rows for every PE, and rounds it to bf16.
 */
#ifndef CULI_GEMM_SM90_PARTS_CUH
#define CULI_GEMM_SM90_PARTS_CUH

#include <culaunch/overlap_sm90.cuh>

namespace cul_gemm_sm90 {

constexpr int TILE_ELEMENTS = TILE_ROWS * TILE_COLUMNS, BOX_ELEMENTS = WARP_ROWS * BOX;
constexpr int TILE_BOXES = TILE_ELEMENTS / BOX_ELEMENTS;

/* A warp sums a box at a time, in strips of 16 bytes for each lane. */
constexpr int STRIP_ELEMENTS = 32 * 8, STRIPS = BOX_ELEMENTS / STRIP_ELEMENTS, PARTS_IN_FLIGHT = 4;

/* Those that have rows inside the part. They come first. */
__device__ inline int boxes_in(const cul_gemm::Tile &tile) {
    return tiles_along(tile.rows, WARP_ROWS) * MOST_BOXES;
}

/* A tile is stored as its boxes in turn, still swizzled. That needs no tensor map of another PE's memory. */
struct PackedTarget {
    __nv_bfloat16 *start;
    int boxes;

    __device__ void store(int warp, int box, unsigned from) const {
        int index = warp * MOST_BOXES + box;
        if (index < boxes)
            bulk_store(start + index * BOX_ELEMENTS, from, STORE_BYTES);
    }
};

/* A tile's slot is its place in `parts`, whose last part is the PE's own. It has the same slot in its owner's inbox. */
struct Parts {
    __nv_bfloat16 *sum, *parts, *inbox;
    int m, n;

    __device__ int tiles_in_part() const {
        return CLUSTER * tiles_along(m, PAIR_ROWS) * tiles_along(n, TILE_COLUMNS);
    }

    __device__ int first_own_slot() const {
        return (nvshmem_n_pes() - 1) * tiles_in_part();
    }

    __device__ int slots() const {
        return nvshmem_n_pes() * tiles_in_part();
    }

    /* A band is a tile for each block, or what is left of the part. */
    __device__ unsigned band_width(unsigned band) const {
        return min(gridDim.x, tiles_in_part() - band * gridDim.x);
    }

    /*
     * The slot of a turn, among those of the first `parts` parts. The grid makes a band in every part before it goes on
     * to the next band, so that the sums are spread over the whole GEMM.
     */
    __device__ int slot_at(unsigned turn, unsigned parts) const {
        unsigned band = turn / (gridDim.x * parts), in_band = turn % (gridDim.x * parts);
        return in_band / band_width(band) * tiles_in_part() + band * gridDim.x + in_band % band_width(band);
    }

    __device__ int owner(int slot) const {
        return neighbour(1 + slot / tiles_in_part());
    }

    /* Where the tile lies in its part. Its `rows` are 0 if only the cluster's other tile is inside. */
    __device__ cul_gemm::Tile tile(int slot) const {
        auto pair =
            cul_gemm::tile_at({nullptr, nullptr, tiles_along(m, CLUSTER), n, 0}, slot % tiles_in_part() / CLUSTER);
        int row = pair.row * CLUSTER + slot % CLUSTER * TILE_ROWS;
        return {row, pair.column, max(0, min(TILE_ROWS, m - row)), pair.columns};
    }

    __device__ size_t bytes(int slot) const {
        return boxes_in(tile(slot)) * STORE_BYTES;
    }

    /* What `pe` has made of the own tile in `slot`. */
    __device__ const __nv_bfloat16 *term(int slot, int pe) const {
        int me = nvshmem_my_pe(), earlier = (pe - me + (pe < me ? nvshmem_n_pes() : 0)) * tiles_in_part();
        return (pe == me ? parts : inbox) + size_t(slot - earlier) * TILE_ELEMENTS;
    }

    /* Sums `strips` strips of the own tile in `slot` from `first` on, as floats and in the order of the PEs. */
    template <int strips>
    __device__ __forceinline__ void add_strips(int slot, const cul_gemm::Tile &tile, int first) const {
        float totals[strips][8] = {};
#pragma unroll 1
        for (int base = 0; base < nvshmem_n_pes(); base += PARTS_IN_FLIGHT) {
            uint4 words[PARTS_IN_FLIGHT][strips] = {};
            size_t terms = size_t(term(slot, base + lane())); /* The lanes work out one address each. */
#pragma unroll
            for (int j = 0; j < PARTS_IN_FLIGHT; j++) {
                auto *from = reinterpret_cast<const uint4 *>(__shfl_sync(~0U, terms, j)) + lane();
#pragma unroll
                for (int i = 0; i < strips; i++)
                    if (base + j < nvshmem_n_pes())
                        words[j][i] = __ldcs(from + (first + i) * 32);
            }
#pragma unroll
            for (int j = 0; j < PARTS_IN_FLIGHT; j++)
#pragma unroll
                for (int i = 0; i < strips; i++)
                    add_bf16(totals[i], words[j][i]);
        }
#pragma unroll
        for (int i = 0; i < strips; i++) {
            int box = first / STRIPS, row = box / MOST_BOXES * WARP_ROWS + (first + i) % STRIPS * 4 + lane() / 8;
            int column = box % MOST_BOXES * BOX + (lane() ^ row) % 8 * 8;
            if (row < tile.rows && column < tile.columns)
                *reinterpret_cast<uint4 *>(sum + size_t(tile.row + row) * n + tile.column + column) =
                    round_to_bf16(totals[i]);
        }
    }

    __device__ static void add_bf16(float (&totals)[8], uint4 word) {
        unsigned pairs[] = {word.x, word.y, word.z, word.w};
#pragma unroll
        for (int i = 0; i < 8; i++)
            totals[i] += __uint_as_float(i % 2 ? pairs[i / 2] & 0xffff0000 : pairs[i / 2] << 16);
    }

    __device__ static uint4 round_to_bf16(const float (&totals)[8]) {
        return {round_to_bf16_pair(totals[0], totals[1]), round_to_bf16_pair(totals[2], totals[3]),
                round_to_bf16_pair(totals[4], totals[5]), round_to_bf16_pair(totals[6], totals[7])};
    }
};

} // namespace cul_gemm_sm90

#endif
