/* A temporary directory for a test's files, and ways to load and run what is in it. Each function
 * fails the test rather than return an error. Returned text lasts until scratch_free. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include <stdbool.h>
#include <string.h>

#include "scenario/scenario.h"

typedef struct scratch scratch;

scratch *scratch_new(void);
void scratch_free(scratch *dir); /* Removes the directory and all in it. Accepts NULL. */

/* For cmocka: a scratch in *state. */
int scratch_setup(void **state);
int scratch_teardown(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)

const char *scratch_path(scratch *dir, const char *name);
bool scratch_has(scratch *dir, const char *name);
/* Returns the file's path. A name that ends in .gz gives a gzipped file. */
const char *scratch_write(scratch *dir, const char *name, const char *text);
const char *scratch_read(scratch *dir, const char *name);

/* Writes scenario.yaml and, unless trace_csv is NULL, trace.csv, which the YAML may name as
 * `workload: {file: trace.csv}`. The caller owns the scenario. */
scenario *scratch_scenario(scratch *dir, const char *yaml, const char *trace_csv);

typedef struct {
    int exit_status; /* 128 plus the signal's number, if one ended it. */
    const char *out, *err;
} command_outcome;

/* Runs $SUNWARD to its end, in the repository's root. The list ends with NULL. */
command_outcome scratch_run_list(scratch *dir, const char *const *arguments);
#define scratch_run(dir, ...) scratch_run_list(dir, (const char *const[]){__VA_ARGS__, NULL})

#define assert_contains(text, part)                         \
    do {                                                    \
        const char *text_ = (text), *part_ = (part);        \
        if (!strstr(text_, part_))                          \
            fail_msg("\"%s\" is not in: %s", part_, text_); \
    } while (0)

#endif
