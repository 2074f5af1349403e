#include "base/arena.h"
#include "loading.h"

#define TYPES "nodeTypes: {big: {cpu: 16, memory: 64Gi, watts: [100, 300]}}\n"

static const char two_sites[] =
    THREE_HOURS "nodeTypes:\n"
                "  big: &big {cpu: 16, memory: 64Gi, watts: [100, 250, 300]}\n"
                "  t3.nano: {<<: *big, cpu: 500m, memory: 512Mi}\n"
                "siteDefaults:\n"
                "  nodes: {t3.nano: 1, big: 2}\n"
                "  battery: {capacityWh: 1000, efficiency: 0.9}\n"
                "  grid: &grid {carbon: 300, price: -5}\n"
                "sites:\n"
                "  - {name: AT, solar: {peakW: 800, series: 0.5}}\n"
                "  - name: NO\n"
                "    nodes: {big: 1}\n"
                "    pue: 1.2\n"
                "    battery: {capacityWh: 400, initialSoc: 1, maxChargeW: 50}\n"
                "    grid: {<<: *grid, exportPrice: 7, maxImportW: 900, maxExportW: 0}\n";

static void test_keys_and_defaults(void **state)
{
    scenario *s = scratch_scenario(*state, two_sites, NULL);
    assert_string_equal(s->name, "scenario");
    assert_false(s->synthetic);
    assert_near(s->start_s, JUNE_1_S, 0);
    assert_int_equal(s->step_count, 3);
    assert_int_equal(s->seed, 1);
    assert_int_equal(s->notice_count, 0);
    assert_near(s->node_types[1].cpu, 0.5, 0);
    assert_near(s->node_types[1].memory_gib, 0.5, 0);
    assert_near(s->node_types[1].model.curve.watts[1], 250, 0);

    static const scenario_node nodes[] = {
        {"at-1", 0, 1}, {"at-2", 0, 0}, {"at-3", 0, 0}, {"no-1", 1, 0}};
    assert_int_equal(s->node_count, COUNT_OF(nodes));
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        assert_string_equal(s->nodes[i].name, nodes[i].name);
        assert_int_equal(s->nodes[i].site, nodes[i].site);
        assert_int_equal(s->nodes[i].type, nodes[i].type);
    }

    const scenario_site *at = &s->sites[0], *no = &s->sites[1];
    assert_near(at->solar.peak_w * series_at(&at->solar.output, JUNE_1_S), 400, 0);
    assert_near(at->initial_stored_wh, 500, 0);
    assert_near(at->microgrid.battery.efficiency, 0.9, 0);
    assert_true(isinf(at->microgrid.max_import_w));
    assert_near(no->microgrid.battery.efficiency, 1, 0); /* Its battery replaces the default's. */
    assert_near(no->microgrid.battery.max_charge_w, 50, 0);
    assert_near(no->initial_stored_wh, 400, 0);
    assert_near(no->microgrid.pue, 1.2, 0);
    assert_near(no->microgrid.max_import_w, 900, 0);
    assert_near(no->microgrid.max_export_w, 0, 0);
    assert_near(no->price_per_mwh.constant, -5, 0);
    assert_near(no->export_price_per_mwh.constant, 7, 0);
    scenario_free(s);
}

static void test_moves_autoscalers_and_inlets(void **state)
{
    const char *path = scratch_write(*state, "s.yaml", two_sites);
    scratch_write(*state, "air.csv", "time,AT\n2024-06-01T00:00Z,-3.5\n");
    scenario *s = load_path(
        path, SET("workload={generate: {podsPerDay: 1}, movable: true, moveTime: 90s}",
                  "series.air.file=air.csv", "sites.AT.inletC=air", "sites.NO.autoscaled=true"));
    assert_true(s->movable && s->move_s == 90);
    assert_near(series_at(s->sites[0].inlet_c, JUNE_1_S), -3.5, 0);
    assert_null(s->sites[1].inlet_c);
    assert_true(!s->sites[0].autoscaled && s->sites[1].autoscaled);
    scenario_free(s);
    assert_refused(path, SET("sites.AT.inletC=295"), "inletC is 295, but must be from -40 to 80");
}

static void test_faults_name_line_and_cause(void **state)
{
    static const struct {
        const char *yaml, *message;
    } rows[] = {
        {"", ":1: is empty"},
        {"- a\n", ":1: is not a scenario"},
        {"version: 2\nnewKey: 1\n", ":1: version must be 1"},
        {"duration: 1h\nsites: [{name: a}]\n", ":1: the scenario needs the key \"start\""},
        {"start: 01/06/2024\n",
         ":1: start is \"01/06/2024\", which could have the day or the month"},
        {"start: June\n", ":1: start must be a date and time"},
        {THREE_HOURS "Step: 2h\n", ":4: the key \"Step\" is a duplicate of one in another"},
        {"seed: 1\nname:\u00a0a\nstart: 1\n", "no-break space"},
        {"start: 2024-06-01\nduration: 3600\n", ":2: duration must be a duration such as"},
        {"start: 2024-06-01\nduration: 1d\nstep: 0s\n", ":3: step must be from 1s"},
        {THREE_HOURS "step: 2h\n", ":4: the key \"step\" is a duplicate of line 3"},
        {THREE_HOURS "seed: -1\n", ":4: seed must be a whole number"},
        {THREE_HOURS "node_types: {}\n",
         ":4: unknown key \"node_types\" in the scenario; the nearest known key is \"nodeTypes\""},
        {THREE_HOURS "sites: []\n", ":4: sites must list 1 to"},
        {THREE_HOURS "sites:\n\t- name: a\n", ":5: bad YAML"},
        {THREE_HOURS "sites: *none\n", ":4: the alias *none"},
        {THREE_HOURS "sites: [{name: a}]\n---\nseed: 2\n", ":6: a second YAML document"},
        {THREE_HOURS "sites:\n- {zone: a}\n", ":5: a site needs a name"},
        {THREE_HOURS "sites:\n- name: New York\n", "not \"New York\""},
        {THREE_HOURS "sites:\n- name: a\n- name: a\n", ":6: the site name \"a\" is a duplicate"},
        {THREE_HOURS "sites:\n- name: a\n  battery:\n    capacity: 1\n",
         ":7: unknown key \"capacity\" in battery; the nearest known key is \"capacityWh\""},
        {THREE_HOURS "sites: [{name: a, battery: {capacityWh: 5,000}}]\n", ":4: stray \"000\""},
        {THREE_HOURS "sites: [{name: a, battery: {capacityWh: .nan}}]\n",
         ":4: capacityWh must be a number"},
        {THREE_HOURS "sites: [{name: a, battery: {capacityWh: -1}}]\n",
         ":4: capacityWh must be from 0"},
        {THREE_HOURS "sites: [{name: a, battery: {capacityWh: 1, efficiency: 90}}]\n",
         ":4: efficiency must be a share"},
        {THREE_HOURS "sites: [{name: a, pue: }]\n", ":4: pue is empty"},
        {THREE_HOURS "sites: [{name: a, grid: {carbon: -1}}]\n",
         ":4: carbon is -1, but cannot be negative"},
        {THREE_HOURS "sites: [{name: a, grid: {carbon: co2}}]\n",
         ":4: \"co2\" is not defined under series"},
        {THREE_HOURS "sites: [{name: a, solar: {peakW: 1}}]\n",
         ":4: solar needs the key \"series\""},
        {THREE_HOURS "siteDefaults: {grid: {carbn: 1}}\nsites: [{name: a, grid: {}}]\n",
         ":4: unknown key \"carbn\""},
        {THREE_HOURS TYPES "sites: [{name: a, nodes: {bg: 1}}]\n",
         ":5: \"bg\" is not defined under nodeTypes; the nearest is \"big\""},
        {THREE_HOURS TYPES "sites: [{name: a, nodes: {big: 1.5}}]\n",
         ":5: big must be a whole number"},
        {THREE_HOURS TYPES "sites: [{name: DE_LU, nodes: {big: 1}}]\n",
         ":5: the site \"DE_LU\" would have a node \"de_lu-1\""},
        {THREE_HOURS TYPES "siteDefaults: {nodes: {big: 1}}\nsites:\n- name: a\n- name: A\n",
         ":8: the sites \"a\" and \"A\" would both have a node \"a-1\""},
        {THREE_HOURS "sites: [{name: a}]\nnodeTypes: {x: {cpu: 1, memory: 64, watts: [1, 2]}}\n",
         ":5: memory must be a size with its unit"},
        {THREE_HOURS "sites: [{name: a}]\nnodeTypes: {x: {cpu: 1, memory: 1Gi, watts: [1]}}\n",
         ":5: watts needs 2 to 101 values"},
        {THREE_HOURS "sites: [{name: a}]\npolicies: {surpls: {w: 1}}\n",
         ":5: unknown policy \"surpls\""},
        {THREE_HOURS "sites: [{name: a}]\npolicies: {surplus: {ww: 1}}\n",
         "the nearest known key is \"w\""},
        {THREE_HOURS "sites: [{name: a}]\npolicies: {surplus: {w: 7}}\n",
         ":5: policy surplus refuses \"w: 7\""},
        {THREE_HOURS "sites: [{name: a}]\nworkload: {file: gone.csv}\n",
         "gone.csv: cannot be opened"},
        {THREE_HOURS "sites: [{name: a}]\nworkload: {file: x, every: 0}\n",
         ":5: every must be 1 or more"},
        {THREE_HOURS "series: {sun: {generate: solar}}\nsites: [{name: a, otherLoadW: sun}]\n",
         ":5: site a needs a latitude"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(scratch_write(*state, "s.yaml", rows[i].yaml), NULL, rows[i].message);
}

static void test_other_spellings_give_the_same(void **state)
{
    scenario *s = scratch_scenario(*state,
                                   "\ufeffSTART: 13/06/2024 02:00 CEST\r\nDuration: 3h\r\n\r\n"
                                   "policies: {Surplus: {W: 0.7}}\r\n"
                                   "sitedefaults: {pue: 2, otherloadw: 1 500}\r\n"
                                   "Sites:\r\n- Name: a\r\n  PUE: 1,2\r\n",
                                   NULL);
    assert_near(s->start_s, JUNE_1_S + 12 * 86400, 0);
    assert_near(s->sites[0].microgrid.pue, 1.2, 0);
    assert_near(s->sites[0].other_load_w.constant, 1500, 0);
    assert_string_equal(s->parameters[0].policy, "surplus");
    assert_string_equal(s->parameters[0].name, "w");
    scenario_free(s);

    const char *path = scratch_path(*state, "scenario.yaml");
    s = load_path(path, SET("sites.a.pue=3"));
    assert_near(s->sites[0].microgrid.pue, 3, 0);
    scenario_free(s);
    assert_refused(path, SET("sites.a.pue=1,200"), "pue must be a number such as");
}

static void test_levels_must_name_sites(void **state)
{
    (void)state;
    assert_refused(NULL, SET("duration=1h", "series.sun.level.sevile=0.1"),
                   "an entry for \"sevile\", which is no site or zone; the nearest is \"seville\"");
    scenario_free(
        load_path(NULL, SET("duration=1h", "sites=[{name: munich, latitude: 48, longitude: 11}]")));
}

static void test_limits(void **state)
{
    arena *memory = arena_new();
    const char *deep = "sites: ", *aliases = "a0: &a0 [x, x]\n";
    for (int i = 1; i < 60; i++) {
        deep = arena_format(memory, "%s[", deep);
        aliases = arena_format(memory, "%sa%d: &a%d [*a%d, *a%d]\n", aliases, i, i, i - 1, i - 1);
    }
    assert_refused(scratch_write(*state, "s.yaml", deep), NULL, "deeper than the limit of 32");
    assert_refused(scratch_write(*state, "s.yaml", aliases), NULL, "with aliases expanded");

    size_t size = ((size_t)SCENARIO_MIB_MAX << 20) + 1;
    char *large = memset(arena_calloc(memory, size + 1, 1), ' ', size);
    assert_refused(scratch_write(*state, "s.yaml.gz", large), NULL, "the limit of 16 MiB");
    assert_refused(NULL, SET("siteDefaults.nodes.server=1e9"), "a count from 0 to 1000000");
    assert_refused(NULL, SET("duration=30000d"), "the generated series would hold more");
    assert_refused(NULL, SET("duration=30000d", "step=1s"), "steps, more than the limit");
    assert_refused(NULL, SET("workload.generate.podsPerDay=1e9"), "generated pods");
    arena_free(memory);
}

static void test_overrides(void **state)
{
    const char *path = scratch_write(*state, "s.yaml", two_sites);
    scenario *s = load_path(
        path, SET("duration=150m", "start=2024-06-02T00:00:00Z", "siteDefaults.nodes.big=4",
                  "siteDefaults.nodes.t3.nano=0", "sites.AT.battery.capacityWh=10",
                  "sites.1.wind={peakW: 70, series: 1}", "sites.NO.battery=null",
                  "nodeTypes.big.watts.0=80", "policies.surplus.w=0.7"));
    assert_near(s->start_s, JUNE_1_S + 86400, 0);
    assert_int_equal(s->step_count, 3);
    assert_int_equal(s->node_count, 5);
    assert_near(s->sites[0].microgrid.battery.capacity_wh, 10, 0);
    assert_near(s->sites[0].microgrid.battery.efficiency, 0.9, 0); /* From the default. */
    assert_near(s->sites[1].wind.peak_w, 70, 0);
    assert_near(s->sites[1].microgrid.battery.capacity_wh, 0, 0);
    assert_near(s->node_types[0].model.curve.watts[0], 80, 0);
    assert_near(s->node_types[1].model.curve.watts[0], 100, 0); /* Its alias is untouched. */
    assert_int_equal(s->parameter_count, 1);
    assert_string_equal(s->parameters[0].value, "0.7");
    scenario_free(s);

    s = load_path(NULL, SET("sites.munich.solar.peakW=1"));
    assert_near(s->sites[0].solar.peak_w, 4000, 0);
    assert_near(s->sites[1].solar.peak_w, 1, 0);
    scenario_free(s);

    static const struct {
        const char *override, *message;
    } rows[] = {
        {"duration", "--set duration: write KEY=VALUE"},
        {"a..b=1", "--set a..b=1: write KEY=VALUE"},
        {"duraton=1d", "--set duraton=1d: unknown key \"duraton\""},
        {"duration=soon", "--set duration=soon: duration must be"},
        {"duration=[1", "--set duration=[1: bad YAML"},
        {"duration.x=1", "--set duration.x=1: \"x\" cannot be set inside"},
        {"sites.AU.pue=1",
         "--set sites.AU.pue=1: nothing in the list is named \"AU\"; the nearest is \"AT\""},
        {"sites.2.pue=1", "--set sites.2.pue=1: the list has no item 2"},
        {"sites.AT.wind.peakW=5", "--set sites.AT.wind.peakW=5: wind needs the key \"series\""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(path, SET(rows[i].override), rows[i].message);
}

static void test_notices(void **state)
{
    static const struct {
        const char *override, *notice;
    } rows[] = {
        {"siteDefaults.latitude=0", "siteDefaults.latitude has no effect"},
        {"nodeTypes.server.cpu=4", "larger than every node"},
        {"workload.offset=1000000", "no pod of the workload arrives"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scenario *s = load_path(NULL, SET("duration=6h", rows[i].override));
        assert_int_equal(s->notice_count, 1);
        assert_contains(s->notices[0], rows[i].notice);
        scenario_free(s);
    }
}

/* Every prefix of a scenario either loads or is refused, and leaks nothing. */
static void test_truncated_files(void **state)
{
    (void)state;
    size_t loaded = 0;
    for (size_t size = 0; size < sizeof two_sites; size++) {
        text_file file;
        scenario *s;
        failure why = {0};
        assert_true(text_file_from_memory("cut.yaml", two_sites, size, &file, &why));
        if (scenario_from_file(&file, NULL, 0, &s, &why))
            loaded++;
        else
            assert_contains(why.message, "cut.yaml:");
        scenario_free(s);
        text_file_release(&file);
    }
    assert_in_range(loaded, 1, sizeof two_sites / 4);
}

static void test_reference_scenarios(void **state)
{
    (void)state;
    skip_without_shared();
    static const struct {
        const char *path;
        size_t sites, nodes, pods, inputs;
    } rows[] = {
        {SHARED "scenarios/paper.yaml", 152, 912, 85820, 4},
        {SHARED "scenarios/paper-log-default.yaml", 152, 0, 0, 4},
        {SHARED "scenarios/zones-sleep.yaml", 28, 168, 17164, 6},
        {SHARED "scenarios/mixed-fleet.yaml", 1, 160, 42910, 3},
        {SHARED "scenarios/netherlands.yaml", 1, 2, 1424, 3},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scenario *s = load_path(rows[i].path, NULL);
        assert_int_equal(s->site_count, rows[i].sites);
        assert_int_equal(s->node_count, rows[i].nodes);
        assert_int_equal(s->workload.count, rows[i].pods);
        assert_int_equal(s->input_count, rows[i].inputs);
        scenario_free(s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_keys_and_defaults),
        scratch_test(test_moves_autoscalers_and_inlets),
        scratch_test(test_faults_name_line_and_cause),
        scratch_test(test_other_spellings_give_the_same),
        cmocka_unit_test(test_levels_must_name_sites),
        scratch_test(test_limits),
        scratch_test(test_overrides),
        cmocka_unit_test(test_notices),
        cmocka_unit_test(test_truncated_files),
        cmocka_unit_test(test_reference_scenarios),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
