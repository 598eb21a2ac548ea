/* What the layers above need of an image beyond the public header. */
#ifndef CULI_CORE_IMAGE_H
#define CULI_CORE_IMAGE_H

#include <culaunch/image.h>

/* A module that defines this variable, a static one inside culaunch_world(), uses NVSHMEM's device API. */
#define CULI_WORLD_SYMBOL "_ZZ14culaunch_worldvE5state"
#define CULI_NVSHMEM_SYMBOL "nvshmemi_device_state_d" /* likewise, with NVIDIA's headers */

cul_status culi_image_find_symbol(const cul_image *image, const char *name, const cul_symbol_info **symbol,
                                  cul_error *err);

/* Adds an owner, who calls cul_image_destroy in turn. */
cul_image *culi_image_retain(const cul_image *image);

/* By content; 0 for anything else, such as source. */
cul_image_format culi_image_format(const void *data, size_t bytes);

/* Whether `device` can run the image, as far as can be told with no driver. */
struct cul_device_info;
cul_status culi_image_fits(const cul_image *image, const struct cul_device_info *device, cul_error *err);

/* As in C++, with parameters; release with free(). NULL if `symbol` is not mangled, or cannot be read. */
char *culi_demangle(const char *symbol);

#endif
