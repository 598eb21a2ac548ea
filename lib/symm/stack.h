/* For kernels that must start while others wait. */
#ifndef CULI_SYMM_STACK_H
#define CULI_SYMM_STACK_H

#include <culaunch/launch.h>

/*
 * Grows the context's stack to what the kernel needs. Left to the launch, that would wait for all running kernels. It
 * waits for them here too, so it is no part of preparing, which must work within a caller's capture. If it fails, the
 * launch still tries for itself.
 */
void culi_launch_reserve_stack(const cul_launch *launch);

#endif
