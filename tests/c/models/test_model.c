/* Node models, as a scenario states them and as libscore works them out. */
#include "input/loading.h"
#include "text/document.h"

#define ONE_SITE THREE_HOURS "sites: [{name: a, nodes: {t: 1}, grid: {carbon: 1}}]\n"
#define PLAIN "cpu: 8, memory: 32Gi, watts: [100, 200]"

static void test_every_key_reaches_the_model(void **state)
{
    scenario *s = scratch_scenario(
        *state,
        ONE_SITE "nodeTypes: {t: {" PLAIN ", gpu: 2, coreSpeed: 2,\n"
                 "  wattsByInletC: {20: [90, 180], 30: [110, 240]}, sleep: {wake: 30s},\n"
                 "  components: {memoryWPerGiB: 0.5, diskJPerMB: 0.02, networkJPerMB: 0.01,\n"
                 "               gpuIdleW: 25, gpuFullW: 225}}}\n",
        NULL);
    const scenario_node_type *type = &s->node_types[0];
    static const struct {
        double inlet_c, idle_w, full_w; /* With two idle GPUs. */
    } rows[] = {{NAN, 150, 250}, {5, 140, 230}, {20, 140, 230}, {22.5, 145, 245}, {45, 160, 290}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        sw_curve curve = sw_model_curve(&type->model, type->gpu, rows[i].inlet_c);
        assert_near(curve.watts[0], rows[i].idle_w, 1e-9);
        assert_near(curve.watts[1], rows[i].full_w, 1e-9);
    }

    sw_activity used = {.cpu = 3,
                        .measured_cpu = 1,
                        .memory_gib = 4,
                        .gpu = 0.5,
                        .disk_mb_per_s = 150,
                        .network_mb_per_s = 500};
    assert_near(sw_model_used_cpu(&type->model, &used), 3 / 2.0 + 1, 1e-9);
    assert_near(sw_model_extra_w(&type->model, &used), 2 + 100 + 3 + 5, 1e-9);

    sw_sleep sleep = sw_model_sleep(&type->model, false);
    assert_true(type->model.sleeps);
    assert_near(sleep.watts, 10, 0);
    assert_near(sleep.wake_s, 30, 0);
    assert_near(sw_model_sleep(&type->model, true).watts, 0, 0);
    scenario_free(s);
}

static void test_a_gpu_of_unstated_draw_is_assumed_and_said_to_be(void **state)
{
    scenario *s = scratch_scenario(*state, ONE_SITE "nodeTypes: {t: {" PLAIN ", gpu: 1}}\n", NULL);
    assert_near(s->node_types[0].model.gpu_full_w, 250, 0);
    assert_false(s->node_types[0].model.sleeps);
    assert_contains(s->notices[0], "30 W idle and 250 W");
    scenario_free(s);
}

static void test_a_file_gives_the_keys_that_a_type_lacks(void **state)
{
    scratch_write(*state, "types.yaml",
                  "version: 1\nnodeTypes: {u: {cpu: 1}, t: {" PLAIN ", coreSpeed: 3}}\n");
    scenario *s =
        scratch_scenario(*state, ONE_SITE "nodeTypes: {t: {file: types.yaml, cpu: 4}}\n", NULL);
    assert_near(s->node_types[0].cpu, 4, 0);
    assert_near(s->node_types[0].model.core_speed, 3, 0);
    assert_null(setting_at(s->node_types[0].written, "file"));
    assert_string_equal(s->inputs[1].path, "types.yaml");
    scenario_free(s);
}

static void test_nodes_may_be_listed(void **state)
{
    const char *path = scratch_write(*state, "s.yaml", ONE_SITE "nodeTypes: {t: {" PLAIN "}}\n");
    scenario *s = load_path(path, SET("sites.a.nodes=[{name: ip-1.ec2, type: t, from: 1h, "
                                      "until: 2h, closed: true}, {name: b, type: t}]"));
    assert_int_equal(s->node_count, 2);
    assert_string_equal(s->nodes[0].name, "ip-1.ec2");
    assert_near(s->nodes[0].from_s, 3600, 0);
    assert_near(s->nodes[0].until_s, 7200, 0);
    assert_true(s->nodes[0].closed && !s->nodes[1].closed);
    scenario_free(s);
}

static void test_refusals(void **state)
{
    static const struct {
        const char *override, *message;
    } rows[] = {
        {"nodeTypes.t.coreSpeed=0", "from 0.001 to 1000"},
        {"nodeTypes.t.wattsByInletC={30: [1, 2], 20: [1, 2]}", "20 follows 30"},
        {"nodeTypes.t.wattsByInletC={20: [1, 2, 3]}", "has 3 values, but watts has 2"},
        {"nodeTypes.t.wattsByInletC={warm: [1, 2]}", "a key of wattsByInletC must be a number"},
        {"nodeTypes.t.wattsByInletC={1: a, 2: a, 3: a, 4: a, 5: a, 6: a, 7: a, 8: a, 9: a}",
         "at most 8"},
        {"nodeTypes.t.components={gpuIdleW: 30}", "gpuIdleW needs a gpuFullW"},
        {"nodeTypes.t.components={gpuIdleW: 30, gpuFullW: 20}", "gpuIdleW needs a gpuFullW"},
        {"nodeTypes.t.file=absent.yaml", "absent.yaml"},
        {"nodeTypes.t.file=empty.yaml", "empty.yaml"},
        {"nodeTypes.t.file=newer.yaml", "newer.yaml:2: version must be 1"},
        {"nodeTypes.t.file=others.yaml", "no node type \"t\"; the nearest is \"t2\""},
        {"nodeTypes.t.file=nested.yaml", "cannot name another file"},
        {"sites.a.nodes=3", "a mapping of types to counts, or a list"},
        {"sites.a.nodes=[{name: A_1, type: t}]", "lower-case"},
        {"sites.a.nodes=[{name: n, type: t}, {name: n, type: t}]", "two nodes named \"n\""},
        {"sites.a.nodes=[{name: n, type: t, from: 1h, until: 1h}]", "`until` after its `from`"},
    };
    scratch_write(*state, "empty.yaml", "");
    scratch_write(*state, "newer.yaml", "novelty: 1\nversion: 2\n");
    scratch_write(*state, "others.yaml", "version: 1\nnodeTypes: {t2: {}, other: {}}\n");
    scratch_write(*state, "nested.yaml", "version: 1\nnodeTypes: {t: {file: nested.yaml}}\n");
    const char *path = scratch_write(*state, "s.yaml", ONE_SITE "nodeTypes: {t: {" PLAIN "}}\n");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(path, SET(rows[i].override), rows[i].message);
}

static void test_the_estimate_counts_memory_within_the_usual_ratios(void **state)
{
    (void)state;
    static const struct {
        double cpu, memory_gib, idle_w, full_w;
    } rows[] = {
        {100, 200, 56.3, 344.7}, {100, 0, 41.6, 224.2}, {100, 1e4, 85.7, 585.7}, {NAN, NAN, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        sw_node_model model = sw_model_estimate(rows[i].cpu, rows[i].memory_gib);
        assert_int_equal(sw_model_check(&model), SW_OK);
        assert_near(sw_curve_watts(&model.curve, 0), rows[i].idle_w, 1e-9);
        assert_near(sw_curve_watts(&model.curve, 1), rows[i].full_w, 1e-9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_every_key_reaches_the_model),
        scratch_test(test_a_gpu_of_unstated_draw_is_assumed_and_said_to_be),
        scratch_test(test_a_file_gives_the_keys_that_a_type_lacks),
        scratch_test(test_nodes_may_be_listed),
        scratch_test(test_refusals),
        cmocka_unit_test(test_the_estimate_counts_memory_within_the_usual_ratios),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
