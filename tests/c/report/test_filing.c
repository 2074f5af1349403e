/* Scope 2, embodied carbon, groups and each job's SCI, on ledgers whose figures are known by hand.
 */
#include <stdlib.h>

#include "ledger/ledger_bench.h"
#include "ledger/retention.h"
#include "ledger/share_metrics.h"
#include "report/hand_books.h"
#include "support/browser.h"
#include "support/live_rig.h"
#include "support/random.h"

/* A node idles at 100 W, a core adds 10 W, and making it costs 10 g an hour. */
#define OFFICE(keys)                                                                        \
    "start: 2024-06-01\nduration: 8h\nstep: 15m\nworkload: {file: trace.csv}\nnodeTypes:\n" \
    "  box: {cpu: 10, memory: 100Gi, watts: [100, 200], embodiedKg: 175.2, lifeYears: 2}\n" \
    "sites:\n- {name: office, nodes: {box: 1}, otherLoadW: 50, grid: {carbon: 500}" keys "}\n"

static sw_full_stay pod(const char *uid, const char *namespace_name, const char *labels, double cpu,
                        double hours)
{
    return (sw_full_stay){.uid = uid,
                          .namespace_name = namespace_name,
                          .node = "office-1",
                          .cpu = cpu,
                          .end_wall_s = hours * 3600,
                          .labels = labels,
                          .work = SW_WORK_DELAYABLE};
}

static void want_metrics(hand_books *h, const char *keys, size_t limit)
{
    failure why;
    h->books.shares.limit = limit;
    assert_true(group_keys_read("by", keys, &h->books.shares.by, &why));
}

/* For two hours: red has 1 + 2 cores in two namespaces, and blue 1 core but half of the memory.
 * Then the node is empty for two. */
static void book_teams(hand_books *h, const char *yaml)
{
    hand_open(h, yaml, false);
    want_metrics(h, "team,namespace", SHARE_METRICS_LIMIT_DEFAULT);
    sw_full_stay large = pod("large", "ml", "team=blue", 1, 2);
    large.memory_gib = 50;
    hand_take(h, large);
    hand_take(h, pod("small", "ml", "app=x,team=red", 1, 2));
    hand_take(h, pod("web", "shop", "team=red", 2, 2));
    hand_take(h, pod("stray", "shop", NULL, 2, 2));
    hand_book_until(h, 4);
}

static const cJSON *inventory(const hand_books *h, const char *key)
{
    return json_at(json_at(h->answer, "inventory"), key);
}

static const char *value_at(const cJSON *row, int index)
{
    return cJSON_GetArrayItem(json_at(row, "values"), index)->valuestring;
}

/* NaN if no group has that first value. */
static double of_group(const hand_books *h, const char *value, const char *key)
{
    for (const cJSON *row = inventory(h, "groups")->child; row; row = row->next)
        if (strcmp(value_at(row, 0), value) == 0)
            return json_number_at(row, key);
    return NAN;
}

static double total(const hand_books *h, const char *key)
{
    return json_number_at(inventory(h, "totals"), key);
}

static void assert_groups_add_up(const hand_books *h)
{
    static const char *const keys[] = {"core_hours",       "energy_wh",      "import_wh",
                                       "location_based_g", "market_based_g", "embodied_g",
                                       "shared_idle_g"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        double over_sites = 0;
        for (const cJSON *site = inventory(h, "sites")->child; site; site = site->next) {
            double sum = 0;
            for (const cJSON *row = inventory(h, "shares")->child; row; row = row->next)
                if (strcmp(json_text_at(row, "site"), json_text_at(site, "name")) == 0)
                    sum += json_number_at(row, keys[i]);
            assert_near(sum, json_number_at(site, keys[i]), 1e-3);
        }
        for (const cJSON *row = inventory(h, "groups")->child; row; row = row->next)
            over_sites += json_number_at(row, keys[i]);
        assert_near(over_sites, total(h, keys[i]), 1e-3);
    }
    const cJSON *booked = json_at(h->answer, "totals");
    assert_near(total(h, "energy_wh"), json_number_at(booked, "energy_wh"), 1e-3);
    assert_near(total(h, "import_wh"), json_number_at(booked, "import_wh"), 1e-3);
}

static void test_groups_by_hand(void **state)
{
    hand_books *h = *state;
    book_teams(h, OFFICE(""));
    hand_report(h, "--by", "team");
    assert_groups_add_up(h);
    assert_near(total(h, "location_based_g"), (400 + 200 + 120) / 2.0, 1e-6);
    assert_near(total(h, "market_based_g"), 360, 1e-6);
    assert_near(total(h, "embodied_g"), 40, 1e-6);
    assert_near(of_group(h, "red", "location_based_g"), 30, 1e-6);
    assert_near(of_group(h, "red", "embodied_g"), 6, 1e-6);
    assert_near(of_group(h, "blue", "location_based_g"), 10, 1e-6);
    assert_near(of_group(h, "blue", "embodied_g"), 10, 1e-6);
    assert_near(of_group(h, "(none)", "location_based_g"), 20, 1e-6);
    assert_near(of_group(h, "(idle nodes)", "location_based_g"), 200, 1e-6);
    assert_near(of_group(h, "(idle nodes)", "embodied_g"), 20, 1e-6);
    assert_near(of_group(h, "(other load)", "location_based_g"), 100, 1e-6);
    assert_near(of_group(h, "(other load)", "embodied_g"), 0, 1e-6);

    /* The hours in which nothing was requested stay nobody's. */
    hand_report(h, "--by", "team", "--share-idle");
    assert_groups_add_up(h);
    assert_near(of_group(h, "red", "shared_idle_g"), 30, 1e-6);
    assert_near(of_group(h, "blue", "location_based_g"), 10 + 50, 1e-6);
    assert_near(of_group(h, "(idle nodes)", "location_based_g"), 100, 1e-6);
    hand_report(h, "--by", "team", "--share-idle", "--to", "2024-06-01T02:00Z");
    assert_true(isnan(of_group(h, "(idle nodes)", "location_based_g")));

    /* All of ml's pods have a team, so it has no row without one. */
    assert_string_equal(
        hand_output(
            hand_run(h, "--by", "namespace,team", "--format", "csv", "--to", "2024-06-01T01:00Z")),
#define HOUR "2024-06-01T00:00:00Z,2024-06-01T01:00:00Z,unstated,office,"
        "from,to,basis,site,namespace,label_team,core_hours,energy_wh,import_wh,location_based_g,"
        "market_based_g,embodied_g,shared_idle_g\n" HOUR "shop,(none),2,20,20,10,10,2,0\n" HOUR
        "shop,red,2,20,20,10,10,2,0\n" HOUR "ml,blue,1,10,10,5,5,5,0\n" HOUR
        "ml,red,1,10,10,5,5,1,0\n" HOUR "(idle nodes),(idle nodes),0,100,100,50,50,0,0\n" HOUR
        "(other load),(other load),0,50,50,25,25,0,0\n");
    assert_contains(hand_output(hand_run(h, "--by", "taem")),
                    "No pod of the period has the label taem");
}

static void test_scope2_by_both_methods(void **state)
{
    hand_books *h = *state;
    book_teams(h, OFFICE(", scope2: {contract: Wind, contractGPerKwh: 10, contractShare: 0.75}"));
    hand_report(h, "--by", "team");
    assert_groups_add_up(h);
    assert_near(total(h, "location_based_g"), 360, 1e-6);
    assert_near(total(h, "market_based_g"), 0.72 * (0.75 * 10 + 0.25 * 500), 1e-6);
    assert_near(total(h, "contract_import_wh"), 540, 1e-6);
    assert_near(of_group(h, "red", "market_based_g"), 0.06 * (0.75 * 10 + 0.25 * 500), 1e-6);
    assert_contains(hand_output(hand_run(h, "--format", "text")),
                    "25.0% of the imports have neither a contract nor a residual mix");

    hand_report(h, "--scope2", "residualGPerKwh=700", "--scope2", "office:gridGPerKwh=400");
    assert_groups_add_up(h);
    assert_near(total(h, "location_based_g"), 0.72 * 400, 1e-6);
    assert_near(total(h, "market_based_g"), 0.72 * (0.75 * 10 + 0.25 * 700), 1e-6);
    assert_near(json_number_at(json_at(h->answer, "totals"), "carbon_g"), 360, 1e-6);
    assert_int_equal(cJSON_GetArraySize(inventory(h, "notes")), 0);

    /* A contract counts only while the scenario has it. */
    hand_open(h, OFFICE(""), false);
    hand_book_until(h, 6);
    hand_report(h, "--no-savings");
    assert_near(total(h, "market_based_g"), 0.72 * (0.75 * 10 + 0.25 * 500) + 150, 1e-6);
    assert_int_equal(cJSON_GetArraySize(inventory(h, "factors")), 2);
}

static void test_bad_requests_name_their_cause(void **state)
{
    static const struct {
        const char *flag, *value, *cause;
    } rows[] = {
        {"--by", "team,", "is neither"},
        {"--by", "a b", "\"a b\" is neither"},
        {"--by", "team,team", "names team twice"},
        {"--by", "a,b,c,d,e,f,g,h,i,j", "at most 9"},
        {"--scope2", "12", "[SITE:]KEY=VALUE"},
        {"--scope2", "home:gridGPerKwh=1", "no site \"home\""},
        {"--scope2", "contractGPerKwh=-1", "from 0 to 5000"},
        {"--scope2", "contractShare=0.5", "needs its factor"},
        {"--scope2", "residual=1", "residualGPerKwh"},
        {"--delay", "31d", "at most 30d"},
        {"--resume-time", "2d", "at most 1d"},
    };
    hand_books *h = *state;
    book_teams(h, OFFICE(""));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome run = hand_run(h, rows[i].flag, rows[i].value);
        assert_contains(run.err, rows[i].cause);
        assert_int_equal(run.exit_status, 2);
    }
}

static void test_each_jobs_sci(void **state)
{
    hand_books *h = *state;
    hand_open(h, OFFICE(", pue: 1.5, scope2: {contractGPerKwh: 0}"), false);
    sw_full_stay stays[] = {pod("rank-0", "ml", "team=red", 2, 1),
                            pod("rank-1", "ml", "team=red", 2, 3), pod("lone", "ml", NULL, 1, 1),
                            pod("web", "shop", NULL, 1, 2),
                            pod("unfinished", "ml", NULL, 1, INFINITY)};
    stays[0].job = stays[1].job = "train";
    stays[3].work = SW_WORK_LASTING;
    for (size_t i = 0; i < COUNT_OF(stays); i++)
        hand_take(h, stays[i]);
    hand_book_until(h, 2);
    hand_open(h, OFFICE(", pue: 1.5, scope2: {contractGPerKwh: 0}"), false); /* Serve restarts. */
    hand_book_until(h, 4);

    /* A core-hour is 10 Wh and 10 Wh of idle power, times the PUE, and 1 g of the hardware. */
    const cJSON *sci = json_at(hand_report(h, "--by", "team"), "sci");
    assert_near(json_number_at(sci, "jobs"), 2, 0);
    const cJSON *train = json_at(sci, "largest")->child;
    assert_string_equal(json_text_at(train, "uid"), "train");
    assert_string_equal(value_at(train, 0), "red");
    assert_near(json_number_at(train, "energy_wh"), 8 * 30, 1e-6);
    assert_near(json_number_at(train, "sci_g"), 8 * 16, 1e-6);
    assert_near(json_number_at(train->next, "sci_g"), 16, 1e-6);

    /* Each is in one period, and whole. */
    sci = json_at(hand_report(h, "--to", "2024-06-01T02:00Z"), "sci");
    assert_near(json_number_at(sci, "sci_g"), 16, 1e-6);
    hand_output(hand_run(h, "--from", "2024-06-01T02:00Z", "--by", "team", "--out",
                         scratch_path(h->dir, "out")));
    assert_string_equal(
        scratch_read(h->dir, "out/jobs.csv"),
        "from,to,basis,namespace,label_team,job,uid,group,start,end,stays,energy_wh,"
        "operational_g,idle_g,embodied_g,sci_g\n"
        "2024-06-01T02:00:00Z,2024-06-01T04:00:00Z,unstated,ml,red,rank-1,train,,"
        "2024-06-01T00:00:00Z,2024-06-01T03:00:00Z,2,240,120,60,8,128\n");
}

static void test_pods_never_reserve_more_than_their_node(void **state)
{
    hand_books *h = *state;
    hand_open(h, OFFICE(""), false);
    sw_full_stay memory = pod("memory", "a", NULL, 1, 1);
    memory.memory_gib = 90;
    hand_take(h, memory);
    hand_take(h, pod("cores", "b", NULL, 9, 1));
    hand_book_until(h, 1);
    hand_report(h, "--no-savings");
    assert_near(of_group(h, "a", "embodied_g"), 5, 1e-6);
    assert_near(of_group(h, "b", "embodied_g"), 5, 1e-6);
    assert_near(json_number_at(json_at(h->answer, "sci"), "idle_g"), 50, 1e-6);
}

static void test_groups_add_up_with_sun_a_battery_and_links(void **state)
{
    hand_books *h = *state;
    scratch_write(h->dir, "sun.csv",
                  "time,all\n2024-06-01T00:00Z,0\n2024-06-01T02:00Z,1\n"
                  "2024-06-01T04:00Z,0.1\n2024-06-01T06:00Z,0\n");
    hand_open(
        h,
        "start: 2024-06-01\nduration: 8h\nstep: 7m\nworkload: {file: trace.csv}\n"
        "series: {sun: {file: sun.csv, column: all}}\n"
        "nodeTypes: {box: {cpu: 64, memory: 256Gi, watts: [90, 300, 380]}}\nsites:\n"
        "- {name: office, nodes: {box: 1, m6i.2xlarge: 1}, pue: 1.2, otherLoadW: 50,\n"
        "   solar: {peakW: 600, series: sun}, battery: {capacityWh: 300},\n"
        "   grid: {carbon: 400}, scope2: {contractGPerKwh: 20, contractShare: 0.4}}\n"
        "- {name: hydro, nodes: {box: 1}, grid: {carbon: 0}, scope2: {residualGPerKwh: 300}}\n",
        false);
    static const char *const labels[] = {NULL, "team=red", "team=blue", "app=x,team=red", "app=y"};
    uint64_t seed = 1;
    for (int i = 0; i < 80; i++) {
        char uid[16];
        snprintf(uid, sizeof uid, "p%d", i);
        sw_full_stay stay =
            pod(uid, i % 3 ? "ml" : "shop", labels[i % 5], random_between(&seed, 0.1, 3), 0);
        stay.node = i % 4 ? "office-1" : "hydro-1";
        stay.group = i % 4 ? "ml/client" : "ml/server";
        stay.talks_to = i % 4 == 1 ? "group/ml/server=2M" : NULL;
        stay.start_wall_s = random_between(&seed, 0, 6 * 3600);
        stay.end_wall_s = stay.start_wall_s + random_between(&seed, 60, 3 * 3600);
        hand_take(h, stay);
    }
    hand_book_until(h, 8);

    hand_report(h, "--no-savings");
    assert_groups_add_up(h);
    for (const cJSON *row = json_at(h->answer, "namespaces")->child; row; row = row->next) {
        const char *name = json_text_at(row, "name");
        assert_near(of_group(h, name, "location_based_g"), json_number_at(row, "carbon_g"), 1e-3);
        assert_near(of_group(h, name, "energy_wh"), json_number_at(row, "energy_wh"), 1e-3);
    }
    assert_true(json_number_at(row_named(h->answer, "namespaces", "ml"), "transfer_energy_wh") > 1);
    assert_near(total(h, "guessed_node_hours"), 16, 1e-6);
    double other_g = of_group(h, "(other load)", "market_based_g");

    hand_report(h, "--no-savings", "--by", "team,app", "--share-idle");
    assert_groups_add_up(h);
    assert_near(of_group(h, "(other load)", "energy_wh"), 8 * 50, 1e-3);
    assert_near(of_group(h, "(other load)", "market_based_g"), other_g, 1e-3);
    for (const cJSON *row = inventory(h, "shares")->child; row; row = row->next)
        assert_true(json_number_at(row, "market_based_g") >= 0 &&
                    json_number_at(row, "embodied_g") >= -1e-6);

    /* Adjacent periods add up too. */
    hand_report(h, "--no-savings", "--by", "team", "--share-idle");
    double red_g = of_group(h, "red", "market_based_g");
    hand_report(h, "--no-savings", "--by", "team", "--share-idle", "--to", "2024-06-01T02:00Z");
    red_g -= of_group(h, "red", "market_based_g");
    hand_report(h, "--no-savings", "--by", "team", "--share-idle", "--from", "2024-06-01T02:00Z");
    assert_near(of_group(h, "red", "market_based_g"), red_g, 1e-3);
}

/* The caller frees the text. */
static char *metrics_of(hand_books *h)
{
    char *text = NULL;
    size_t size;
    exposition e = {.to = open_memstream(&text, &size)};
    share_metrics_expose(&h->books.ledger.db, &h->books.shares, &e);
    fclose(e.to);
    return text;
}

/* -1 if the team has no series. */
static double metric_g(hand_books *h, const char *team)
{
    char name[128], *text = metrics_of(h);
    snprintf(name, sizeof name, "carbon_grams_total{by=\"team\",name=\"%s\"} ", team);
    const char *found = strstr(text, name);
    double carbon_g = found ? strtod(found + strlen(name), NULL) : -1;
    free(text);
    return carbon_g;
}

static double number_of(hand_books *h, const char *sql)
{
    return database_number(&h->books.ledger.db, database_select(&h->books.ledger.db, sql));
}

static void test_groups_outlast_the_pods_and_metrics_the_hours(void **state)
{
    hand_books *h = *state;
    book_teams(h, OFFICE(""));
    database *db = &h->books.ledger.db;
    for (int hour = 0; hour < 3; hour++)
        assert_true(retention_give_up_an_hour(db, 1e9));
    while (retention_sweep(db, 100))
        continue;
    hand_book_until(h, 5);
    assert_near(database_number(db, database_select(db, "SELECT count(*) FROM stays")), 0, 0);
    hand_report(h, "--by", "team", "--share-idle");
    assert_near(of_group(h, "red", "location_based_g"), 30 + 30, 1e-6);
    assert_null(json_at(h->answer, "sci"));

    h->books.retain_s = 3600;
    hand_book_until(h, 8);
    assert_near(database_number(db, database_select(db, "SELECT count(*) FROM label_hours")), 0, 0);
    assert_near(database_number(db, database_select(db, "SELECT count(*) FROM embodied_hours")), 1,
                0);
    char *text = metrics_of(h);
    assert_contains(text, "\nsunward_share_carbon_grams_total{by=\"team\",name=\"(none)\"} 20\n"
                          "sunward_share_carbon_grams_total{by=\"team\",name=\"blue\"} 10\n"
                          "sunward_share_carbon_grams_total{by=\"team\",name=\"red\"} 30\n"
                          "sunward_share_carbon_grams_total{by=\"namespace\",name=\"ml\"} 20\n"
                          "sunward_share_carbon_grams_total{by=\"namespace\",name=\"shop\"} 40\n");
    free(text);
    h->books.shares.by.count = 0;
    text = metrics_of(h);
    assert_string_equal(text, "");
    free(text);
}

#define TEN_DAYS                                                                \
    "start: 2024-06-01\nduration: 10d\nstep: 1h\nworkload: {file: trace.csv}\n" \
    "nodeTypes: {box: {cpu: 10, memory: 100Gi, watts: [100, 200]}}\n"           \
    "sites: [{name: office, nodes: {box: 1}, grid: {carbon: 500}}]\n"

/* It starts now, and emits 1 g an hour. */
static void start_team(hand_books *h, const char *namespace_name, const char *team, double hours)
{
    char labels[32];
    snprintf(labels, sizeof labels, "team=%s", team);
    double now_s = live_books_booked_until_s(&h->books) - h->scenario->start_s;
    char uid[64];
    snprintf(uid, sizeof uid, "%s-%.0f", team, now_s);
    sw_full_stay stay = pod(uid, namespace_name, labels, 0.2, now_s / 3600 + hours);
    stay.start_wall_s = now_s;
    hand_take(h, stay);
}

static void test_one_namespace_cannot_take_all_series(void **state)
{
    hand_books *h = *state;
    hand_open(h, TEN_DAYS, false);
    want_metrics(h, "team", 20);
    for (int i = 0; i < 30; i++) {
        char team[16];
        snprintf(team, sizeof team, "x%d", i);
        start_team(h, "greedy", team, 2);
    }
    hand_book_until(h, 1);
    start_team(h, "shop", "red", 1);
    hand_book_until(h, 2);
    assert_near(metric_g(h, "red"), 1, 1e-6);
    assert_near(metric_g(h, "x0") + metric_g(h, "x1"), 2 * 2, 1e-6);
    assert_near(metric_g(h, "(other)"), 28 * 2, 1e-6);
}

static void test_an_unused_series_makes_room_and_no_counter_falls(void **state)
{
    hand_books *h = *state;
    hand_open(h, TEN_DAYS, false);
    want_metrics(h, "team", 2);
    start_team(h, "shop", "red", INFINITY);
    start_team(h, "pr-1", "brief", 1);
    start_team(h, "ml", "late", INFINITY);
    hand_book_until(h, 7 * 24 + 1);
    assert_near(metric_g(h, "brief"), 1, 1e-6);
    assert_near(metric_g(h, "late"), -1, 0);
    assert_near(metric_g(h, "(other)"), 169, 1e-6);
    hand_book_until(h, 7 * 24 + 4);
    assert_near(metric_g(h, "brief"), -1, 0);
    assert_near(metric_g(h, "late"), 3, 1e-6);
    assert_near(metric_g(h, "(other)"), 169, 1e-6);

    want_metrics(h, "team", 1);
    hand_book_until(h, 7 * 24 + 5);
    assert_near(metric_g(h, "red"), 173, 1e-6);
    assert_near(metric_g(h, "late"), -1, 0);
    assert_near(metric_g(h, "(other)"), 170, 1e-6);
}

static void test_label_sets_go_with_their_hours(void **state)
{
    hand_books *h = *state;
    hand_open(h, TEN_DAYS, false);
    h->books.retain_s = 10 * 3600;
    start_team(h, "shop", "red", INFINITY);
    for (int hour = 0; hour < 48; hour++) {
        char team[16];
        snprintf(team, sizeof team, "x%d", hour);
        start_team(h, team, team, 1);
        hand_book_until(h, hour + 1);
    }
    /* Red, those of the ten hours, and the one that ended as they began. */
    assert_near(number_of(h, "SELECT count(*) FROM label_sets"), 12, 0);
    hand_report(h, "--by", "team", "--no-savings");
    assert_groups_add_up(h);
    assert_near(of_group(h, "red", "location_based_g"), 10, 1e-6);
    assert_near(of_group(h, "x38", "location_based_g"), 1, 1e-6);
}

static void test_a_label_that_differs_for_each_pod_is_bounded(void **state)
{
    hand_books *h = *state;
    hand_open(h, OFFICE(""), false);
    for (int i = 0; i < 2 * LABEL_SETS_MAX; i++) {
        char labels[32];
        snprintf(labels, sizeof labels, "team=run-%d", i);
        hand_take(h, pod(labels, "ci", labels, 0.01, 1));
    }
    hand_take(h, pod("web", "shop", "team=red", 2, 1));
    hand_book_until(h, 1);
    hand_report(h, "--by", "team", "--no-savings");
    assert_groups_add_up(h);
    assert_int_equal(cJSON_GetArraySize(inventory(h, "groups")), LABEL_SETS_MAX + 4);
    assert_near(of_group(h, "(other)", "core_hours"), 0.01 * LABEL_SETS_MAX, 1e-6);
    assert_near(of_group(h, "red", "core_hours"), 2, 1e-6);
}

static void test_a_label_counts_from_when_it_changes(void **state)
{
    hand_books *h = *state;
    hand_open(h, OFFICE(""), false);
    hand_take(h, pod("web", "shop", "team=red", 2, INFINITY));
    hand_book_until(h, 1.5);
    hand_take(h, pod("web", "shop", "team=blue", 2, INFINITY));
    hand_book_until(h, 4);
    hand_report(h, "--by", "team", "--no-savings");
    assert_near(of_group(h, "red", "core_hours"), 3, 1e-6);
    assert_near(of_group(h, "blue", "core_hours"), 5, 1e-6);
}

/* Kubernetes allows none of these, but whoever may write to Redis can publish them. */
static void test_a_labels_value_stays_text(void **state)
{
    hand_books *h = *state;
    hand_open(h, OFFICE(", scope2: {contract: <b>wind</b>, contractGPerKwh: 0}"), false);
    want_metrics(h, "team", SHARE_METRICS_LIMIT_DEFAULT);
    static const char *const labels[] = {"team=</script><b>bold</b>", "team==1+1", "team=@SUM(A1)",
                                         "team=a\"} 1\nup{b=\"\\", "team=\xff\x1b[2J"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        char uid[] = {(char)('a' + i), '\0'};
        hand_take(h, pod(uid, "ml", labels[i], 1, 1));
    }
    hand_book_until(h, 2);

    char *text = metrics_of(h);
    assert_contains(text, "{by=\"team\",name=\"a\\\"} 1?up{b=\\\"\\\\\"} 5\n");
    assert_contains(text, "{by=\"team\",name=\"??[2J\"} 5\n");
    free(text);
    command_outcome run = hand_run(h, "--by", "team", "--out", scratch_path(h->dir, "out"));
    assert_contains(hand_output(run), "\n??[2J ");
    static const char *const files[] = {"out/groups.csv", "out/jobs.csv"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *csv = scratch_read(h->dir, files[i]);
        assert_contains(csv, ",'=1+1,");
        assert_contains(csv, ",'@SUM(A1),");
        assert_contains(csv, ",\"a\"\"} 1?up{b=\"\"\\\",");
    }
    char *page = browser_render(h->dir, run, "out/report.html");
    assert_contains(page, ">&lt;/script&gt;&lt;b&gt;bold&lt;/b&gt;</th>");
    assert_contains(page, ">&lt;/script&gt;&lt;b&gt;bold&lt;/b&gt;</td>");
    assert_contains(page, "&lt;b&gt;wind&lt;/b&gt;: 0.0 g/kWh");
    free(page);
}

static void test_the_releases_ledger_is_filed_as_it_is(void **state)
{
    hand_books *h = *state;
    hand_parse(h, scratch_run(h->dir, "report", "--ledger", RELEASE_LEDGER, "--json",
                              "--share-idle", "--delay", "1h", "--scope2", "contractGPerKwh=100"));
    assert_groups_add_up(h);
    assert_near(total(h, "location_based_g"),
                json_number_at(json_at(h->answer, "totals"), "carbon_g"), 1e-3);
    assert_near(total(h, "market_based_g"), total(h, "import_wh") / 10, 1e-3);
    assert_true(total(h, "shared_idle_g") > 0);
    assert_near(json_number_at(json_at(h->answer, "delays"), "pods"), 0, 0);
    char *notes = cJSON_Print(inventory(h, "notes"));
    assert_contains(notes, "an older Sunward booked no labels");
    free(notes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        hand_test(test_groups_by_hand),
        hand_test(test_scope2_by_both_methods),
        hand_test(test_bad_requests_name_their_cause),
        hand_test(test_each_jobs_sci),
        hand_test(test_pods_never_reserve_more_than_their_node),
        hand_test(test_groups_add_up_with_sun_a_battery_and_links),
        hand_test(test_groups_outlast_the_pods_and_metrics_the_hours),
        hand_test(test_one_namespace_cannot_take_all_series),
        hand_test(test_an_unused_series_makes_room_and_no_counter_falls),
        hand_test(test_label_sets_go_with_their_hours),
        hand_test(test_a_label_that_differs_for_each_pod_is_bounded),
        hand_test(test_a_label_counts_from_when_it_changes),
        hand_test(test_a_labels_value_stays_text),
        hand_test(test_the_releases_ledger_is_filed_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
