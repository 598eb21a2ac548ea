/* Whether the kernels that can wait fit on their devices together. */
#include "core/module.h"
#include "symm/stack.h"
#include "symm/waiting.h"
#include "symm/world.h"

#include <stdlib.h>
#include <string.h>

/* Far less than any one block's share of a device. */
#define ROUNDING 1e-9

/*
 * A stream of a PE, with the launch on it that needs most of the device. One that can wait needs all its blocks
 * resident. Any other needs room for one, or it could not start and send what the others are waiting for.
 */
typedef struct lane {
    int pe, stream;
    size_t launch; /* its index in the caller's list */
    bool can_wait;
    double blocks;
    uint32_t blocks_per_multiprocessor;
    double share;
} lane;

/* Reading an image is slow, and a long job launches few kernels many times. */
typedef struct verdict {
    const cul_image *image;
    const char *symbol;
    bool can_wait;
} verdict;

typedef struct survey {
    lane *lanes;
    size_t lane_count;
    verdict *verdicts;
    size_t verdict_count;
} survey;

static cul_status launch_can_wait(survey *seen, const cul_launch *launch, bool *can_wait, cul_error *err) {
    verdict fresh = {culi_module_image(culi_launch_module(launch)), culi_launch_kernel(launch)->symbol, false};
    for (size_t i = 0; i < seen->verdict_count; i++)
        if (seen->verdicts[i].image == fresh.image && !strcmp(seen->verdicts[i].symbol, fresh.symbol)) {
            *can_wait = seen->verdicts[i].can_wait;
            return CUL_OK;
        }
    CULI_TRY(culi_kernel_can_wait(fresh.image, fresh.symbol, &fresh.can_wait, err));
    verdict *verdicts = culi_grow(seen->verdicts, seen->verdict_count, sizeof *verdicts);
    if (!verdicts)
        return culi_no_memory(err);
    seen->verdicts = verdicts;
    verdicts[seen->verdict_count++] = fresh;
    *can_wait = fresh.can_wait;
    return CUL_OK;
}

static cul_status add_to_lane(survey *seen, lane candidate, cul_error *err) {
    for (size_t i = 0; i < seen->lane_count; i++)
        if (seen->lanes[i].pe == candidate.pe && seen->lanes[i].stream == candidate.stream) {
            if (candidate.share > seen->lanes[i].share ||
                (candidate.share == seen->lanes[i].share && candidate.can_wait))
                seen->lanes[i] = candidate;
            return CUL_OK;
        }
    lane *lanes = culi_grow(seen->lanes, seen->lane_count, sizeof *lanes);
    if (!lanes)
        return culi_no_memory(err);
    seen->lanes = lanes;
    lanes[seen->lane_count++] = candidate;
    return CUL_OK;
}

static cul_status add_launch(survey *seen, const cul_world *world, const cul_world_launch *entry, size_t index,
                             cul_error *err) {
    CULI_TRY(culi_world_check_pe(world, entry->pe, err));
    if (!entry->launch)
        return culi_fail(err, CUL_RULE_USAGE, "launch %zu of the list is NULL", index);
    culi_launch_reserve_stack(entry->launch);
    bool can_wait;
    CULI_TRY(launch_can_wait(seen, entry->launch, &can_wait, err));
    const cul_launch_info *info = cul_launch_describe(entry->launch);
    double blocks = can_wait ? (double)info->grid[0] * info->grid[1] * info->grid[2] : 1;
    if (!info->grid[0] || !info->blocks_per_multiprocessor)
        return CUL_OK;
    double room =
        (double)info->blocks_per_multiprocessor * cul_context_device(world->pes[entry->pe].context)->multiprocessors;
    return add_to_lane(
        seen, (lane){entry->pe, entry->stream, index, can_wait, blocks, info->blocks_per_multiprocessor, blocks / room},
        err);
}

static cul_status check_device(const survey *seen, const cul_world *world, const cul_context *context,
                               const cul_world_launch *launches, size_t *culprit, cul_error *err) {
    const lane *largest = NULL;
    double total = 0, for_others = 0;
    size_t sharing = 0;
    for (size_t i = 0; i < seen->lane_count; i++) {
        const lane *each = &seen->lanes[i];
        if (!culi_same_device(world->pes[each->pe].context, context))
            continue;
        total += each->share;
        for_others += each->can_wait ? 0 : each->share;
        sharing += each->can_wait;
        if (each->can_wait && (!largest || each->share > largest->share))
            largest = each;
    }
    if (!largest || total <= 1 + ROUNDING)
        return CUL_OK;
    *culprit = largest->launch;
    const cul_device_info *device = cul_context_device(context);
    size_t room = (size_t)largest->blocks_per_multiprocessor * device->multiprocessors;
    culi_error_set(err, CUL_RULE_WORLD_RESIDENCY,
                   "%s can wait, so its %.0f blocks must all be resident at once; device %d holds %zu such blocks (%u "
                   "on each of %u multiprocessors)",
                   culi_launch_kernel(launches[largest->launch].launch)->name, largest->blocks, device->index, room,
                   largest->blocks_per_multiprocessor, device->multiprocessors);
    if (sharing > 1)
        culi_error_append(err, ", and %zu launches that can wait share it", sharing);
    if (for_others > 0)
        culi_error_append(err, ", and other streams need room to start");
    double most = (1 + ROUNDING - for_others) * (double)room / (double)sharing;
    if (most >= 1)
        culi_error_append(err, "; use at most %zu blocks in a launch", (size_t)most);
    else
        culi_error_append(err, "; use smaller blocks or fewer PEs");
    return culi_rule_status(CUL_RULE_WORLD_RESIDENCY);
}

cul_status cul_world_check(const cul_world *world, const cul_world_launch *launches, size_t count, size_t *culprit,
                           cul_error *err) {
    if (!world || (count && !launches))
        return culi_fail(err, CUL_RULE_USAGE, "cul_world_check needs a world and its launches");
    survey seen = {0};
    size_t at = 0;
    cul_status status = CUL_OK;
    for (size_t i = 0; i < count && !status; i++) {
        at = i;
        status = add_launch(&seen, world, &launches[i], i, err);
    }
    for (int i = 0; i < world->info.local_pes && !status; i++)
        status = check_device(&seen, world, world->pes[world->info.first_local_pe + i].context, launches, &at, err);
    if (status && culprit)
        *culprit = at;
    free(seen.lanes);
    free(seen.verdicts);
    return status;
}
