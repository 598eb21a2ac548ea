// Kernels that go wrong, and one that prints.
#define KERNEL extern "C" __global__ void

KERNEL store_at(int *words, int index) {
#line 400
    words[index + int(blockIdx.x * blockDim.x + threadIdx.x)] = 1;
}

KERNEL misaligned(char *bytes, int offset) {
    *reinterpret_cast<int *>(bytes + offset) = 1;
}

KERNEL shared_at(int *out, int index) {
    __shared__ volatile int words[8];
    words[index] = 1;
    *out = words[0];
}

KERNEL local_at(int *out, int index) {
    volatile int words[8];
    words[index] = 1;
    *out = words[0];
}

KERNEL asserts(int *, int limit) {
    assert(threadIdx.x < limit);
}

KERNEL traps(int *, int) {
    __trap();
}

__global__ void plain(int *, int) {
    __trap();
}

namespace tools {
template <class Item, int count> __global__ void generic(void (*)(int), int) {
    __trap();
}
template __global__ void generic<float, 4>(void (*)(int), int);
} // namespace tools

// Its name only looks mangled.
KERNEL _Zebra(int *, int) {
    __trap();
}

KERNEL split_barrier(int *, int) {
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1;");
    else
        asm volatile("bar.sync 2;");
}

KERNEL split_warp(int *out, int) {
    if (threadIdx.x % 2)
        *out = __shfl_sync(0xffffffff, 1, 0);
    __syncthreads();
}

__device__ __noinline__ int descend(volatile int *depth) {
    return *depth ? 0 : descend(depth) * *depth + 1;
}

KERNEL bottomless(int *zero, int) {
    *zero = descend(zero);
}

KERNEL wild_call(void (**function)(), int) {
    (*function)();
}

KERNEL double_free(void *volatile *kept, int) {
    if (threadIdx.x)
        return;
    *kept = malloc(8);
    free(*kept);
    free(*kept);
}

KERNEL prints(int *, int value) {
    printf("%d|%5.2f|%-4s|%llx|%c|%hhd|%u%%\n", -value, 1.5f * value, "ab", 1ULL << 40, 'z', 255, threadIdx.x);
}
