/*
 * Hopper's GEMM tile: A [m, k] times the transpose of B [n, k], rounded to bf16. In each block one producer thread has
 * TMA fill the stages of a pipeline, and two consumer warpgroups multiply them with wgmma. An element's terms are added
 * in the order in which they are loaded, so its bits depend neither on the grid nor on its tile.
 *
 * A kernel built on it must not assert or print: with such a call anywhere in it, ptxas makes each wgmma wait for the
 * one before, and says so only as note C7510.
 */
#ifndef CULI_GEMM_SM90_TILE_CUH
#define CULI_GEMM_SM90_TILE_CUH

#include <culaunch/gemm_sm90_ptx.cuh>
#include <culaunch/gemm_tile.cuh>

namespace cul_gemm_sm90 {

using cul_gemm::TILE_COLUMNS;
using cul_gemm::TILE_ROWS;
using cul_gemm::tiles_along;

/* A cluster's two tiles lie one above the other. Each block loads half of their rows of B, into both. */
constexpr int CLUSTER = 2, PAIR_ROWS = CLUSTER * TILE_ROWS, HALF_COLUMNS = TILE_COLUMNS / 2;

/* Registers are dealt by warpgroup, so the producer's warp has three beside it that the GEMM does not need. */
constexpr int CONSUMER_WARPS = 8, SPARE_WARPS = 3, THREADS = 32 * (CONSUMER_WARPS + 1 + SPARE_WARPS);
constexpr int REGISTERS_AT_LAUNCH = 65536 / THREADS / 8 * 8;

/* TMA loads boxes of BOX x BOX, and stores boxes of WARP_ROWS x BOX. A row of either is one swizzle of 128 bytes. */
constexpr int BOX = 64, WARP_ROWS = 16, ROW_BYTES = 2 * BOX, STORE_BYTES = WARP_ROWS * ROW_BYTES;
constexpr int MOST_BOXES = TILE_COLUMNS / BOX;

/* Shared memory holds the stages, and then two boxes for each consumer warp to store from. */
constexpr int MOST_STAGES = 6, PIPELINE_BYTES = MOST_STAGES * (TILE_ROWS + HALF_COLUMNS) * ROW_BYTES;
constexpr int SHARED_BYTES = PIPELINE_BYTES + CONSUMER_WARPS * 2 * STORE_BYTES;

/* Where a block's tile lies. `columns` is TILE_COLUMNS or HALF_COLUMNS, even where the matrix ends sooner. */
struct Tile {
    int row, column, columns;
};

__device__ inline unsigned rank_in_cluster() {
    return blockIdx.x % CLUSTER;
}

__device__ inline unsigned lane() {
    return threadIdx.x % 32;
}

/* A stage holds a tile's rows of A and then of B over BOX terms. Each thread keeps its own place in the pipeline. */
struct Pipeline {
    unsigned start, barriers, stage_bytes;
    unsigned stage = 0, parity = 0;

    __device__ unsigned row(int index) const {
        return start + stage * stage_bytes + index * ROW_BYTES;
    }

    /* Its phase ends when the stage has been loaded. */
    __device__ unsigned full() const {
        return barriers + 16 * stage;
    }

    /* Its phase ends when every consumer warp of the cluster has done with the stage, in whichever block. */
    __device__ unsigned empty() const {
        return full() + 8;
    }

    __device__ void advance() {
        if (++stage * stage_bytes == PIPELINE_BYTES)
            stage = 0, parity ^= 1;
    }
};

struct Producer {
    Pipeline pipeline;

    /* The warp's first lane does the work. Both blocks of a cluster must load the same columns, in the same order. */
    __device__ __forceinline__ void load(const CUtensorMap &a, const CUtensorMap &b, const Tile &tile, int k,
                                         bool backwards = false) {
        if (lane() != 0)
            return;
        int share = tile.columns / CLUSTER, first = rank_in_cluster() * share;
#pragma unroll 1
        for (int step = 0; step < tiles_along(k, BOX); step++, pipeline.advance()) {
            int term = (backwards ? tiles_along(k, BOX) - 1 - step : step) * BOX;
            mbarrier_wait(pipeline.empty(), pipeline.parity ^ 1, true);
            mbarrier_expect(pipeline.full(), (TILE_ROWS + tile.columns) * ROW_BYTES);
#pragma unroll 1
            for (int i = first; i < first + share; i += BOX)
                tma_multicast(pipeline.row(TILE_ROWS + i), b, tile.column + i, term, pipeline.full(),
                              (1 << CLUSTER) - 1);
            for (int i = 0; i < TILE_ROWS; i += BOX)
                tma_load(pipeline.row(i), a, tile.row + i, term, pipeline.full());
        }
    }
};

/* Where a finished tile is stored: here, in the matrix that `map` describes. A kernel may bring a target of its own. */
struct MatrixTarget {
    const CUtensorMap *map;
    int row, column;

    /* Starts to store one box of a consumer warp's rows. */
    __device__ void store(int warp, int box, unsigned from) const {
        tma_store(*map, row + warp * WARP_ROWS, column + box * BOX, from);
    }
};

/*
 * A warp's rows of a finished tile, as bf16. They wait in registers, and leave a box at a time while the tensor cores
 * work on the next tile.
 */
template <class Target> struct Epilogue {
    static constexpr int PAIRS_IN_BOX = WARP_ROWS * BOX / 2 / 32;

    unsigned buffers, pairs[MOST_BOXES * PAIRS_IN_BOX];
    Target target;
    int warp, boxes = 0;

    /* A tile has an even number of boxes, so the two buffers take turns from one tile to the next as well. */
    __device__ __forceinline__ void store_box(int box) const {
        unsigned buffer = buffers + box % 2 * STORE_BYTES;
        if (lane() == 0)
            asm volatile("cp.async.bulk.wait_group.read 1;" : : : "memory");
        __syncwarp();
#pragma unroll
        for (int i = 0; i < BOX / 16; i++)
            store_matrices(buffer + lane() % 16 * ROW_BYTES + ((2 * i + lane() / 16) ^ lane() % 8) * 16,
                           &pairs[box * PAIRS_IN_BOX + 4 * i]);
        fence_for_tma();
        __syncwarp();
        if (lane() == 0) {
            target.store(warp, box, buffer);
            asm volatile("cp.async.bulk.commit_group;" : : : "memory");
        }
    }

    /* Starts to store the boxes from `first` to `last`, if there are such. Unrolling keeps `pairs` in registers. */
    __device__ __forceinline__ void store(int first, int last = MOST_BOXES) const {
        if (first >= boxes)
            return;
#pragma unroll
        for (int box = 0; box < MOST_BOXES; box++)
            if (first <= box && box <= last && box < boxes)
                store_box(box);
    }
};

struct Nothing {
    template <class... Any> __device__ void operator()(Any...) const {}
};

template <class Target> struct Consumer {
    /* By then the stores of the tile before have had time to land, so that a wait for them does not stall wgmma. */
    static constexpr int STORED_BY_STEP = 2 * MOST_BOXES;

    Pipeline pipeline;
    int warp;
    Epilogue<Target> epilogue;

    /*
     * Every consumer thread calls it for each tile that the producer loads, and then store_to(). The stores start in
     * the next call or in flush(). Each call runs after_stores() once, when all earlier ones have started.
     */
    template <class After = Nothing>
    __device__ __forceinline__ void multiply(int columns, int k, After after_stores = {}) {
        if (columns == TILE_COLUMNS)
            accumulate<TILE_COLUMNS>(tiles_along(k, BOX), after_stores);
        else
            accumulate<HALF_COLUMNS>(tiles_along(k, BOX), after_stores);
        epilogue.boxes = columns / BOX;
    }

    __device__ __forceinline__ void store_to(const Target &target) {
        epilogue.target = target;
    }

    __device__ __forceinline__ void multiply(const CUtensorMap &c, const Tile &tile, int k) {
        multiply(tile.columns, k);
        store_to({&c, tile.row, tile.column});
    }

    __device__ __forceinline__ void flush() {
        epilogue.store(0);
        epilogue.boxes = 0;
    }

    /* While one warpgroup waits for its step to end, the other keeps the tensor cores busy. */
    template <int columns, class After> __device__ __forceinline__ void accumulate(int steps, After after_stores) {
        float sums[columns / 2] = {};
#pragma unroll 1
        for (int step = 0; step < steps; step++, pipeline.advance()) {
            uint64_t a = operand_at(pipeline.row(warp / 4 * BOX)), b = operand_at(pipeline.row(TILE_ROWS));
            mbarrier_wait(pipeline.full(), pipeline.parity);
            asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
#pragma unroll
            for (int i = 0; i < BOX / 16; i++) /* An operand's address counts in units of 8 terms. */
                wgmma(sums, a + 2 * i, b + 2 * i);
            asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
            epilogue.store(step, step);
            if (step == STORED_BY_STEP)
                after_stores();
            asm volatile("wgmma.wait_group.sync.aligned 0;" : : : "memory");
            if (lane() < CLUSTER)
                mbarrier_arrive_at(pipeline.empty(), lane());
        }
        epilogue.store(steps);
        if (steps <= STORED_BY_STEP)
            after_stores();
#pragma unroll
        for (int i = 0; i < columns / 4; i++)
            epilogue.pairs[i] = round_to_bf16_pair(sums[2 * i], sums[2 * i + 1]);
    }
};

/*
 * The whole of a block's work: one warp calls produce(Producer &), the consumer warps consume(Consumer &), and each of
 * the spare warps assist(its index among them). No tile may have more columns than `widest`. Where that is
 * HALF_COLUMNS, there is room for six stages instead of four. The consumers get all registers but `registers` for each
 * other thread. A launch of the wrong shape traps.
 */
template <class Target, int registers = 40, class Produce, class Consume, class Assist = Nothing>
__device__ __forceinline__ void run_block(int widest, Produce &&produce, Consume &&consume, Assist assist = {}) {
    extern __shared__ __align__(1024) unsigned char stages[];
    __shared__ uint64_t barriers[MOST_STAGES][2];
    if (blockDim.x != THREADS || gridDim.y * gridDim.z != 1 || cul_gemm::dynamic_shared_bytes() < SHARED_BYTES)
        __trap(); /* It needs blocks of 384 on one axis, and shared_bytes of 229376. */
    Pipeline pipeline = {shared_address(stages), shared_address(barriers), unsigned(TILE_ROWS + widest) * ROW_BYTES};
    if (threadIdx.x == 0) {
        for (auto &pair : barriers) {
            mbarrier_init(shared_address(&pair[0]), 1);
            mbarrier_init(shared_address(&pair[1]), CLUSTER * CONSUMER_WARPS);
        }
        fence_for_tma();
    }
    cluster_arrive();
    cluster_wait();

    /* The shuffle tells the compiler that the lanes agree, so that it keeps wgmma's operands in uniform registers. */
    int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
    if (warp >= CONSUMER_WARPS) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(registers));
        Producer producer = {pipeline};
        if (warp == CONSUMER_WARPS)
            produce(producer);
        else
            assist(warp - CONSUMER_WARPS - 1);
        __syncwarp();
        cluster_arrive();
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"((3 * REGISTERS_AT_LAUNCH - registers) / 2));
        Consumer<Target> consumer;
        consumer.pipeline = pipeline, consumer.warp = consumer.epilogue.warp = warp;
        consumer.epilogue.buffers = pipeline.start + PIPELINE_BYTES + warp * 2 * STORE_BYTES;
        consume(consumer);
        consumer.flush();
        cluster_arrive();
        wait_for_stores();
    }
    /* A block must stay while the other may still arrive at its barriers. */
    cluster_wait();
}

/* Deals a product's tiles to the clusters of a grid of any size, in rounds. */
struct Schedule {
    cul_gemm::Product pairs;
    int count, whole, clusters = gridDim.x / CLUSTER;

    /*
     * A last round that would leave half of the clusters idle has its tiles cut in halves. Otherwise the fewest
     * clusters work that need no more rounds: even rounds share more of the L2 cache.
     */
    __device__ Schedule(int m, int n) : pairs{nullptr, nullptr, tiles_along(m, CLUSTER), n, 0} {
        count = whole = cul_gemm::tile_count(pairs);
        if (2 * (count % clusters) <= clusters)
            whole -= count % clusters;
        else
            clusters = tiles_along(count, tiles_along(count, clusters));
    }

    __device__ int widest() const {
        return whole ? TILE_COLUMNS : HALF_COLUMNS;
    }

    /*
     * A whole GPU makes a square of this side in a round. Every other square loads its terms from the last to the
     * first, and so starts with what the one before has left in the L2 cache. A thin product has nothing to gain from
     * that.
     */
    static constexpr int SQUARE = cul_gemm::GROUP_ROWS * PAIR_ROWS;

    __device__ bool is_backwards(const Tile &tile) const {
        return CLUSTER * pairs.m > SQUARE / 2 && (tile.row / SQUARE + tile.column / SQUARE) % 2;
    }

    /*
     * The clusters' pairs of tiles are in the order of the single tiles of a product with half the rows, but every
     * other row of squares goes from right to left.
     */
    template <class Work> __device__ __forceinline__ void each_tile(Work &&work) const {
        int cluster = blockIdx.x / CLUSTER;
        for (int turn = cluster; cluster < clusters && turn < 2 * count - whole; turn += clusters) {
            int half = turn - whole;
            cul_gemm::Tile pair = cul_gemm::tile_at(pairs, half < 0 ? turn : whole + half / 2);
            int row = pair.row * CLUSTER + rank_in_cluster() * TILE_ROWS;
            if (row / SQUARE % 2)
                pair.column = (tiles_along(pairs.n, TILE_COLUMNS) - 1) * TILE_COLUMNS - pair.column;
            work(half < 0 ? Tile{row, pair.column, TILE_COLUMNS}
                          : Tile{row, pair.column + half % 2 * HALF_COLUMNS, HALF_COLUMNS});
        }
    }
};

} // namespace cul_gemm_sm90

#endif
