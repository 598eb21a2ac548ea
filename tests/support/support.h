/* What the C tests share. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <culaunch/culaunch.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TEST_SKIPPED = 77 };

/* The error of this thread's latest call, for the two assertions below: assert_ok(cul_x(..., &err)). */
extern _Thread_local cul_error err;

#define assert_ok(call) test_assert_rule((call), CUL_RULE_NONE, __FILE__, __LINE__)
#define assert_rule(call, rule) test_assert_rule((call), rule, __FILE__, __LINE__)
#define assert_contains(text, part) test_assert_contains(text, part, __FILE__, __LINE__)

void test_assert_rule(cul_status status, cul_rule rule, const char *file, int line);
void test_assert_contains(const char *text, const char *part, const char *file, int line);

/* Ends one case as skipped, with the reason where scripts/test's summary looks for it. */
#define skip_because(reason) (print_message("SKIPPED: %s\n", reason), skip())

/* Says why, and ends the program as skipped; or as failed where CULAUNCH_REQUIRE_GPU is set. */
_Noreturn void test_skip_without_gpu(const char *reason);

bool test_is_simulated(void);

/* A context on the device that this test was registered for. With no GPU it does not return. */
cul_context *test_context(void);

/* A path in the source tree, or in a folder of this process's own that goes when it exits. Valid until then. */
const char *test_source_path(const char *relative);
const char *test_scratch_path(const char *relative);

/* Writes a scratch file, and the folders above it, and returns its path. */
const char *test_write_file(const char *relative, const void *data, size_t bytes);
const char *test_write_text(const char *relative, const char *text);

#endif
