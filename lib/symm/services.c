/*
 * The driver holds a context's first kernel that can print or assert, and all that is launched after it, until every
 * earlier kernel has ended, which one that waits never does. So a kernel that does nothing goes first.
 */
#include "symm/world.h"

#include <culaunch/stream.h>

#include <string.h>

static const char FIRST_USER[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);\n"
    ".extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line, .param .b64 function,\n"
    "                           .param .b64 width);\n"
    ".visible .entry first_user(.param .u64 nothing) {\n"
    "  .reg .pred done; .reg .b64 zero; .reg .b32 line;\n"
    "  ld.param.u64 zero, [nothing]; setp.eq.u64 done, zero, 0; @done ret;\n"
    "  cvt.u32.u64 line, zero;\n"
    "  { .param .b64 a; .param .b64 b; .param .b32 c;\n"
    "    st.param.b64 [a], zero; st.param.b64 [b], zero; call.uni (c), vprintf, (a, b); }\n"
    "  { .param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e;\n"
    "    st.param.b64 [a], zero; st.param.b64 [b], zero; st.param.b32 [c], line; st.param.b64 [d], zero;\n"
    "    st.param.b64 [e], zero; call.uni __assertfail, (a, b, c, d, e); }\n"
    "  ret;\n"
    "}\n";

static bool mentions(const cul_image *image, const char *name) {
    const cul_image_info *info = cul_image_describe(image);
    return memmem(info->data, info->bytes, name, strlen(name)) != NULL;
}

/* The module stays loaded, in case the driver would give up with it what it set up. */
static cul_status run_first_user(culi_world_pe *pe, cul_error *err) {
    cul_image *image;
    CULI_TRY(cul_image_open(CUL_DESC(cul_image_desc, .data = FIRST_USER), &image, err));
    cul_status status = cul_module_load(pe->context, image, &pe->first_user, NULL);
    cul_image_destroy(image);
    /* A driver that cannot compile PTX still runs every job in which the first such kernel follows no wait. */
    if (status)
        return CUL_OK;
    const cul_arg nothing = CUL_U64(0);
    CULI_TRY(cul_launch_once(
        pe->first_user,
        CUL_DESC(cul_launch_desc, .kernel = "first_user", .args = &nothing, .arg_count = 1, .grid.x = 1, .block.x = 1),
        pe->stream, err));
    return cul_stream_sync(pe->context, pe->stream, err);
}

cul_status culi_world_start_services(cul_world *world, int pe, const cul_image *image, cul_error *err) {
    for (const culi_world_pe *each = world->pes; each < world->pes + world->info.pes; each++)
        if (each->first_user && each->context == world->pes[pe].context)
            return CUL_OK;
    bool is_needed = mentions(image, "vprintf") || mentions(image, "__assertfail");
    return is_needed ? run_first_user(&world->pes[pe], err) : CUL_OK;
}
