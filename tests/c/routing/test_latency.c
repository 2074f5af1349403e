/* The response-time model, and fitting it to a file. */
#include <stdio.h>

#include "fit/latency.h"
#include "support/check.h"
#include "support/random.h"
#include "support/scratch.h"

static void test_the_queueing_model(void **state)
{
    (void)state;
    sw_latency_model model = sw_latency_queueing(0.02);
    assert_near(sw_latency_at(&model, 0), 0.02, 1e-12);
    assert_near(sw_latency_at(&model, 0.75), 0.08, 1e-12);
    assert_near(sw_latency_at(&model, 3), 2, 1e-9);
}

static void test_a_fit_finds_the_model_behind_noisy_data(void **state)
{
    (void)state;
    enum { COUNT = 400 };
    const sw_latency_model real = {.idle_s = 0.03, .queue_s = 0.008, .saturation = 0.85};
    double loads[COUNT], latencies_s[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        loads[i] = random_between(&seed, 0, 0.75);
        latencies_s[i] = sw_latency_at(&real, loads[i]) * random_between(&seed, 0.9, 1.1);
    }
    sw_latency_model fitted;
    assert_int_equal(sw_latency_fit(loads, latencies_s, COUNT, &fitted), SW_OK);
    assert_near(fitted.saturation, real.saturation, 0.02);
    for (int tenths = 0; tenths <= 7; tenths++)
        assert_near(sw_latency_at(&fitted, tenths / 10.0) / sw_latency_at(&real, tenths / 10.0), 1,
                    0.02);
}

static bool fit_text(const char *text, latency_fit *fit, failure *why)
{
    text_file file;
    bool ok = text_file_from_memory("seen.csv", text, strlen(text), &file, why) &&
              latency_fit_file(&file, fit, why);
    text_file_release(&file);
    return ok;
}

static void test_latency_that_falls_with_load_fits_flat(void **state)
{
    (void)state;
    latency_fit fit = {0};
    failure why;
    assert_true(fit_text("load,latency_s\n0.1,0.011\n0.3,0.010\n0.6,0.009\n", &fit, &why));
    assert_near(fit.model.queue_s, 0, 0);
    assert_near(fit.model.idle_s, 0.01, 0.0002);
    assert_near(fit.model.saturation, 1, 0);
}

static void test_summary_rows_are_no_samples(void **state)
{
    (void)state;
    latency_fit fit = {0};
    failure why;
    assert_true(fit_text("run,load,latency_ms\nr1,0,30\nr2,0.2,32.5\nr3,0.5,40\nr4,0.75,60\n"
                         "Average,0.36,40.6\nTotal,1.45,162.5\n",
                         &fit, &why));
    assert_int_equal(fit.rows, 4);
    assert_near(fit.model.idle_s, 0.03, 1e-5);
    assert_near(fit.model.queue_s, 0.01, 1e-5);
}

static void test_bad_files_name_the_cause(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"", "has no header with the columns load"},
        {"load,ms\n0.1,5\n", "needs one of the columns latency_s and latency_ms"},
        {"load,latency_s,latency_ms\n0.1,5,5\n", "needs one of the columns"},
        {"load,latency_ms\n0.1,5\n35,6\n", "seen.csv:3"},
        {"load,latency_ms\n0.1,0\n", "from 0.001 to"},
        {"load,latency_ms\n0.1,5\n0.1,6\n0.5,9\n", "three or more different loads"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        latency_fit fit;
        failure why;
        assert_false(fit_text(rows[i][0], &fit, &why));
        assert_int_equal(why.exit_status, EXIT_BAD_INPUT);
        assert_contains(why.message, rows[i][1]);
    }
}

static void test_a_scenario_takes_what_the_command_prints(void **state)
{
    scratch *dir = *state;
    const char *path =
        scratch_write(dir, "seen.csv", "load,latency_ms\n0,30\n0.2,32.5\n0.5,40\n0.75,60\n");
    command_outcome run = scratch_run(dir, "fit", "--latency", path);
    assert_int_equal(run.exit_status, 0);
    assert_contains(run.out, "latency: {idle: 30ms, queue: 10ms, saturation: 1}");

    char yaml[512];
    snprintf(yaml, sizeof yaml,
             "{start: 2024-01-01T00:00:00Z, duration: 1h, sites: [{name: a, nodes: {box: 1}}],"
             " nodeTypes: {box: {cpu: 1, memory: 1Gi, watts: [1, 2]}},"
             " services: [{name: web, rate: 1, requestCpu: 1ms, %s }]}",
             strstr(run.out, "latency: {"));
    scenario *s = scratch_scenario(dir, yaml, NULL);
    assert_near(sw_latency_at(&s->services.items[0].terms.latency, 0.5), 0.04, 1e-9);
    scenario_free(s);
    assert_contains(scratch_run(dir, "fit", "--latency", path, "--json").out,
                    "\"queue_s\":\t0.01,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_queueing_model),
        cmocka_unit_test(test_a_fit_finds_the_model_behind_noisy_data),
        cmocka_unit_test(test_latency_that_falls_with_load_fits_flat),
        cmocka_unit_test(test_summary_rows_are_no_samples),
        cmocka_unit_test(test_bad_files_name_the_cause),
        scratch_test(test_a_scenario_takes_what_the_command_prints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
