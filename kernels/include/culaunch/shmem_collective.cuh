/* Teams, barriers and collectives. A collective reaches straight into its peers' buffers, between two barriers. */
#ifndef CULI_SHMEM_COLLECTIVE_CUH
#define CULI_SHMEM_COLLECTIVE_CUH

#include <culaunch/shmem_transfer.cuh>
#include <culaunch/shmem_wait.cuh>

namespace culi_shmem {

/* All PEs are on one node, so a team holds either all of them or this one alone. */
struct Team {
    int id, first, size, rank;
};

CULI_SHMEM_INLINE Team team_or_none(nvshmem_team_t id) {
    if (id == NVSHMEMX_TEAM_SAME_MYPE_NODE)
        return {id, my_pe(), 1, 0};
    if (id >= 0 && id < CULI_SHMEM_TEAMS)
        return {id, 0, pe_count(), my_pe()};
    return {id, 0, -1, -1};
}

CULI_SHMEM_INLINE Team team_of(const char *call, nvshmem_team_t id) {
    Team team = team_or_none(id);
    if (team.size < 1)
        refuse(CULI_SHMEM_BAD_TEAM, call, nullptr, 0, id);
    return team;
}

CULI_SHMEM_INLINE int translate_pe(nvshmem_team_t from_id, int pe, nvshmem_team_t to_id) {
    Team from = team_or_none(from_id), to = team_or_none(to_id);
    if (pe < 0 || pe >= from.size)
        return -1;
    int rank = from.first + pe - to.first;
    return rank >= 0 && rank < to.size ? rank : -1;
}

/* Every PE counts its arrivals on every PE. Counts only rise, so a PE that is a barrier ahead does no harm. */
CULI_SHMEM_OUTLINE void meet_peers(const char *call, int team_id) {
    u64 *arrivals = control()->arrivals[team_id], *mine = arrivals + my_pe();
    u64 barriers = atomicAdd(mine, 1ULL) + 1;
    fence();
#pragma unroll 1
    for (int pe = 0; pe < pe_count(); pe++)
        if (pe != my_pe())
            CULI_SHMEM_SCOPED("red.relaxed", ".add.u64 [%0], 1;", : : "l"(on_pe(mine, pe)) : "memory");
#pragma unroll 1
    for (int pe = 0; pe < pe_count(); pe++)
        spin(call, arrivals + pe, NVSHMEM_CMP_GE, barriers);
}

CULI_SHMEM_OUTLINE int meet(const char *call, Group group, Team team) {
    sync(group);
    if (rank_in(group) == 0) {
        if (team.size > 1)
            meet_peers(call, team.id);
        else
            fence();
    }
    sync(group);
    return 0;
}

CULI_SHMEM_INLINE int barrier(const char *call, Group group, nvshmem_team_t id) {
    return meet(call, group, team_of(call, id));
}

enum Operator { op_and, op_or, op_xor, op_min, op_max, op_sum, op_product, operator_count };

/* A reduction adds its operator. */
enum Collective { broadcasting, collecting, exchanging, reducing, scattering = reducing + operator_count };

/*
 * Holds this PE's terms against the next one's: if any two PEs differ, two neighbours do. Those terms stay as they are
 * until this PE comes to the collective's closing barrier.
 */
CULI_SHMEM_OUTLINE void compare_terms(const char *call, int team_id) {
    int next = my_pe() + 1 < pe_count() ? my_pe() + 1 : 0;
    const culi_shmem_terms *own = &control()->terms[team_id], *posted = on_pe(own, next);
    culi_shmem_terms theirs = {load_fresh(&posted->barrier), load_fresh(&posted->bytes),
                               load_fresh(&posted->collective), load_fresh(&posted->root)};
    if (theirs.barrier != own->barrier || theirs.collective != own->collective)
        refuse(CULI_SHMEM_OTHER_CALL, call, nullptr, 0, next);
    if (theirs.bytes != own->bytes)
        refuse(CULI_SHMEM_OTHER_BYTES, call, reinterpret_cast<void *>(theirs.bytes), own->bytes, next);
    if (theirs.root != own->root)
        refuse(CULI_SHMEM_OTHER_ROOT, call, reinterpret_cast<void *>(static_cast<u64>(theirs.root)), own->root, next);
}

/* The barrier that opens a collective. The terms cross it in memory, since registers would limit the block's size. */
CULI_SHMEM_INLINE void agree(const char *call, Group group, Team team, int collective, u64 bytes, int root = 0) {
    sync(group); /* another of its threads may still be in the collective before */
    if (team.size > 1 && rank_in(group) == 0)
        control()->terms[team.id] = {load_fresh(&control()->arrivals[team.id][my_pe()]) + 1, bytes, collective, root};
    meet(call, group, team);
    if (team.size > 1 && rank_in(group) == 0)
        compare_terms(call, team.id);
}

CULI_SHMEM_OUTLINE int broadcast(const char *call, Group group, nvshmem_team_t id, void *dest, const void *source,
                                 u64 bytes, int root) {
    Team team = team_of(call, id);
    check_pe(call, source, root, team.size);
    check_symmetric(call, dest, bytes);
    check_symmetric(call, source, bytes);
    agree(call, group, team, broadcasting, bytes, root);
    copy<from_peer>(dest, on_pe(source, team.first + root), bytes, copier_in(group));
    return meet(call, group, team);
}

/*
 * Gives each member a part: all of `source`, or in an all-to-all the part for that member. Parts are sent rather than
 * fetched, as in NVSHMEM, so `source` may be this PE's own part of `dest`.
 */
CULI_SHMEM_OUTLINE int gather(const char *call, Group group, nvshmem_team_t id, void *dest, const void *source,
                              u64 part, bool all_to_all) {
    Team team = team_of(call, id);
    u64 whole = times(part, team.size);
    check_symmetric(call, dest, whole);
    check_symmetric(call, source, all_to_all ? whole : part);
    char *to = static_cast<char *>(dest) + team.rank * part;
    agree(call, group, team, all_to_all ? exchanging : collecting, part);
#pragma unroll 1
    for (int member = 0; member < team.size; member++)
        copy<to_peer>(on_pe(to, team.first + member),
                      static_cast<const char *>(source) + (all_to_all ? member * part : 0), part, copier_in(group));
    return meet(call, group, team);
}

/* The 16-bit floats are reduced as floats, and rounded once. */
template <class Item> CULI_SHMEM_INLINE Item widen(Item value) {
    return value;
}

template <class Item, class Wide> CULI_SHMEM_INLINE void narrow(Item *to, Wide value) {
    *to = value;
}

#ifdef CULI_SHMEM_HAS_HALVES
CULI_SHMEM_INLINE float widen(__half value) {
    return __half2float(value);
}

CULI_SHMEM_INLINE float widen(__nv_bfloat16 value) {
    return __bfloat162float(value);
}

CULI_SHMEM_INLINE void narrow(__half *to, float value) {
    *to = __float2half(value);
}

CULI_SHMEM_INLINE void narrow(__nv_bfloat16 *to, float value) {
    *to = __float2bfloat16(value);
}
#endif

template <class Item> CULI_SHMEM_INLINE Item apply_bitwise(Operator op, Item a, Item b) {
    WordOf<Item> left = same_bits<WordOf<Item>>(a), right = same_bits<WordOf<Item>>(b);
    return same_bits<Item>(static_cast<WordOf<Item>>(op == op_and  ? left & right
                                                     : op == op_or ? left | right
                                                                   : left ^ right));
}

template <class Item> CULI_SHMEM_INLINE Item apply(Operator op, Item a, Item b) {
    switch (op) {
    case op_sum: return static_cast<Item>(a + b);
    case op_product: return static_cast<Item>(a * b);
    case op_min: return b < a ? b : a;
    case op_max: return b > a ? b : a;
    default: return apply_bitwise(op, a, b);
    }
}

/* In the members' order, so that a result is the same from run to run. */
template <class Item> CULI_SHMEM_INLINE Item combine(const Team &team, const Item *own, Operator op) {
    auto total = widen(load_fresh(on_pe(own, team.first)));
#pragma unroll 1
    for (int member = 1; member < team.size; member++)
        total = apply(op, total, widen(load_fresh(on_pe(own, team.first + member))));
    Item result;
    narrow(&result, total);
    return result;
}

/* One thread in the whole team reads and then writes each element, so `dest` may be `source`. */
template <class Item>
CULI_SHMEM_OUTLINE int reduce(const char *call, Group group, nvshmem_team_t id, Item *dest, const Item *source,
                              u64 count, Operator op) {
    Team team = team_of(call, id);
    check_symmetric(call, dest, times(count, sizeof(Item)), sizeof(Item));
    check_symmetric(call, source, times(count, sizeof(Item)), sizeof(Item));
    u64 share = (count + team.size - 1) / team.size, end = min(count, share * (team.rank + 1));
    agree(call, group, team, reducing + static_cast<int>(op), count * sizeof(Item));
#pragma unroll 1
    for (u64 i = share * team.rank + rank_in(group); i < end; i += size_of(group)) {
        Item result = combine(team, source + i, op);
#pragma unroll 1
        for (int member = 0; member < team.size; member++)
            *on_pe(dest + i, team.first + member) = result;
    }
    return meet(call, group, team);
}

/* In place, the result waits in this PE's own part of `source`, which no peer reads, until all have read theirs. */
template <class Item>
CULI_SHMEM_OUTLINE int reduce_scatter(const char *call, Group group, nvshmem_team_t id, Item *dest, const Item *source,
                                      u64 count, Operator op) {
    Team team = team_of(call, id);
    u64 bytes = times(count, sizeof(Item));
    check_symmetric(call, dest, bytes, sizeof(Item));
    check_symmetric(call, source, times(bytes, team.size), sizeof(Item));
    Item *result = dest == source ? dest + team.rank * count : dest;
    agree(call, group, team, scattering + static_cast<int>(op), bytes);
#pragma unroll 1
    for (u64 i = rank_in(group); i < count; i += size_of(group))
        result[i] = combine(team, source + team.rank * count + i, op);
    meet(call, group, team);
    if (result != dest)
        copy<from_peer>(dest, result, bytes, copier_in(group));
    sync(group);
    return 0;
}

} // namespace culi_shmem

/* clang-format off */
#define CULI_SHMEM_MOVES(GROUP, broadcast_name, fcollect_name, alltoall_name, T, size) \
    CULI_SHMEM_CALL(int, broadcast_name, (nvshmem_team_t team, T *dest, const T *source, size_t nelems, int root), \
                    broadcast, culi_shmem::GROUP, team, dest, source, culi_shmem::times(nelems, size), root) \
    CULI_SHMEM_CALL(int, fcollect_name, (nvshmem_team_t team, T *dest, const T *source, size_t nelems), \
                    gather, culi_shmem::GROUP, team, dest, source, culi_shmem::times(nelems, size), false) \
    CULI_SHMEM_CALL(int, alltoall_name, (nvshmem_team_t team, T *dest, const T *source, size_t nelems), \
                    gather, culi_shmem::GROUP, team, dest, source, culi_shmem::times(nelems, size), true)
#define CULI_SHMEM_TYPED_MOVES(name, T, GROUP, start, end) \
    CULI_SHMEM_MOVES(GROUP, start##name##_broadcast##end, start##name##_fcollect##end, start##name##_alltoall##end, \
                     T, sizeof(T))
#define CULI_SHMEM_REDUCTION(name, T, GROUP, start, end, op, OPERATOR) \
    CULI_SHMEM_CALL(int, start##name##op##_reduce##end, \
                    (nvshmem_team_t team, T *dest, const T *source, size_t nreduce), \
                    reduce, culi_shmem::GROUP, team, dest, source, nreduce, culi_shmem::OPERATOR) \
    CULI_SHMEM_CALL(int, start##name##op##_reducescatter##end, \
                    (nvshmem_team_t team, T *dest, const T *source, size_t nreduce), \
                    reduce_scatter, culi_shmem::GROUP, team, dest, source, nreduce, culi_shmem::OPERATOR)
#define CULI_SHMEM_REDUCTIONS(X, ...) \
    CULI_SHMEM_BIT_TYPES(X, __VA_ARGS__, _and, op_and) \
    CULI_SHMEM_BIT_TYPES(X, __VA_ARGS__, _or, op_or) \
    CULI_SHMEM_BIT_TYPES(X, __VA_ARGS__, _xor, op_xor) \
    CULI_SHMEM_ARITHMETIC_TYPES(X, __VA_ARGS__, _min, op_min) \
    CULI_SHMEM_ARITHMETIC_TYPES(X, __VA_ARGS__, _max, op_max) \
    CULI_SHMEM_ARITHMETIC_TYPES(X, __VA_ARGS__, _sum, op_sum) \
    CULI_SHMEM_ARITHMETIC_TYPES(X, __VA_ARGS__, _prod, op_product)
#define CULI_SHMEM_COLLECTIVES(GROUP, start, end, ...) \
    CULI_SHMEM_CALL(int, start##barrier##end, (nvshmem_team_t team), barrier, culi_shmem::GROUP, team) \
    CULI_SHMEM_CALL(int, start##team_sync##end, (nvshmem_team_t team), barrier, culi_shmem::GROUP, team) \
    CULI_SHMEM_CALL(void, start##barrier_all##end, (), barrier, culi_shmem::GROUP, NVSHMEM_TEAM_WORLD) \
    CULI_SHMEM_CALL(void, start##sync_all##end, (), barrier, culi_shmem::GROUP, NVSHMEM_TEAM_WORLD) \
    CULI_SHMEM_MOVES(GROUP, start##broadcastmem##end, start##fcollectmem##end, start##alltoallmem##end, void, 1) \
    CULI_SHMEM_ALL_TYPES(CULI_SHMEM_TYPED_MOVES, GROUP, start, end) \
    CULI_SHMEM_REDUCTIONS(CULI_SHMEM_REDUCTION, GROUP, start, end)

CULI_SHMEM_GROUPS(CULI_SHMEM_COLLECTIVES, )
CULI_SHMEM_CALL(int, nvshmem_sync, (nvshmem_team_t team), barrier, culi_shmem::one_thread, team)
CULI_SHMEM_PLAIN_CALL(int, nvshmem_team_my_pe, (nvshmem_team_t team), team_or_none(team).rank)
CULI_SHMEM_PLAIN_CALL(int, nvshmem_team_n_pes, (nvshmem_team_t team), team_or_none(team).size)
CULI_SHMEM_PLAIN_CALL(int, nvshmem_team_translate_pe, (nvshmem_team_t src_team, int src_pe, nvshmem_team_t dest_team),
                      translate_pe(src_team, src_pe, dest_team))
/* clang-format on */

#endif
