/* `sunward report`, on ledgers whose figures are known by hand or from the offline engine. */
#include <stdlib.h>

#include "feeds/feed.h"
#include "ledger/live_books.h"
#include "report/recording.h"
#include "support/browser.h"
#include "support/live_rig.h"
#include "support/random.h"

static cJSON *answer;

static int teardown(void **state)
{
    cJSON_Delete(answer);
    answer = NULL;
    return scratch_teardown(state);
}

static const cJSON *parsed(const char *json)
{
    cJSON_Delete(answer);
    return answer = must_have(cJSON_Parse(json));
}

static const char *output_of(command_outcome run)
{
    if (run.exit_status != 0)
        fail_msg("%s", run.err);
    return run.out;
}

#define run_report(dir, ...) \
    scratch_run(dir, "report", "--ledger", scratch_path(dir, "ledger.db"), __VA_ARGS__)
#define report(dir, ...) parsed(output_of(run_report(dir, "--json", __VA_ARGS__)))
#define whole_report(dir) parsed(output_of(run_report(dir, "--json")))

static double total(const char *key)
{
    return json_number_at(json_at(answer, "totals"), key);
}

static const cJSON *only_saving(const char *kind)
{
    assert_int_equal(cJSON_GetArraySize(json_at(answer, "savings")), 1);
    assert_string_equal(json_text_at(json_at(answer, "savings")->child, "kind"), kind);
    return json_at(answer, "savings")->child;
}

/* Of the exported scenario. */
static const cJSON *simulate(scratch *dir, const char *policy, const char *workload)
{
    command_outcome run =
        scratch_run(dir, "simulate", scratch_path(dir, "export/scenario.yaml"), "--policy", policy,
                    "--set", workload, "--out", scratch_path(dir, "simulated"));
    output_of(run);
    assert_null(strstr(run.err, "note:"));
    return json_at(json_at(parsed(scratch_read(dir, "simulated/summary.json")), "policies"),
                   policy);
}

static run_totals record(scratch *dir, const char *yaml, const char *pods, const char *policy,
                         bool shadow)
{
    scenario *s = scratch_scenario(dir, yaml, pods);
    run_totals totals = record_run(s, policy, shadow, scratch_path(dir, "ledger.db"));
    scenario_free(s);
    return totals;
}

/* A core adds 10 W at either site. The stock scheduler prefers the larger node, which is dirty. */
#define CLEAN_AND_DIRTY                                                   \
    "start: 2024-06-01\nduration: 4h\nworkload: {file: trace.csv}\n"      \
    "series: {falls: {file: carbon.csv}}\n"                               \
    "nodeTypes:\n  small: {cpu: 10, memory: 64Gi, watts: [100, 200]}\n"   \
    "  large: {cpu: 100, memory: 640Gi, watts: [100, 1100]}\n"            \
    "sites:\n- {name: clean, nodes: {small: 1}, grid: {carbon: falls}}\n" \
    "- {name: dirty, nodes: {large: 1}, otherLoadW: 50, grid: {carbon: 500, price: 100}}\n"
#define FREE_AND_PINNED                                                     \
    "name,namespace,arrival_s,duration_s,cpu,memory_gib,utilization,node\n" \
    "free,team,1800,7200,4,1,1,\ndaemon,system,0,14400,2,1,1,clean-1\n"

static void record_simple(scratch *dir, const char *policy, bool shadow)
{
    scratch_write(dir, "carbon.csv", "time,clean\n2024-06-01T00:00Z,100\n");
    record(dir, CLEAN_AND_DIRTY, FREE_AND_PINNED, policy, shadow);
}

static void test_pods_with_a_node_selector_count_as_placed(void **state)
{
    scratch *dir = *state;
    scratch_write(dir, "carbon.csv", "time,clean\n2024-06-01T00:00Z,100\n");
    record(dir, CLEAN_AND_DIRTY,
           "name,arrival_s,duration_s,cpu,memory_gib,utilization,node\n"
           "a,0,3600,1,1,1,clean-1\nb,0,3600,1,1,1,dirty-1\n",
           "carbon", false);
    assert_near(json_number_at(whole_report(dir), "confined_pods"), 2, 0);
    assert_non_null(
        strstr(output_of(run_report(dir, "--format", "text")), "Sunward placed 2 pods"));
}

static void test_emissions_and_savings_by_hand(void **state)
{
    scratch *dir = *state;
    record_simple(dir, "carbon", false);
    whole_report(dir);
    assert_near(total("carbon_g"), 56 + 300, 1e-6);
    assert_string_equal(json_text_at(json_at(answer, "totals"), "import_quality"), "modelled");
    assert_near(json_number_at(row_named(answer, "namespaces", "team"), "carbon_g"), 8, 1e-6);
    assert_near(json_number_at(row_named(answer, "namespaces", "(idle nodes)"), "carbon_g"), 240,
                1e-6);
    /* The daemon stays at the clean site, so it earns nothing. */
    const cJSON *saving = only_saving("realised");
    assert_near(json_number_at(saving, "saved_carbon_g"), 32, 1e-6);
    assert_near(json_number_at(saving, "free_pods"), 1, 0);
    assert_near(json_number_at(row_named(saving, "namespaces", "system"), "saved_carbon_g"), 0,
                1e-9);
    assert_near(json_number_at(row_named(saving, "sites", "clean"), "saved_carbon_g"), -8, 1e-6);

    report(dir, "--from", "2024-06-01T04:00+02:00", "--to", "2024-06-01T03:59Z");
    assert_string_equal(json_text_at(answer, "from"), "2024-06-01T02:00:00Z");
    assert_string_equal(json_text_at(answer, "to"), "2024-06-01T03:00:00Z");
    assert_near(total("carbon_g"), 14 + 75, 1e-6);
    assert_near(json_number_at(only_saving("realised"), "saved_carbon_g"), 8, 1e-6);
    assert_contains(output_of(run_report(dir, "--to", "2030-01-01")),
                    "not quite the one asked for");
    assert_contains(
        output_of(run_report(dir, "--format", "csv")),
        "\n2024-06-01T00:00:00Z,2024-06-01T04:00:00Z,unstated,clean,team,8,80,8,modelled\n");
}

static void test_shadow_mode_reports_what_would_have_been_saved(void **state)
{
    scratch *dir = *state;
    record_simple(dir, "default", true);
    whole_report(dir);
    assert_near(total("carbon_g"), 56 + 300 + 32, 1e-6);
    assert_near(json_number_at(only_saving("potential"), "saved_carbon_g"), 32, 1e-6);
    assert_contains(output_of(run_report(dir, "--policy", "default")),
                    "Would have been saved by default: 0.000 kg");
}

static void test_sleep_takes_nothing_from_what_would_have_been_saved(void **state)
{
    scratch *dir = *state;
    record(dir,
           "start: 2024-06-01\nduration: 4h\nworkload: {file: trace.csv}\n"
           "nodeTypes:\n  small: {cpu: 10, memory: 64Gi, watts: [100, 200]}\n"
           "  large: {cpu: 100, memory: 640Gi, watts: [100, 1100]}\n"
           "  spare: {cpu: 1, memory: 1Gi, watts: [100, 110], sleep: {watts: 0}}\n"
           "sites:\n- {name: clean, nodes: {small: 1}, grid: {carbon: 100}}\n"
           "- {name: dirty, nodes: {large: 1, spare: 1}, grid: {carbon: 500}}\n",
           FREE_AND_PINNED, "default", true);
    const cJSON *potential = cJSON_GetArrayItem(json_at(whole_report(dir), "savings"), 1);
    assert_string_equal(json_text_at(potential, "kind"), "potential");
    assert_near(json_number_at(potential, "saved_carbon_g"), 32, 1e-6);
}

static void test_a_held_pod_arrives_when_it_did(void **state)
{
    scratch *dir = *state;
    scratch_write(
        dir, "carbon.csv",
        "time,only\n2024-06-01T00:00Z,900\n2024-06-01T02:00Z,100\n2024-06-04T00:00Z,100\n");
    record(dir,
           "start: 2024-06-01\nduration: 4h\nworkload: {file: trace.csv}\n"
           "series: {falls: {file: carbon.csv, knownAhead: 2d}}\n"
           "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, 200]}}\n"
           "sites: [{name: only, nodes: {box: 1}, grid: {carbon: falls}}]\n",
           "name,arrival_s,duration_s,cpu,memory_gib,utilization,deadline_s,estimate_s\n"
           "job,600,3600,5,1,1,14000,3600\n",
           "marginal", false);
    report(dir, "--export", scratch_path(dir, "export"));
    assert_near(json_number_at(only_saving("realised"), "saved_carbon_g"), 45 - 5, 1e-6);
    assert_contains(scratch_read(dir, "export/pods.csv"),
                    "\n600,3600,default/job#1,default,,,5,1,14000,3600,");
    /* A pod counts in the period in which it ran. */
    report(dir, "--to", "2024-06-01T02:00Z");
    assert_int_equal(cJSON_GetArraySize(json_at(answer, "savings")), 0);
}

/* Sun, wind, batteries, a plant, a tariff, a limit, GPUs and an inlet, over generated pods. */
#define RICH(sleep)                                                                               \
    "start: 2024-06-01\nduration: 36h\nstep: 20m\nseed: 18446744073709551000\n"                   \
    "series:\n  sun: {generate: solar}\n  wind: {generate: wind}\n  carbon: {generate: carbon}\n" \
    "  rate: {tariff: {timeZone: UTC, default: 90, windows: [{from: '01:00', to: '05:00', rate: " \
    "-3}]}}\n"                                                                                    \
    "nodeTypes:\n  box: {cpu: 16, memory: 64Gi, gpu: 1, watts: [90, 240, 340], " sleep "\n"       \
    "    wattsByInletC: {20: [90, 240, 340], 30: [99, 260, 380]},\n"                              \
    "    components: {memoryWPerGiB: 0.3, gpuIdleW: 9, gpuFullW: 90}}\n"                          \
    "workload: {generate: {podsPerDay: 80}}\npolicies: {surplus: {w: 0.7}}\n"                     \
    "siteDefaults: {nodes: {box: 3}, latitude: 50, longitude: 5, grid: {carbon: carbon, price: "  \
    "rate}}\n"                                                                                    \
    "sites:\n"                                                                                    \
    "- {name: Roof, wind: {peakW: 900, series: wind}, pue: 1.2, inletC: 27, otherLoadW: 40,\n"    \
    "   battery: {capacityWh: 3000, efficiency: 0.9}}\n"                                          \
    "- {name: plant, solar: {peakW: 2000, series: sun}, battery: {capacityWh: 2000},\n"           \
    "   generators: {weir: {kind: other, peakW: 70, series: 1}}, stores: {ups: {capacityWh: "     \
    "500}},\n"                                                                                    \
    "   dispatch: [{when: {priceBelow: 0}, destination: [ups], backup: [grid, battery]}]}\n"      \
    "- {name: 'null', grid: {carbon: 600, maxImportW: 400}}\n"

static void test_the_export_gives_the_ledgers_figures(void **state)
{
    scratch *dir = *state;
    run_totals offline = record(dir, RICH(""), NULL, "marginal", false);
    whole_report(dir);
    assert_near(total("carbon_g"), offline.carbon_g, 1e-4);
    assert_near(total("unmet_wh"), offline.unmet_wh, 1e-4);
    assert_true(offline.unmet_wh > 0);

    /* A period that begins with pods running, and the stores part full. */
    report(dir, "--from", "2024-06-01T17:00Z", "--export", scratch_path(dir, "export"));
    static const char *const keys[][2] = {
        {"carbon_g", "carbon_g"},   {"energy_wh", "load_wh"},   {"generation_wh", "generation_wh"},
        {"import_wh", "import_wh"}, {"export_wh", "export_wh"}, {"money", "money"}};
    double booked[COUNT_OF(keys)], shared_g = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        booked[i] = total(keys[i][0]);
    for (const cJSON *share = json_at(answer, "shares")->child; share; share = share->next)
        shared_g += json_number_at(share, "carbon_g");
    assert_near(shared_g, booked[0], 1e-6);
    assert_near(json_number_at(answer, "replayed_carbon_g"), booked[0], 1e-3);
    double least_g = json_number_at(only_saving("realised"), "least_saved_carbon_g");
    double most_g = json_number_at(only_saving("realised"), "most_saved_carbon_g");

    const cJSON *again = simulate(dir, "default", "workload.file=recorded.csv");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_near(json_number_at(again, keys[i][1]), booked[i], 1e-3);
    double stock_g = json_number_at(simulate(dir, "default", "workload.file=pods.csv"), "carbon_g");
    assert_near(stock_g - booked[0], (least_g + most_g) / 2, (most_g - least_g) / 2 + 1e-3);
}

static void test_sleep_counts_as_a_saving(void **state)
{
    scratch *dir = *state;
    run_totals offline = record(dir, RICH("sleep: {watts: 4},"), NULL, "pack", false);
    report(dir, "--export", scratch_path(dir, "export"));
    assert_near(total("energy_wh"), offline.load_wh, 1e-4);
    assert_near(json_number_at(answer, "replayed_carbon_g"), offline.carbon_g, 1e-3);
    assert_true(json_number_at(only_saving("realised"), "sleeps") > 9);
    double least_g = json_number_at(only_saving("realised"), "least_saved_carbon_g");
    double most_g = json_number_at(only_saving("realised"), "most_saved_carbon_g");
    assert_contains(scratch_read(dir, "export/scenario.yaml"), "sleep: {watts: 4}");

    scenario *always_on = scratch_scenario(dir, RICH(""), NULL);
    run_result stock;
    failure why;
    assert_true(run_policy(always_on, "default", &(run_options){0}, &stock, &why));
    assert_near(stock.totals.carbon_g - offline.carbon_g, (least_g + most_g) / 2,
                (most_g - least_g) / 2 + 0.01 * stock.totals.carbon_g);
    result_release(&stock);
    scenario_free(always_on);
}

static void open_books(live_books *books, scratch *dir, const scenario *s)
{
    failure why;
    if (!live_books_open(books, s, scratch_path(dir, "ledger.db"),
                         &(sw_clock){.simulated_s = s->start_s, .speed = 1}, &why))
        fail_msg("%s", why.message);
}

static void book_until(live_books *books, size_t step)
{
    failure why;
    while (books->keeper.booked.step < step)
        if (!live_books_book_step(books, &why))
            fail_msg("%s", why.message);
    assert_true(live_books_commit(books, &why));
}

/* The site draws 400 W for four hours at 100 g/kWh. A limit is set by hand from 01:00 to 02:30. */
static void test_replays_keep_limits_that_were_set_by_hand(void **state)
{
    static const struct {
        const char *grid;
        double by_hand_w, booked_g, exported_g;
    } rows[] = {
        {"", 0, 100, 100},
        {"", 100, 160, 160},
        {"overLimit: unmet", 100, 115, 115},
        {"maxImportW: 900", 0, 100, 100},
        {"maxImportW: 300, overLimit: unmet", 100, 90, 90},
        {"maxImportW: 300, overLimit: imported", 0, 160, 160},
        /* A scenario cannot state both a connection and limits below it that may be exceeded. */
        {"maxImportW: 300", 100, 120, 160},
        /* None is set. */
        {"overLimit: unmet, limitFirst: true, limitReserve: 1h", NAN, 160, 160},
        {"maxImportW: 300, limitReserve: 1h", NAN, 120, 120},
    };
    scratch *dir = *state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char yaml[200];
        snprintf(yaml, sizeof yaml,
                 "start: 2024-06-01\nduration: 4h\nstep: 1h\n"
                 "sites: [{name: a, otherLoadW: 400, grid: {carbon: 100, %s}}]\n",
                 rows[i].grid);
        scenario *s;
        failure why;
        if (!scenario_load_live(scratch_write(dir, "scenario.yaml", yaml), NULL, 0, &s, &why))
            fail_msg("%s", why.message);
        if (!isnan(rows[i].by_hand_w))
            readings_put(s->sites[0].limit.by_hand,
                         (reading){s->start_s + 3600, s->start_s + 9000, rows[i].by_hand_w});
        live_books books;
        remove(scratch_path(dir, "ledger.db"));
        open_books(&books, dir, s);
        book_until(&books, 4);
        live_books_close(&books);
        readings_release(s->sites[0].limit.by_hand);
        scenario_free(s);

        report(dir, "--export", scratch_path(dir, "export"));
        double booked_g = total("carbon_g"),
               replayed_g = json_number_at(answer, "replayed_carbon_g");
        double exported_g =
            json_number_at(simulate(dir, "default", "workload.file=recorded.csv"), "carbon_g");
        if (!(fabs(booked_g - rows[i].booked_g) + fabs(replayed_g - booked_g) +
                  fabs(exported_g - rows[i].exported_g) <
              1e-3))
            fail_msg("row %zu: booked %g g, replayed %g, exported %g", i, booked_g, replayed_g,
                     exported_g);
    }
}

/* In the step before the one given, the cluster has this node alone, or with no cores none. */
static void list_until(live_books *books, size_t step, double cpu)
{
    double now_s = live_books_booked_until_s(books) + 100;
    fleet_begin_list(books->nodes, now_s - 100, now_s);
    if (cpu > 0)
        fleet_list_node(books->nodes,
                        &(sw_node){.name = "ip-1.cloud",
                                   .site = "cloud",
                                   .type = "m5/x",
                                   .cpu = cpu,
                                   .memory_gib = 7.5},
                        &(sw_node_history){1, {{now_s - books->scenario->start_s, SW_AWAKE}}});
    fleet_end_list(books->nodes);
    book_until(books, step);
}

static void take(live_books *books, const char *name, double start_s, double end_s,
                 double measured_cpu)
{
    open_stays_take(&books->stays, &(sw_full_stay){.uid = name,
                                                   .namespace_name = name,
                                                   .name = name,
                                                   .group = name,
                                                   .node = "ip-1.cloud",
                                                   .measured = true,
                                                   .measured_cpu = measured_cpu,
                                                   .start_wall_s = start_s,
                                                   .end_wall_s = end_s});
}

#define FORMULA "=HYPERLINK(\"x\",\n<b>y</b>)"

static void record_autoscaled(scratch *dir)
{
    scenario *s =
        scratch_scenario(dir,
                         "name: </script><b>x</b>\nstart: 2024-06-01\nduration: 3h\n"
                         "sites: [{name: cloud, autoscaled: true, grid: {carbon: 400}}]\n",
                         NULL);
    live_books books;
    open_books(&books, dir, s);
    books.stays.shadow = true;
    take(&books, FORMULA, 150, 1500, 1.5);
    list_until(&books, 3, 2);
    list_until(&books, 8, 0);
    take(&books, "#late", 5000, INFINITY, 0.5);
    list_until(&books, 12, 4);
    live_books_mark_gap(&books, s->start_s + 60, s->start_s + 180, "no_scheduler");
    list_until(&books, 18, 3.9);
    live_books_close(&books);
    scenario_free(s);
}

static void test_nodes_that_come_and_go_and_measured_use_are_exported(void **state)
{
    scratch *dir = *state;
    record_autoscaled(dir);
    report(dir, "--to", "2024-06-01T02:00Z", "--export", scratch_path(dir, "export"));
    double booked_g = total("carbon_g");
    assert_near(json_number_at(answer, "replayed_carbon_g"), booked_g, 1e-6);
    assert_near(json_number_at(simulate(dir, "default", "workload.file=recorded.csv"), "carbon_g"),
                booked_g, 1e-3);
    const char *text = output_of(run_report(dir, "--format", "text"));
    assert_contains(text, "3 of 3 nodes is an estimate");
    assert_contains(text, "Gaps: 2 min");
}

static void list_alone(live_books *books, sw_node node, sw_node_history history)
{
    double now_s = live_books_booked_until_s(books);
    fleet_begin_list(books->nodes, now_s, now_s + books->scenario->step_s);
    fleet_list_node(books->nodes, &node, &history);
    fleet_end_list(books->nodes);
}

/* Sunward placed it, and it takes five cores from the start on. */
static void run_on(live_books *books, const char *node, double gpu, double startup_wh)
{
    open_stays_take(&books->stays, &(sw_full_stay){.uid = node,
                                                   .namespace_name = "team",
                                                   .name = node,
                                                   .node = node,
                                                   .cpu = 5,
                                                   .gpu = gpu,
                                                   .utilization = 1,
                                                   .startup_wh = startup_wh,
                                                   .decision_json = "{}",
                                                   .end_wall_s = INFINITY});
}

static void test_the_replay_agrees_with_the_ledger_on_nodes_unlike_their_types(void **state)
{
    static const struct {
        const char *name;
        sw_node hours[2];
        double energy_wh;
    } rows[] = {
        {"a GPU that its type omits",
         {{.type = "small", .cpu = 10, .gpu = 2}, {.type = "small", .cpu = 10, .gpu = 2}},
         6 + 150 + 150},
        {"another type",
         {{.type = "small", .cpu = 10}, {.type = "large", .cpu = 10}},
         6 + 150 + 500},
        {"more cores", {{.type = "small", .cpu = 10}, {.type = "small", .cpu = 20}}, 6 + 150 + 125},
    };
    scratch *dir = *state;
    scenario *s = scratch_scenario(
        dir,
        "start: 2024-06-01\nduration: 2h\nsites: [{name: a, grid: {carbon: 1000}}]\nnodeTypes:\n"
        "  small: {cpu: 10, memory: 64Gi, watts: [100, 200]}\n"
        "  large: {cpu: 10, memory: 64Gi, watts: [100, 900]}\n",
        NULL);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        live_books books;
        remove(scratch_path(dir, "ledger.db"));
        open_books(&books, dir, s);
        run_on(&books, "n", rows[i].hours[0].gpu / 2, 6);
        for (size_t hour = 0; hour < 2; hour++) {
            sw_node node = rows[i].hours[hour];
            node.name = "n";
            node.site = "a";
            list_alone(&books, node, (sw_node_history){1, {{0, SW_AWAKE}}});
            book_until(&books, 6 * (hour + 1));
        }
        live_books_close(&books);

        report(dir, "--export", scratch_path(dir, "export"));
        double booked_g = total("carbon_g");
        double replayed_g = json_number_at(answer, "replayed_carbon_g");
        double exported_g =
            json_number_at(simulate(dir, "default", "workload.file=recorded.csv"), "carbon_g");
        double wanted_g = rows[i].energy_wh;
        if (!(fabs(booked_g - wanted_g) + fabs(replayed_g - wanted_g) +
                  fabs(exported_g - wanted_g) <
              1e-3))
            fail_msg("%s: booked %g, replayed %g, exported %g", rows[i].name, booked_g, replayed_g,
                     exported_g);
        bool warns = strstr(output_of(run_report(dir, "--json")), "No draw is booked for the GPUs");
        assert_int_equal(warns, i == 0);
    }
    scenario_free(s);
}

static void test_a_pod_whose_image_never_came_saves_nothing(void **state)
{
    scratch *dir = *state;
    scratch_write(dir, "carbon.csv", "time,clean\n2024-06-01T00:00Z,100\n");
    scenario *s = scratch_scenario(dir, CLEAN_AND_DIRTY, FREE_AND_PINNED);
    live_books books;
    open_books(&books, dir, s);
    open_stays_take(&books.stays, &(sw_full_stay){.uid = "u",
                                                  .namespace_name = "team",
                                                  .name = "p",
                                                  .node = "clean-1",
                                                  .cpu = 4,
                                                  .utilization = 1,
                                                  .decision_json = "{}",
                                                  .end_wall_s = INFINITY,
                                                  .stall = {SW_STALL_WAITING, 0, INFINITY}});
    book_until(&books, s->step_count);
    live_books_close(&books);
    scenario_free(s);
    whole_report(dir);
    assert_near(json_number_at(answer, "replayed_carbon_g"), 40 + 300, 1e-6);
    assert_near(total("carbon_g"), 40 + 300, 1e-6);
    assert_near(json_number_at(only_saving("realised"), "saved_carbon_g"), 0, 1e-6);
}

static void test_a_sleep_goes_on_when_its_node_changes(void **state)
{
    scratch *dir = *state;
    scenario *s = scratch_scenario(
        dir, "start: 2024-06-01\nduration: 2h\nsites: [{name: a, grid: {carbon: 1000}}]\n", NULL);
    live_books books;
    open_books(&books, dir, s);
    for (size_t hour = 1; hour <= 2; hour++) {
        list_alone(&books, (sw_node){.name = "n", .site = "a", .type = "x", .cpu = 4.0 * hour},
                   (sw_node_history){1, {{0, SW_ASLEEP}}});
        book_until(&books, 6 * hour);
    }
    live_books_close(&books);
    scenario_free(s);
    whole_report(dir);
    assert_near(total("carbon_g"), 2 * SW_SLEEP_ASSUMED.watts, 1e-6);
    assert_near(json_number_at(answer, "replayed_carbon_g"), total("carbon_g"), 1e-6);
}

#define THREE_HOURS(top_w, sites)                                        \
    "start: 2024-06-01\nduration: 3h\nsiteDefaults: {nodes: {box: 1}}\n" \
    "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, " top_w "]}}\nsites: " sites "\n"

static void test_a_report_spans_sites_that_come_change_and_go(void **state)
{
    static const char *const hours[] = {
        THREE_HOURS("200",
                    "[{name: old, grid: {carbon: 1000}}, {name: kept, grid: {carbon: 100}}]"),
        THREE_HOURS("200", "[{name: kept, pue: 2, grid: {carbon: 100}}]"),
        THREE_HOURS("400", "[{name: new, grid: {carbon: 10}, battery: {capacityWh: 100}},"
                           " {name: kept, pue: 2, grid: {carbon: 100}}]"),
    };
    scratch *dir = *state;
    for (size_t hour = 0; hour < COUNT_OF(hours); hour++) {
        scenario *s = scratch_scenario(dir, hours[hour], NULL);
        live_books books;
        open_books(&books, dir, s);
        run_on(&books, "old-1", 0, 6);
        run_on(&books, "kept-1", 0, 6);
        run_on(&books, "new-1", 0, 6);
        book_until(&books, 6 * (hour + 1));
        live_books_close(&books);
        scenario_free(s);
    }
    const double kept_g[] = {15.6, 30, 50}, old_g = 156, new_g = 2;
    report(dir, "--export", scratch_path(dir, "export"));
    assert_near(json_number_at(row_named(answer, "sites", "old"), "carbon_g"), old_g, 1e-6);
    assert_near(json_number_at(row_named(answer, "sites", "new"), "carbon_g"), new_g, 1e-6);
    assert_near(total("carbon_g"), old_g + new_g + kept_g[0] + kept_g[1] + kept_g[2], 1e-6);
    assert_near(json_number_at(answer, "replayed_carbon_g"), total("carbon_g"), 1e-6);
    const cJSON *saving = only_saving("realised");
    assert_near(json_number_at(saving, "pods"), 3, 0);
    assert_near(json_number_at(row_named(saving, "sites", "kept"), "with_carbon_g"),
                kept_g[0] + kept_g[1] + kept_g[2], 1e-6);
    assert_near(json_number_at(saving, "without_core_hours"), 25, 1e-6);

    assert_contains(scratch_read(dir, "export/part-1/scenario.yaml"), "name: old");
    assert_contains(scratch_read(dir, "export/part-2/scenario.yaml"), "pue: 2");
    assert_near(json_number_at(simulate(dir, "default", "workload.file=recorded.csv"), "carbon_g"),
                kept_g[2] + new_g, 1e-3);
    assert_null(strstr(output_of(run_report(dir, "--from", "2024-06-01T02:00Z")), "was changed"));
}

static size_t random_below(uint64_t *seed, size_t count)
{
    return (size_t)random_between(seed, 0, (double)count);
}

#define pick(seed, choices) (choices)[random_below(seed, COUNT_OF(choices))]

typedef struct {
    sw_node node; /* With no cores, it is not in the cluster. */
    sw_node_history history;
} drawn_node;

static void draw_node(drawn_node *drawn, uint64_t *seed, double now_s)
{
    static const char *const sites[] = {"a", "a", "b", "c", "unknown"};
    static const char *const types[] = {"plain", "gpu", "warm", "unknown"};
    static const double cpus[] = {0, 4, 10, 10, 32}, gpus[] = {0, 0, 1, 4};
    sw_node *node = &drawn->node;
    sw_state_change *change = &drawn->history.changes[0];
    bool is_new = node->cpu == 0;
    if (is_new || random_chance(seed, 0.2)) {
        node->site = pick(seed, sites);
        node->type = pick(seed, types);
        node->cpu = pick(seed, cpus);
        node->gpu = pick(seed, gpus);
        node->may_sleep = random_chance(seed, 0.5);
    }
    if (is_new || random_chance(seed, 0.2)) {
        change->state = !is_new && change->state == SW_AWAKE ? SW_ASLEEP : SW_AWAKE;
        change->wall_s = now_s;
    }
}

static void draw_stay(live_books *books, uint64_t *seed, const char *node, double now_s)
{
    static const char *const pods[] = {"p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z"};
    sw_full_stay stay = {.namespace_name = "team", .node = node, .start_wall_s = now_s};
    stay.uid = stay.name = pick(seed, pods);
    stay.cpu = random_between(seed, 0.1, 6);
    stay.utilization = random_between(seed, 0, 1);
    stay.memory_gib = random_between(seed, 0, 8);
    stay.gpu = random_chance(seed, 0.3);
    stay.startup_wh = random_between(seed, 0, 5);
    stay.end_wall_s = now_s + random_between(seed, 1, 5000);
    /* Word of a running stay would change its use, and a replay has only the mean of that. */
    const open_stay *latest;
    HASH_FIND_STR(books->stays.latest, stay.uid, latest);
    if (!latest || latest->kept.end_s <= books->scenario->start_s + now_s ||
        strcmp(latest->node, node) != 0)
        open_stays_take(&books->stays, &stay);
}

static void book_random_step(live_books *books, uint64_t *seed, drawn_node *nodes, size_t count)
{
    const scenario *s = books->scenario;
    double from_s = live_books_booked_until_s(books);
    double now_s = from_s - s->start_s + floor(random_between(seed, 1, s->step_s));
    fleet_begin_list(books->nodes, from_s, s->start_s + now_s);
    for (drawn_node *drawn = nodes; drawn < nodes + count; drawn++) {
        draw_node(drawn, seed, now_s);
        if (drawn->node.cpu > 0)
            fleet_list_node(books->nodes, &drawn->node, &drawn->history);
        if (random_chance(seed, 0.5))
            draw_stay(books, seed, drawn->node.name, now_s);
    }
    fleet_end_list(books->nodes);
    book_until(books, books->keeper.booked.step + 1);
}

#define SIX_HOURS(sites)                                                          \
    "start: 2024-06-01T06:00Z\nduration: 6h\n"                                    \
    "series: {sun: {generate: solar}, carbon: {generate: carbon}}\nnodeTypes:\n"  \
    "  plain: {cpu: 10, memory: 64Gi, watts: [100, 170, 200]}\n"                  \
    "  gpu: {cpu: 16, memory: 64Gi, gpu: 2, watts: [150, 400]}\n"                 \
    "  warm: {cpu: 8, memory: 8Gi, watts: [30, 90], sleep: {watts: 3}}\n"         \
    "siteDefaults: {latitude: 50, longitude: 0, grid: {carbon: carbon},\n"        \
    "  solar: {peakW: 100, series: sun}, battery: {capacityWh: 200, initialSoc: " \
    "0.5}}\nsites: " sites "\n"

static void test_the_replay_agrees_with_the_ledger_whatever_the_cluster_does(void **state)
{
    static const char *const scenarios[] = {
        SIX_HOURS("[{name: a}, {name: b, nodes: {gpu: 1}}]"),
        SIX_HOURS("[{name: c, pue: 1.5}, {name: a, battery: {capacityWh: 50}}]"),
        SIX_HOURS("[{name: b, nodes: {plain: 2}}, {name: a, autoscaled: true}, {name: c}]"),
    };
    scratch *dir = *state;
    for (uint64_t first_seed = 1; first_seed <= 10; first_seed++) {
        uint64_t seed = first_seed;
        drawn_node nodes[] = {{{.name = "x", .memory_gib = 16}, {1}},
                              {{.name = "y", .memory_gib = 64}, {1}},
                              {{.name = "b-1", .memory_gib = 32}, {1}}};
        remove(scratch_path(dir, "ledger.db"));
        for (size_t restart = 0; restart < 4; restart++) {
            scenario *s = scratch_scenario(dir, pick(&seed, scenarios), NULL);
            live_books books;
            open_books(&books, dir, s);
            for (size_t step = 0; step < 9; step++)
                book_random_step(&books, &seed, nodes, COUNT_OF(nodes));
            live_books_close(&books);
            scenario_free(s);
        }
        whole_report(dir);
        double booked_g = total("carbon_g");
        double replayed_g = json_number_at(answer, "replayed_carbon_g");
        if (!(booked_g > 0 && fabs(replayed_g / booked_g - 1) < 1e-6))
            fail_msg("seed %d: booked %g, replayed %g", (int)first_seed, booked_g, replayed_g);
    }
}

/* The feed gives one value for so long from the run's start. */
static void give(const scenario *s, const char *name, double value, double for_s)
{
    for (size_t i = 0; i < s->feed_count; i++) {
        live_values *values = &s->feeds[i]->values;
        if (strncmp(s->feeds[i]->name, name, strlen(name)) != 0)
            continue;
        readings_put(&values->known, (reading){s->start_s, s->start_s + for_s, value});
        *values = (live_values){values->known, .received_s = s->start_s, .max_age_s = 86400};
    }
}

static void assert_qualities(const char *site, const char *energy, const char *import)
{
    assert_string_equal(json_text_at(row_named(answer, "sites", site), "energy_quality"), energy);
    assert_string_equal(json_text_at(row_named(answer, "sites", site), "import_quality"), import);
}

static void test_only_what_a_meter_gave_is_called_measured(void **state)
{
    scratch *dir = *state;
    const char *path = scratch_write(
        dir, "live.yaml",
        "step: 10m\nnodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, 200]}}\nseries:\n"
        "  steady: &meter {feed: prometheus, url: 'http://127.0.0.1:1/private', query: q}\n"
        "  brief: {<<: *meter, fallback: 70}\n  silent: {<<: *meter}\n"
        "siteDefaults: {nodes: {box: 1}, grid: {carbon: 500}, meters: {nodesW: steady}}\nsites:\n"
        "- {name: metered}\n- {name: cooled, pue: 1.5}\n- {name: lapses, meters: {nodesW: brief}}\n"
        "- {name: stores, battery: {capacityWh: 50}}\n- {name: plain, meters: null}\n"
        "- {name: dark, otherLoadW: silent}\n");
    scenario *s = NULL;
    live_books books = {0};
    failure why;
    if (!scenario_load_live(path, NULL, 0, &s, &why) ||
        !live_books_open(&books, s, scratch_path(dir, "ledger.db"),
                         &(sw_clock){s->start_s, s->start_s, 1}, &why)) {
        fail_msg("%s", why.message);
        return;
    }
    give(s, "steady", 120, 3600);
    give(s, "brief", 120, 1800);
    book_until(&books, 6);
    live_books_close(&books);
    for (size_t i = 0; i < s->feed_count; i++)
        free(s->feeds[i]->values.known.items);
    scenario_free(s);

    assert_null(strstr(output_of(run_report(dir, "--json")), "private"));
    report(dir, "--export", scratch_path(dir, "export"));
    assert_null(strstr(scratch_read(dir, "export/scenario.yaml"), "private"));
    assert_near(json_number_at(row_named(answer, "sites", "metered"), "carbon_g"), 60, 1e-6);
    assert_qualities("metered", "measured", "measured");
    assert_qualities("cooled", "partly measured", "partly measured");
    assert_qualities("lapses", "partly measured", "partly measured");
    assert_qualities("stores", "measured", "partly measured");
    assert_qualities("plain", "modelled", "modelled");
    assert_null(row_named(answer, "sites", "dark"));
    assert_contains(output_of(run_report(dir, "--format", "text")), "Site dark had no data");
}

static void test_the_page_shows_the_figures(void **state)
{
    scratch *dir = *state;
    record_simple(dir, "carbon", false);
    char *page =
        browser_render(dir, run_report(dir, "--out", scratch_path(dir, "out")), "out/report.html");
    static const char *const parts[] = {
        "1 Jun 2024, 00:00 to 1 Jun 2024, 04:00 UTC",
        "Emitted CO₂<strong>356.0 g</strong><span class=\"badge\">modelled",
        "CO₂ saved<strong>32.0 g</strong><span class=\"badge\">modelled",
        "placing 1 of 2 pods",
        "File carbon.csv",
        "<polygon points=",
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(page, parts[i]);
    free(page);
    assert_contains(scratch_read(dir, "out/savings.csv"),
                    ",realised,default,modelled,total,,388,356,32,");
    assert_contains(scratch_read(dir, "out/sites.csv"), ",dirty,600,modelled,");
}

static void test_names_stay_text(void **state)
{
    scratch *dir = *state;
    record_autoscaled(dir);
    command_outcome run = run_report(dir, "--out", scratch_path(dir, "out"));
    output_of(run);
    assert_contains(scratch_read(dir, "out/namespaces.csv"), ",cloud,\"'=HYPERLINK(\"\"x\"\",\n");
    char *page = browser_render(dir, run, "out/report.html");
    assert_contains(page, "&lt;/script&gt;&lt;b&gt;x");
    assert_contains(page, "&lt;b&gt;y");
    assert_contains(page, "What Sunward would have saved");
    assert_contains(page, "The scheduler was silent");
    free(page);
}

static void test_bad_requests_name_their_cause(void **state)
{
    scratch *dir = *state;
    record_autoscaled(dir);
    static const struct {
        const char *flag, *value, *cause;
    } rows[] = {
        {"--from", "01/02/2024", "--from takes a time"},
        {"--from", "2024-07-01",
         "has the detail from 2024-06-01T00:00:00Z to 2024-06-01T03:00:00Z"},
        {"--to", "2024-06-01T00:59Z", "nothing was booked in the whole hours"},
        {"--format", "pdf", "--format takes"},
        {"--policy", "marginl", "marginal"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome run = run_report(dir, rows[i].flag, rows[i].value);
        assert_int_equal(run.exit_status, EXIT_BAD_INPUT);
        assert_contains(run.err, rows[i].cause);
    }
    /* The user's own scenario is in the way. */
    assert_int_equal(run_report(dir, "--export", scratch_path(dir, ".")).exit_status,
                     EXIT_BAD_INPUT);
    assert_contains(scratch_read(dir, "scenario.yaml"), "autoscaled");
}

#define report_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        report_test(test_emissions_and_savings_by_hand),
        report_test(test_pods_with_a_node_selector_count_as_placed),
        report_test(test_shadow_mode_reports_what_would_have_been_saved),
        report_test(test_sleep_takes_nothing_from_what_would_have_been_saved),
        report_test(test_a_held_pod_arrives_when_it_did),
        report_test(test_the_export_gives_the_ledgers_figures),
        report_test(test_sleep_counts_as_a_saving),
        report_test(test_replays_keep_limits_that_were_set_by_hand),
        report_test(test_nodes_that_come_and_go_and_measured_use_are_exported),
        report_test(test_the_replay_agrees_with_the_ledger_on_nodes_unlike_their_types),
        report_test(test_a_pod_whose_image_never_came_saves_nothing),
        report_test(test_a_sleep_goes_on_when_its_node_changes),
        report_test(test_a_report_spans_sites_that_come_change_and_go),
        report_test(test_the_replay_agrees_with_the_ledger_whatever_the_cluster_does),
        report_test(test_only_what_a_meter_gave_is_called_measured),
        report_test(test_the_page_shows_the_figures),
        report_test(test_names_stay_text),
        report_test(test_bad_requests_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
