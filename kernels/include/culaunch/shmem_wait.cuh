/* Waits and tests. No wait outlasts the world's deadline, and one that gives up says what it was waiting for. */
#ifndef CULI_SHMEM_WAIT_CUH
#define CULI_SHMEM_WAIT_CUH

#include <culaunch/shmem_checks.cuh>

namespace culi_shmem {

/* The clock and the stop flag are slow to read, so a thread looks at them once in this many polls. */
constexpr unsigned polls_per_look = 1024;

/* A condition that does not hold yet. */
struct Unmet {
    const char *call;
    const void *address;
    u64 wanted, seen;
    unsigned kind, bytes;
    int comparison;
};

/* Takes one of this PE's places on the board, unless the same address has one already. */
CULI_SHMEM_INLINE culi_shmem_incident *claim_place(const void *address, unsigned places) {
#pragma unroll 1
    for (unsigned place = 0; place < places; place++) {
        u64 holder = atomicCAS(&control()->wait_claims[place], 0ULL, reinterpret_cast<u64>(address));
        if (!holder)
            return &board()->waits[my_pe()][place];
        if (holder == reinterpret_cast<u64>(address))
            break;
    }
    return nullptr;
}

/* A wait that began after the stop is likely its effect, and is recorded only if this PE has no other. */
CULI_SHMEM_OUTLINE void record_wait(Unmet unmet, bool began_before_stop) {
    culi_shmem_incident *incident = claim_place(unmet.address, began_before_stop ? CULI_SHMEM_WAITS : 1);
    if (!incident)
        return;
    incident->wanted = unmet.wanted;
    incident->seen = unmet.seen;
    publish(incident, unmet.kind, unmet.call, unmet.address, unmet.bytes, unmet.comparison);
    /* Linger while the other waiters look, or this stream's next kernel might satisfy them before they are recorded. */
#pragma unroll 1
    for (unsigned polls = 0; polls < 4 * polls_per_look && !acquire(&control()->mistake_claim); polls++) {
    }
}

/*
 * Returns when the wait was first looked at, unless it is time to give up. Every wait calls this and nothing else does,
 * which is how the host tells from an image whether a kernel can wait.
 */
extern "C" CULI_SHMEM_OUTLINE u64 culaunch_wait_longer(Unmet unmet, u64 since) {
    u64 now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    if (!stop_flag()) {
        if (!since)
            return now;
        if (now < since || now - since < culaunch_world().timeout_ns)
            return since;
        stop_flag() = CULI_SHMEM_EXPIRED;
        __threadfence_system();
    }
    record_wait(unmet, since != 0);
    exit_thread();
}

/* Stands in for a count of polls across calls, so that a loop of short waits or of tests looks now and then too. */
CULI_SHMEM_INLINE unsigned random_below(unsigned power_of_two) {
    return static_cast<unsigned>(clock()) * 2654435761U / (0xffffffffU / power_of_two + 1);
}

/* Looks queue up on their way to the host, and would hold up a grid of short waits. So only one in 16 looks early. */
CULI_SHMEM_INLINE unsigned first_poll() {
    unsigned poll = random_below(16 * polls_per_look);
    return poll < polls_per_look ? poll : 0;
}

struct Deadline {
    unsigned polls = first_poll();
    u64 since = 0;

    CULI_SHMEM_INLINE void heed(const Unmet &unmet) {
        if (++polls % polls_per_look == 0)
            since = culaunch_wait_longer(unmet, since);
    }
};

/* A loop that the user wrote has no deadline of its own, but it does end when the world stops. */
CULI_SHMEM_INLINE void heed_stop(const Unmet &unmet) {
    if (random_below(polls_per_look) == 0 && stop_flag()) {
        record_wait(unmet, false);
        exit_thread();
    }
}

template <class Item> CULI_SHMEM_INLINE bool holds(Item seen, int comparison, Item wanted) {
    switch (comparison) {
    case NVSHMEM_CMP_EQ: return seen == wanted;
    case NVSHMEM_CMP_NE: return seen != wanted;
    case NVSHMEM_CMP_GT: return seen > wanted;
    case NVSHMEM_CMP_LE: return seen <= wanted;
    case NVSHMEM_CMP_LT: return seen < wanted;
    default: return seen >= wanted;
    }
}

template <class Item>
CULI_SHMEM_INLINE Unmet unmet_on(const char *call, const Item *ivar, int comparison, Item wanted, Item seen) {
    unsigned kind = static_cast<Item>(-1) < static_cast<Item>(1) ? CULI_SHMEM_SIGNED_WAIT : CULI_SHMEM_UNSIGNED_WAIT;
    return {call, ivar, static_cast<u64>(wanted), static_cast<u64>(seen), kind, sizeof(Item), comparison};
}

template <class Item>
CULI_SHMEM_INLINE void check_condition(const char *call, const Item *ivars, u64 count, int comparison) {
    check_symmetric(call, ivars, times(count, sizeof(Item)), sizeof(Item));
    if (comparison < NVSHMEM_CMP_EQ || comparison > NVSHMEM_CMP_GE)
        refuse(CULI_SHMEM_BAD_COMPARISON, call, ivars, sizeof(Item), comparison);
}

CULI_SHMEM_OUTLINE void check_poison(const char *call, const void *ivar, u64 seen) {
    unsigned buffer = find_buffer(reinterpret_cast<u64>(ivar));
    if (culaunch_world().poisoned[buffer / 32] >> buffer % 32 & 1)
        refuse(CULI_SHMEM_POISON, call, ivar, seen, 0);
}

/* Whether the bytes are 0xa5, or were until a count was added to them. */
template <class Item> CULI_SHMEM_INLINE bool looks_like_poison(Item value) {
    constexpr u64 most_added = sizeof(Item) == 8 ? 0xffffffff : sizeof(Item) == 4 ? 0xff : 0;
    return static_cast<WordOf<Item>>(same_bits<WordOf<Item>>(value) - 0xa5a5a5a5a5a5a5a5ULL) <= most_added;
}

/* Every wait and test reads its element here. Poison must not pass for what another PE has sent. */
template <class Item>
CULI_SHMEM_INLINE bool observe(const char *call, const Item *ivar, int comparison, Item wanted, Item &seen,
                               bool system = culaunch_world().system_scope) {
    note(CULI_SHMEM_WAIT, ivar, comparison, static_cast<u64>(wanted), static_cast<Item>(-1) < static_cast<Item>(1));
    seen = acquire(ivar, system);
    if (!holds(seen, comparison, wanted))
        return false;
    if (__builtin_expect(looks_like_poison(seen), 0) && !looks_like_poison(wanted))
        check_poison(call, ivar, same_bits<WordOf<Item>>(seen));
    return true;
}

template <class Item>
CULI_SHMEM_INLINE Item spin_in_scope(bool system, const char *call, const Item *ivar, int comparison, Item wanted) {
    Item seen;
    for (Deadline deadline; !observe(call, ivar, comparison, wanted, seen, system);)
        deadline.heed(unmet_on(call, ivar, comparison, wanted, seen));
    return seen;
}

/* The arguments are not checked. A loop for each scope keeps the choice out of the loop. */
template <class Item> CULI_SHMEM_INLINE Item spin(const char *call, const Item *ivar, int comparison, Item wanted) {
    return culaunch_world().system_scope ? spin_in_scope(true, call, ivar, comparison, wanted)
                                         : spin_in_scope(false, call, ivar, comparison, wanted);
}

template <class Item>
CULI_SHMEM_INLINE Item wait_until(const char *call, const Item *ivar, int comparison, Item wanted) {
    check_condition(call, ivar, 1, comparison);
    return static_cast<Item>(note_if_used(ivar, static_cast<u64>(spin(call, ivar, comparison, wanted))));
}

template <class Item> CULI_SHMEM_INLINE bool test(const char *call, const Item *ivar, int comparison, Item wanted) {
    check_condition(call, ivar, 1, comparison);
    Item seen;
    if (observe(call, ivar, comparison, wanted, seen))
        return true;
    heed_stop(unmet_on(call, ivar, comparison, wanted, seen));
    return false;
}

CULI_SHMEM_INLINE uint64_t signal_fetch(const char *call, const uint64_t *own) {
    check_symmetric(call, own, sizeof *own, sizeof *own);
    uint64_t seen;
    observe<uint64_t>(call, own, NVSHMEM_CMP_GE, 0, seen);
    heed_stop({call, own, 0, seen, CULI_SHMEM_POLL, sizeof *own, 0});
    return note_if_used(own, seen);
}

/* Conditions on the elements that `status` does not mask. */
template <class Item> struct Conditions {
    const Item *ivars;
    size_t count;
    const int *status;
    int comparison;
    Item value;
    const Item *values; /* one for each element, in place of `value` */

    CULI_SHMEM_INLINE bool includes(size_t i) const {
        return !status || !status[i];
    }
    CULI_SHMEM_INLINE Item wanted(size_t i) const {
        return values ? values[i] : value;
    }
};

template <class Item>
CULI_SHMEM_INLINE Conditions<Item> conditions(const Item *ivars, size_t count, const int *status, int comparison,
                                              Item value) {
    return {ivars, count, status, comparison, value, nullptr};
}

template <class Item>
CULI_SHMEM_INLINE Conditions<Item> conditions(const Item *ivars, size_t count, const int *status, int comparison,
                                              const Item *values) {
    return {ivars, count, status, comparison, 0, values};
}

/* Reads one element, and notes it if it is the first whose condition fails. */
template <class Item>
CULI_SHMEM_INLINE bool meets(const char *call, const Conditions<Item> &set, size_t i, Unmet &first) {
    Item seen;
    bool met = observe(call, set.ivars + i, set.comparison, set.wanted(i), seen);
    if (!met && !first.address)
        first = unmet_on(call, set.ivars + i, set.comparison, set.wanted(i), seen);
    return met;
}

/* Runs `scan` once, or until it has no Unmet to give. A set that is empty has none. */
template <bool waits, class Item, class Scan>
CULI_SHMEM_INLINE size_t poll(const char *call, const Conditions<Item> &set, Scan scan) {
    check_condition(call, set.ivars, set.count, set.comparison);
    for (Deadline deadline;;) {
        Unmet unmet = {};
        size_t result = scan(unmet);
        if (!unmet.address)
            return result;
        if (!waits) {
            heed_stop(unmet);
            return result;
        }
        deadline.heed(unmet);
    }
}

template <class Item> CULI_SHMEM_OUTLINE void wait_until_all(const char *call, Conditions<Item> set) {
    check_condition(call, set.ivars, set.count, set.comparison);
#pragma unroll 1
    for (size_t i = 0; i < set.count; i++)
        if (set.includes(i))
            spin(call, set.ivars + i, set.comparison, set.wanted(i));
}

template <class Item> CULI_SHMEM_OUTLINE size_t test_all(const char *call, Conditions<Item> set) {
    return poll<false>(call, set, [&](Unmet &unmet) -> size_t {
#pragma unroll 1
        for (size_t i = 0; i < set.count; i++)
            if (set.includes(i) && !meets(call, set, i, unmet))
                return 0;
        return 1;
    });
}

/* Each call starts one further on, so that no element is passed over for ever. */
template <bool waits, class Item> CULI_SHMEM_OUTLINE size_t find_any(const char *call, Conditions<Item> set) {
    size_t start = set.count ? atomicAdd(&control()->turn, 1U) % set.count : 0;
    return poll<waits>(call, set, [&](Unmet &unmet) -> size_t {
#pragma unroll 1
        for (size_t left = set.count, i = start; left; left--, i = i + 1 < set.count ? i + 1 : 0)
            if (set.includes(i) && meets(call, set, i, unmet)) {
                unmet.address = nullptr;
                return i;
            }
        return ~static_cast<size_t>(0);
    });
}

template <bool waits, class Item>
CULI_SHMEM_OUTLINE size_t find_some(const char *call, Conditions<Item> set, size_t *indices) {
    return poll<waits>(call, set, [&](Unmet &unmet) {
        size_t found = 0;
#pragma unroll 1
        for (size_t i = 0; i < set.count; i++)
            if (set.includes(i) && meets(call, set, i, unmet))
                indices[found++] = i;
        if (found)
            unmet.address = nullptr;
        return found;
    });
}

} // namespace culi_shmem

/* clang-format off */
#define CULI_SHMEM_ON_SET(Result, name, function, T, Value) \
    CULI_SHMEM_CALL(Result, name, (T *ivars, size_t nelems, const int *status, int cmp, Value cmp_value), \
                    function, culi_shmem::conditions(ivars, nelems, status, cmp, cmp_value))
#define CULI_SHMEM_ON_SOME(name, function, T, Value) \
    CULI_SHMEM_CALL(size_t, name, \
                    (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, Value cmp_value), \
                    function, culi_shmem::conditions(ivars, nelems, status, cmp, cmp_value), indices)
#define CULI_SHMEM_SETS(start, end, T, Value) \
    CULI_SHMEM_ON_SET(void, start##_wait_until_all##end, wait_until_all, T, Value) \
    CULI_SHMEM_ON_SET(size_t, start##_wait_until_any##end, find_any<true>, T, Value) \
    CULI_SHMEM_ON_SOME(start##_wait_until_some##end, find_some<true>, T, Value) \
    CULI_SHMEM_ON_SET(int, start##_test_all##end, test_all, T, Value) \
    CULI_SHMEM_ON_SET(size_t, start##_test_any##end, find_any<false>, T, Value) \
    CULI_SHMEM_ON_SOME(start##_test_some##end, find_some<false>, T, Value)
#define CULI_SHMEM_WAITS_AND_TESTS(name, T, ...) \
    CULI_SHMEM_CALL(void, nvshmem_##name##_wait_until, (T *ivar, int cmp, T cmp_value), \
                    wait_until, ivar, cmp, cmp_value) \
    CULI_SHMEM_CALL(int, nvshmem_##name##_test, (T *ivar, int cmp, T cmp_value), test, ivar, cmp, cmp_value) \
    CULI_SHMEM_SETS(nvshmem_##name, , T, T) \
    CULI_SHMEM_SETS(nvshmem_##name, _vector, T, const T *)

CULI_SHMEM_WAIT_TYPES(CULI_SHMEM_WAITS_AND_TESTS, )
CULI_SHMEM_CALL(uint64_t, nvshmem_signal_wait_until, (uint64_t *sig_addr, int cmp, uint64_t cmp_value),
                wait_until, sig_addr, cmp, cmp_value)
CULI_SHMEM_CALL(uint64_t, nvshmem_signal_fetch, (const uint64_t *sig_addr), signal_fetch, sig_addr)
/* clang-format on */

#endif
