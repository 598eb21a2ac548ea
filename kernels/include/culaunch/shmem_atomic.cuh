/* Atomics. They order nothing else, as in NVSHMEM. */
#ifndef CULI_SHMEM_ATOMIC_CUH
#define CULI_SHMEM_ATOMIC_CUH

#include <culaunch/shmem_transfer.cuh>

namespace culi_shmem {

#define CULI_SHMEM_ATOMIC(name, intrinsic)                                                        \
    template <class Item, class... Values>                                                        \
    CULI_SHMEM_INLINE Item name(const char *call, int pe, Item *own, Values... values) {          \
        WordOf<Item> *word = reinterpret_cast<WordOf<Item> *>(translate_element(call, own, pe));  \
        __builtin_assume(__isGlobal(word));                                                       \
        return same_bits<Item>(culaunch_world().system_scope                                      \
                                   ? intrinsic##_system(word, same_bits<WordOf<Item>>(values)...) \
                                   : intrinsic(word, same_bits<WordOf<Item>>(values)...));        \
    }
CULI_SHMEM_ATOMIC(atomic_add, atomicAdd)
CULI_SHMEM_ATOMIC(atomic_and, atomicAnd)
CULI_SHMEM_ATOMIC(atomic_or, atomicOr)
CULI_SHMEM_ATOMIC(atomic_xor, atomicXor)
CULI_SHMEM_ATOMIC(atomic_swap, atomicExch)
CULI_SHMEM_ATOMIC(atomic_compare_swap, atomicCAS)
#undef CULI_SHMEM_ATOMIC

} // namespace culi_shmem

/* clang-format off */
#define CULI_SHMEM_UPDATES(name, T, op) \
    CULI_SHMEM_CALL(void, nvshmem_##name##_atomic##op, (T *dest, T value, int pe), atomic##op, pe, dest, value) \
    CULI_SHMEM_CALL(T, nvshmem_##name##_atomic_fetch##op, (T *dest, T value, int pe), atomic##op, pe, dest, value)
#define CULI_SHMEM_COUNTING(name, T, ...) \
    CULI_SHMEM_UPDATES(name, T, _add) \
    CULI_SHMEM_CALL(void, nvshmem_##name##_atomic_inc, (T *dest, int pe), atomic_add, pe, dest, (T)1) \
    CULI_SHMEM_CALL(T, nvshmem_##name##_atomic_fetch_inc, (T *dest, int pe), atomic_add, pe, dest, (T)1) \
    CULI_SHMEM_CALL(T, nvshmem_##name##_atomic_compare_swap, (T *dest, T cond, T value, int pe), \
                    atomic_compare_swap, pe, dest, cond, value)
#define CULI_SHMEM_EXCHANGES(name, T, ...) \
    CULI_SHMEM_CALL(T, nvshmem_##name##_atomic_fetch, (const T *source, int pe), get_value, source, pe) \
    CULI_SHMEM_CALL(void, nvshmem_##name##_atomic_set, (T *dest, T value, int pe), put_value, dest, value, pe) \
    CULI_SHMEM_CALL(T, nvshmem_##name##_atomic_swap, (T *dest, T value, int pe), atomic_swap, pe, dest, value)

CULI_SHMEM_ATOMIC_TYPES(CULI_SHMEM_COUNTING, )
CULI_SHMEM_ATOMIC_TYPES(CULI_SHMEM_EXCHANGES, )
CULI_SHMEM_REAL_TYPES(CULI_SHMEM_EXCHANGES, )
CULI_SHMEM_ATOMIC_BIT_TYPES(CULI_SHMEM_UPDATES, _and)
CULI_SHMEM_ATOMIC_BIT_TYPES(CULI_SHMEM_UPDATES, _or)
CULI_SHMEM_ATOMIC_BIT_TYPES(CULI_SHMEM_UPDATES, _xor)
/* clang-format on */

#endif
