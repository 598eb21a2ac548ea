/* The back end whose PEs all live in this process, and whose kernels use the project's own <nvshmem.h>. */
#ifndef CULI_SYMM_BUILTIN_H
#define CULI_SYMM_BUILTIN_H

#include "symm/world.h"

/* A module's copy of culi_shmem_state. */
typedef struct culi_module_state {
    int pe;
    void *address;
} culi_module_state;

typedef struct culi_builtin {
    bool system_scope;
    culi_module_state *states;
    size_t state_count;
} culi_builtin;

/* Makes the zeroed heaps, and lets the PEs reach each other's. Close the world after a failure too. */
cul_status culi_builtin_open(cul_world *world, cul_error *err);
void culi_builtin_close(cul_world *world);

/* Initialises a module that uses the device API, and leaves any other alone. */
cul_status culi_builtin_attach(cul_world *world, int pe, cul_module *module, cul_error *err);

/* Brings every module's table of buffers up to date. */
cul_status culi_builtin_publish_buffers(const cul_world *world, cul_error *err);

#endif
