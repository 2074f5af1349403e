/* `sunward fit` on files. No public data has temperatures, so most of these are generated. */
#include <stdio.h>
#include <stdlib.h>

#include "fit/methods.h"
#include "support/check.h"
#include "support/random.h"
#include "support/scratch.h"
#include "text/json.h"

#define NOISE_W 5.0 /* Even on either side, so its RMS is 2.89 W. */

/* A steep rise from 10 to 30% of the CPU, and fans that start at 24 degrees. */
static double true_w(double cpu, double inlet_c)
{
    double warm_c = fmax(inlet_c - 24, 0);
    return 90 + 110 / (1 + exp(18 * (0.2 - cpu))) + 90 * cpu + 0.9 * warm_c * warm_c * (0.3 + cpu);
}

static const char *write_measurements(scratch *dir, size_t count, double cpu_max, bool with_parts)
{
    const char *path = scratch_path(dir, "measured.csv");
    FILE *file = must_have(fopen(path, "w"));
    fprintf(file, "cpu,inlet_c,watts%s\n",
            with_parts ? ",memory_gib,gpu,disk_mb_per_s,network_mb_per_s" : "");
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        double cpu = random_between(&seed, 0, cpu_max), inlet_c = random_between(&seed, 18, 32);
        double watts = true_w(cpu, inlet_c) + random_between(&seed, -NOISE_W, NOISE_W);
        double gib = random_between(&seed, 0, 200), gpu = random_between(&seed, 0, 2);
        double disk = random_between(&seed, 0, 900), network = random_between(&seed, 0, 900);
        if (with_parts)
            fprintf(file, "%f,%f,%f,%f,%f,%f,%f\n", cpu, inlet_c,
                    watts + 0.2 * gib + 220 * gpu + 0.02 * disk - 0.002 * network, gib, gpu, disk,
                    network);
        else
            fprintf(file, "%f,%f,%f\n", cpu, inlet_c, watts);
    }
    fclose(file);
    return path;
}

static cJSON *errors_of(command_outcome run)
{
    if (run.exit_status != 0)
        fail_msg("%s", run.err);
    return must_have(cJSON_Parse(run.out));
}

static double held_out(const cJSON *errors, const char *method, const char *figure)
{
    const cJSON *of = method ? json_at(json_at(errors, "methods"), method) : errors;
    return json_number_at(json_at(of, "held_out"), figure);
}

/* As a scenario reads it. */
static scenario_node_type fitted_type(scratch *dir, const char *keys)
{
    char *yaml = must_format("start: 2024-06-01T00:00:00Z\nduration: 1h\n"
                             "nodeTypes: {server: {file: type.yaml, %s}}\n"
                             "sites: [{name: a, nodes: {server: 1}, grid: {carbon: 1}}]\n",
                             keys);
    scenario *s = scratch_scenario(dir, yaml, NULL);
    scenario_node_type type = s->node_types[0];
    scenario_free(s);
    free(yaml);
    return type;
}

static void test_a_scenario_gets_the_surface_that_made_the_samples(void **state)
{
    const char *data = write_measurements(*state, 1500, 1, true);
    const char *out = scratch_path(*state, "type.yaml");
    cJSON *errors = errors_of(scratch_run(*state, "fit", data, "--json", "--out", out, "--cpu",
                                          "64", "--memory", "256Gi"));
    assert_near(held_out(errors, NULL, "samples"), 300, 0);
    assert_near(held_out(errors, "spline", "rms_w"), 3.1, 0.4);
    assert_near(held_out(errors, "network", "rms_w"), 3.1, 0.4);
    assert_true(held_out(errors, "line", "rms_w") > 15);
    assert_true(held_out(errors, NULL, "rms_w") < 3.5);
    cJSON_Delete(errors);

    scenario_node_type type = fitted_type(*state, "gpu: 2");
    assert_near(type.cpu, 64, 0);
    assert_near(type.memory_gib, 256, 0);
    assert_near(type.model.memory_w_per_gib, 0.2, 0.01);
    assert_near(type.model.gpu_full_w - type.model.gpu_idle_w, 220, 1);
    assert_near(type.model.disk_j_per_mb, 0.02, 0.002);
    assert_near(type.model.network_j_per_mb, 0, 0); /* Never below. */
    assert_in_range(type.model.curve.count, 2, SW_CURVE_POINTS_FAST);
    for (int inlet_c = 19; inlet_c <= 31; inlet_c += 3) {
        sw_curve curve = sw_model_curve(&type.model, type.gpu, inlet_c);
        for (int tenth = 1; tenth <= 9; tenth++)
            assert_near(sw_curve_watts(&curve, tenth / 10.0), true_w(tenth / 10.0, inlet_c), 5);
    }
}

static void test_the_same_samples_give_the_same_bytes(void **state)
{
    const char *data = write_measurements(*state, 100, 1, false);
    command_outcome first = scratch_run(*state, "fit", data, "--method", "network");
    assert_contains(first.out, "A network through 100 samples");
    assert_string_equal(scratch_run(*state, "fit", data, "--method", "network").out, first.out);
}

static void test_loads_that_were_not_measured_are_not_free(void **state)
{
    command_outcome run =
        scratch_run(*state, "fit", write_measurements(*state, 100, 0.4, false), "--method",
                    "network", "--out", scratch_path(*state, "type.yaml"));
    assert_contains(run.err, "from 0% to 40% CPU use");
    assert_contains(run.out, "cpu: CORES, memory: SIZE}");
    sw_curve curve = fitted_type(*state, "cpu: 8, memory: 8Gi").model.curve;
    assert_true(sw_curve_watts(&curve, 1) - sw_curve_watts(&curve, 0.5) > 100);
}

static void test_a_curve_never_falls(void **state)
{
    (void)state;
    static const double watts[] = {100, 150, 140, 130, 160, 170, 180, 190, 200, 220, 210};
    static const double rising[] = {100, 140, 140, 140, 160, 170, 180, 190, 200, 215, 215};
    sample rows[COUNT_OF(watts)];
    for (size_t i = 0; i < COUNT_OF(watts); i++)
        rows[i] = (sample){{[MEASURE_WATTS] = watts[i], [MEASURE_CPU] = (double)i / 10}};
    sw_node_model model = method_train(METHOD_SPLINE, 1e-6, rows, COUNT_OF(rows));
    for (size_t i = 0; i < COUNT_OF(rising); i++)
        assert_near(model.curve.watts[i], rising[i], 0.01);
}

#define LINE_ROWS "0,100\n.1,110\n.2,120\n.3,130\n.4,140\n.5,150\n.6,160\n.7,170\n.8,180\n1,200\n"
#define LINE_CURVE "watts: [100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200]"

/* The row at 30% is held out. Were it trained or chosen on, its error would be less than 50 W. */
static void test_held_out_rows_play_no_part_in_the_choice(void **state)
{
    const char *data = scratch_write(*state, "spike.csv",
                                     "cpu,watts\n0,100\n.1,110\n.2,120\n.3,180\n.4,140\n.5,150\n"
                                     ".6,160\n.7,170\n.8,180\n1,200\n");
    cJSON *errors = errors_of(scratch_run(*state, "fit", data, "--json"));
    assert_string_equal(json_text_at(json_at(json_at(errors, "types"), "fitted"), "method"),
                        "line");
    assert_near(held_out(errors, "spline", "mean_w"), 50.0 / 2, 1e-6);
    cJSON_Delete(errors);
}

static void test_tables_as_people_write_them(void **state)
{
    static const struct {
        const char *csv, *flag, *note;
    } rows[] = {
        {"cpu,watts\n" LINE_ROWS, "--name=a", ""},
        {"cpu,watts\n" LINE_ROWS "0.5,\nNaN,150\n0.5,0\n", "--name=a", "most often of watts: 3"},
        {"cpu,draw\n" LINE_ROWS, "--column=watts=draw", ""},
        {"cpu,kVA\n" LINE_ROWS, "--column=watts=kVA", "is read as watts: kVA"},
        {"cpu,watts\n" LINE_ROWS "55,150\n.5,-1\n.5,65535\n0,1\n.2,unavailable\n", "--name=a",
         "a like load: 4"},
        {"cpu,watts\n" LINE_ROWS "Total,1460\nAverage,146\n", "--name=a", ""},
        {"cpu,Power (kW)\n0%,.1\n10%,.11\n20%,.12\n30%,130 W\n40%,.14\n50%,.15\n70%,.17\n100%,.2\n",
         "--name=a", ""},
        {"cpu,watts,gpu\n0,100,0\n.1,110,1e-30\n.2,120,0\n.3,130,0\n.4,140,0\n.5,150,0\n.6,160,0\n"
         "1,200,0\n",
         "--name=a", "the gpu of a hardly varies"},
        {"Rack 4\nCPU (%);Power (W);Fan\n0;100,0;1\n10;110;1\n20;120;1\n30;130;1\n40;140;1\n"
         "50;150;1\n70;170;1\n100;200;1\n",
         "--name=a", "ignored, unless --column names them: Fan\n"},
        {"name,w0,w10,w20,w30,w40,w50,w60,w70,w80,w90,w100\n"
         "A,100,110,120,130,140,150,160,170,180,190,200\n"
         "Total,100,110,120,130,140,150,160,170,180,190,200\n",
         "--name=a", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome run =
            scratch_run(*state, "fit", scratch_write(*state, "a.csv", rows[i].csv), rows[i].flag);
        assert_contains(run.err, rows[i].note);
        assert_contains(run.out, LINE_CURVE);
    }
}

static void test_refusals(void **state)
{
    static const struct {
        const char *csv, *flag, *message;
    } rows[] = {
        {"cpu,draw\n" LINE_ROWS, NULL, "--column watts=NAME"},
        {"busy,watts\n" LINE_ROWS, NULL, "--column cpu=NAME"},
        {"cpu,watts\n" LINE_ROWS "55,150\n60,160\n70,170\n", NULL,
         "a.csv:12: cpu must be a share from 0 to 1"},
        {"cpu,kWh\n" LINE_ROWS, "--column=watts=kWh",
         "a.csv:2: kWh is \"100\", in a unit that does not suit watts"},
        {"cpu,watts,inlet_c\n0,100,75\n", NULL, "degrees Celsius"},
        {"cpu,watts,gpu\n0,100,\n1,200,\n", NULL, "there are 0; others lack a value for gpu"},
        {"cpu,watts\n0,1\n0,1\n0,1\n0,1\n0,1\n0,1\n0,1\n.05,1\n", NULL, "between 0.0% and 5.0%"},
        {"cpu,watts\n", NULL, "no rows"},
        {"cpu,watts,type\n0,1,a\n0,1,b\n", "--cpu=4", "choose one with --match"},
        {"cpu,watts,type\n0,1,a\n", "--match=b", "has \"b\" in its name"},
        {"cpu,watts\n" LINE_ROWS, "--column=wats=x", "the nearest known one is \"watts\""},
        {"cpu,watts\n" LINE_ROWS, "--memory=64", "--memory must be a size with its unit"},
        {"cpu,watts\n" LINE_ROWS, "--method=forest", "line, spline or network"},
        {"cpu,watts\n" LINE_ROWS, "--step=1m", "go with --prometheus"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome run =
            scratch_run(*state, "fit", scratch_write(*state, "a.csv", rows[i].csv), rows[i].flag);
        assert_contains(run.err, rows[i].message);
        assert_int_equal(run.exit_status, EXIT_BAD_INPUT);
    }
}

static void test_only_its_own_file_is_replaced(void **state)
{
    const char *data = scratch_write(*state, "a.csv", "cpu,watts\n" LINE_ROWS);
    const char *out = scratch_path(*state, "type.yaml");
    assert_int_equal(scratch_run(*state, "fit", data, "--out", out).exit_status, 0);
    assert_int_equal(scratch_run(*state, "fit", data, "--out", out, "--name=new").exit_status, 0);
    assert_contains(scratch_read(*state, "type.yaml"), "\"new\":");
    assert_contains(scratch_run(*state, "fit", data, "--out", data).err, "will not replace it");
    assert_string_equal(scratch_read(*state, "a.csv"), "cpu,watts\n" LINE_ROWS);
}

static void test_published_servers(void **state)
{
    skip_without_shared();
    const char *data = SHARED "data/energy/server-power.csv";
    cJSON *errors = errors_of(scratch_run(*state, "fit", data, "--json", "--match", "Dell", "--out",
                                          scratch_path(*state, "dell.yaml")));
    assert_true(cJSON_GetArraySize(json_at(errors, "types")) > 20);
    assert_true(held_out(errors, NULL, "mean_share") < 0.02);
    assert_true(held_out(errors, NULL, "rms_w") < 0.75 * held_out(errors, "line", "rms_w"));
    cJSON_Delete(errors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_scenario_gets_the_surface_that_made_the_samples),
        scratch_test(test_the_same_samples_give_the_same_bytes),
        scratch_test(test_loads_that_were_not_measured_are_not_free),
        cmocka_unit_test(test_a_curve_never_falls),
        scratch_test(test_held_out_rows_play_no_part_in_the_choice),
        scratch_test(test_tables_as_people_write_them),
        scratch_test(test_refusals),
        scratch_test(test_only_its_own_file_is_replaced),
        scratch_test(test_published_servers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
