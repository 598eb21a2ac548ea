/* Reaching other PEs' memory with plain loads and stores, where they map it. */
#ifndef CULI_SHMEM_MAPPED_CUH
#define CULI_SHMEM_MAPPED_CUH

#include <nvshmem.h>

namespace cul_mapped {

/* More PEs than this count as not mapped, so that a table of their addresses fits in shared memory. */
constexpr int MOST_MAPPED = 128;

__device__ inline bool all_are_mapped() {
    return nvshmem_n_pes() <= MOST_MAPPED && nvshmem_team_n_pes(NVSHMEM_TEAM_SHARED) == nvshmem_n_pes();
}

template <class Item> __device__ inline Item *on(int pe, Item *own) {
    return static_cast<Item *>(nvshmem_ptr(own, pe));
}

/* A pointer from nvshmem_ptr has no bounds, so the built-in back end is asked to check them as it would for a put. */
template <class Item> __device__ inline void check_symmetric(const char *kernel, const Item *start, size_t n) {
#ifdef CULI_NVSHMEM_H
    culi_shmem::check_symmetric(kernel, start, culi_shmem::times(n, sizeof *start), sizeof *start);
#endif
}

} // namespace cul_mapped

#endif
