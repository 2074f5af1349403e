/* Small scenarios whose right result follows from their input. Release 0.1.0 got each wrong. */
#include <stdlib.h>

#include "format/json.h"
#include "support/check.h"
#include "support/scratch.h"

#define MADE_UP "tests/cases/planning/"
#define REAL SHARED "cases/planning/"

typedef struct {
    const char *folder;
    const char *figure; /* Of marginal, in summary.json. */
    double least, most;
} planning_case;

static const planning_case cases[] = {
    /* Eight 2 h jobs of 400 W, and 900 W of sun for 8 h. Two at a time import nothing. */
    {MADE_UP "herd", "import_wh", 0, 100},
    /* Two 400 W jobs at a time fit under the limit of 1 kW. */
    {MADE_UP "import-limit", "unmet_wh", 0, 0},
    /* The four GPU nodes suffice. Forty idle nodes without GPUs must not change that. */
    {MADE_UP "idle-pool", "deadlines_missed", 0, 0},
    /* 1 kWh in the hour from 3,600 s, at 70 a MWh. The hour from 10,800 s averages 90. */
    {MADE_UP "plan-quarter", "pods_money", 0.07 * 0.998, 0.07 * 1.002},
    /* Booking each job in turn where its whole draw imports least gives 4,815 Wh. */
    {REAL "rooftop", "import_wh", 0, 5800},
    /* Knowing the renewable share must not make holding worse: 0.1.0 emits 18,392 g without it. */
    {REAL "share-forecast", "carbon_g", 0, 18447},
};

static void test_case(void **state)
{
    const planning_case *row = *state;
    if (strstr(row->folder, REAL))
        skip_without_shared();
    scratch *dir = scratch_new();
    char *path = must_format("%s/scenario.yaml", row->folder);
    command_outcome run =
        scratch_run(dir, "simulate", path, "--policy", "marginal", "--out", scratch_path(dir, "."));
    if (run.exit_status != 0)
        fail_msg("%s", run.err);
    cJSON *summary = cJSON_Parse(scratch_read(dir, "summary.json"));
    const cJSON *figures = json_at(json_at(summary, "policies"), "marginal");
    double found = json_number_at(figures, row->figure);
    double missed = json_number_at(figures, "deadlines_missed");
    double unstarted = json_number_at(figures, "pods") - json_number_at(figures, "pods_started");
    cJSON_Delete(summary);
    free(path);
    scratch_free(dir);

    print_message("%s is %g\n", row->figure, found);
    if (!(found >= row->least && found <= row->most))
        fail_msg("%s should be from %g to %g", row->figure, row->least, row->most);
    assert_near(missed, 0, 0);
    assert_near(unstarted, 0, 0);
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[i] =
            (struct CMUnitTest){cases[i].folder, test_case, .initial_state = (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
