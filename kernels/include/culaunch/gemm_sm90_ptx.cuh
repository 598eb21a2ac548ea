/* The instructions of sm_90a that its GEMM tile needs. An `unsigned` address is one in this block's shared memory. */
#ifndef CULI_GEMM_SM90_PTX_CUH
#define CULI_GEMM_SM90_PTX_CUH

#include <cuda.h>
#include <stdint.h>

#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
#error "this GEMM runs on Hopper alone: set its module's arch to sm_90a, or use builtin:gemm on other cards"
#endif
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1208
#error "this GEMM needs the compiler of CUDA 12.8 or newer: use builtin:gemm with an older one"
#endif

namespace cul_gemm_sm90 {

__device__ inline unsigned shared_address(const void *pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/* Lets TMA see what this thread has written to shared memory. */
__device__ inline void fence_for_tma() {
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
}

/* Lets this thread's TMA loads see the writes to global memory that the thread itself can see. */
__device__ inline void fence_global_for_tma() {
    asm volatile("fence.proxy.async.global;" : : : "memory");
}

__device__ inline void store_release(unsigned to, int value) {
    asm volatile("st.release.cta.shared.s32 [%0], %1;" : : "r"(to), "r"(value) : "memory");
}

__device__ inline int load_acquire(unsigned from) {
    int value;
    asm volatile("ld.acquire.cta.shared.s32 %0, [%1];" : "=r"(value) : "r"(from) : "memory");
    return value;
}

__device__ inline void cluster_arrive() {
    asm volatile("barrier.cluster.arrive;" : : : "memory");
}

__device__ inline void cluster_wait() {
    asm volatile("barrier.cluster.wait;" : : : "memory");
}

__device__ inline void mbarrier_init(unsigned barrier, unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(barrier), "r"(arrivals) : "memory");
}

/* Arrives, and makes the phase wait for that many bytes from TMA too. */
__device__ inline void mbarrier_expect(unsigned barrier, unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" : : "r"(barrier), "r"(bytes) : "memory");
}

/*
 * Arrives at the barrier of the cluster's block `rank`, and releases only this block's shared memory. A release of all
 * memory to the cluster waits for the L2 cache, which would cost the GEMM a third of its speed.
 */
__device__ inline void mbarrier_arrive_at(unsigned barrier, unsigned rank) {
    asm volatile("{ .reg .b32 remote;\n"
                 "mapa.shared::cluster.u32 remote, %0, %1;\n"
                 "fence.release.sync_restrict::shared::cta.cluster;\n"
                 "mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [remote]; }"
                 :
                 : "r"(barrier), "r"(rank)
                 : "memory");
}

#define CULI_TRY_WAIT(time_limit)                                                                            \
    asm volatile("{ .reg .pred ended;\n"                                                                     \
                 "mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 ended, [%1], %2" time_limit ";\n" \
                 "fence.acquire.sync_restrict::shared::cluster.cluster;\n"                                   \
                 "selp.u32 %0, 1, 0, ended; }"                                                               \
                 : "=r"(ended)                                                                               \
                 : "r"(barrier), "r"(parity)                                                                 \
                 : "memory")

/*
 * Returns once the phase of that parity has ended. On a new barrier, parity 1 returns at once. It acquires only shared
 * memory, since an acquire of all memory empties the L1 cache. A thread that `sleeps` draws less power, which lets the
 * card's clock run faster, but it may wake later.
 */
__device__ __forceinline__ void mbarrier_wait(unsigned barrier, unsigned parity, bool sleeps = false) {
    for (unsigned ended = 0; !ended;)
        if (sleeps)
            CULI_TRY_WAIT(", 10000");
        else
            CULI_TRY_WAIT("");
}

/* What lies outside the matrix arrives as zeros, and counts towards the barrier's bytes. */
__device__ inline void tma_load(unsigned to, const CUtensorMap &map, int row, int column, unsigned barrier) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
        :
        : "r"(to), "l"(&map), "r"(column), "r"(row), "r"(barrier)
        : "memory");
}

/* The same into each block of the cluster that has a bit in `blocks`, counted by that block's barrier. */
__device__ inline void tma_multicast(unsigned to, const CUtensorMap &map, int row, int column, unsigned barrier,
                                     uint16_t blocks) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                 "[%0], [%1, {%2, %3}], [%4], %5;"
                 :
                 : "r"(to), "l"(&map), "r"(column), "r"(row), "r"(barrier), "h"(blocks)
                 : "memory");
}

/* What lies outside the matrix is dropped. */
__device__ inline void tma_store(const CUtensorMap &map, int row, int column, unsigned from) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 :
                 : "l"(&map), "r"(column), "r"(row), "r"(from)
                 : "memory");
}

/* Stores the bytes as they lie. All three are multiples of 16. */
__device__ inline void bulk_store(void *to, unsigned from, unsigned bytes) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                 :
                 : "l"(__cvta_generic_to_global(to)), "r"(from), "r"(bytes)
                 : "memory");
}

/* Both are multiples of 16. */
__device__ inline void prefetch_to_l2(const void *start, unsigned bytes) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(start), "r"(bytes));
}

/* Returns once the stores that this thread has started are in memory. */
__device__ inline void wait_for_stores() {
    asm volatile("cp.async.bulk.wait_group 0;" : : : "memory");
}

/* The warp stores 16 x 16 elements, as wgmma deals them. Each lane gives the address of one row of eight. */
__device__ inline void store_matrices(unsigned to, const unsigned *pairs) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(to), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
}

/* Volatile, so that it is not moved ahead of the wait for the sums. */
__device__ inline unsigned round_to_bf16_pair(float low, float high) {
    unsigned pair;
    asm volatile("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

/* Describes to wgmma an operand whose rows are 128 bytes, swizzled in groups of eight that lie 1024 bytes apart. */
__device__ inline uint64_t operand_at(unsigned address) {
    return (address & 0x3ffff) >> 4 | 1ULL << 16 | 1024ULL >> 4 << 32 | 1ULL << 62;
}

#define CULI_SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define CULI_SUMS_16(i) CULI_SUMS_4(i), CULI_SUMS_4(i + 4), CULI_SUMS_4(i + 8), CULI_SUMS_4(i + 12)
#define CULI_SUMS_64(i) CULI_SUMS_16(i), CULI_SUMS_16(i + 16), CULI_SUMS_16(i + 32), CULI_SUMS_16(i + 48)
#define CULI_FIRST_64_OPERANDS                                                                                       \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, " \
    "%24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, " \
    "%46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"

/* The warpgroup starts to add 16 terms to its 64 x 128 sums. */
__device__ __forceinline__ void wgmma(float (&sums)[64], uint64_t a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" CULI_FIRST_64_OPERANDS "}, "
                 "%64, %65, 1, 1, 1, 0, 0;"
                 : CULI_SUMS_64(0)
                 : "l"(a), "l"(b)
                 : "memory");
}

/* The same for 64 x 256. */
__device__ __forceinline__ void wgmma(float (&sums)[128], uint64_t a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {" CULI_FIRST_64_OPERANDS ", "
                 "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, "
                 "%83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, "
                 "%102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "
                 "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, 1, 1, 1, 0, 0;"
                 : CULI_SUMS_64(0), CULI_SUMS_64(64)
                 : "l"(a), "l"(b)
                 : "memory");
}

} // namespace cul_gemm_sm90

#endif
