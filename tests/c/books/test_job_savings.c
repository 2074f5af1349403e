/* A job's saving: offline, in the ledger, and in the report's replays. */
#include <stdio.h>
#include <stdlib.h>

#include "books/job_history.h"
#include "ledger/jobs.h"
#include "ledger/ledger_metrics.h"
#include "ledger/live_books.h"
#include "report/savings.h"
#include "support/browser.h"
#include "support/runs.h"

#define START_S 1717200000.0
#define H 3600.0

/* A core adds 10 W, so the job draws 100 W at its own size. Site b's grid is always at 1000. */
#define SITES(more)                                                                   \
    "version: 1\nname: jobs\nstart: 2024-06-01T00:00:00Z\nstep: 30m\nduration: 10h\n" \
    "series: {carbon: {file: carbon.csv, knownAhead: 10h}}\n"                         \
    "nodeTypes:\n  box: {cpu: 40, memory: 64Gi, watts: [100, 500]}\n"                 \
    "workload: {file: trace.csv}\nsites:\n"                                           \
    "  - {name: a, nodes: {box: 1}, grid: {carbon: carbon, price: 100}" more "}\n"
#define SITE_B "  - {name: b, nodes: {box: 1}, grid: {carbon: 1000}}\n"
#define HEADER                                                                         \
    "name,arrival_s,duration_s,cpu,pods,pausable,resume_s,max_scale,scale_efficiency," \
    "max_delay_s,startup_wh,estimate_s,memory_gib,utilization\n"
#define JOB(duration_s, startup_wh)                                                               \
    HEADER "train,0," #duration_s ",5,2,true,1800,2,0.5,18000," #startup_wh "," #duration_s ",1," \
           "1\n"

static scenario *load(scratch *dir, const char *yaml, const char *trace_csv)
{
    static const int g_per_kwh[] = {500, 400, 100, 600, 200, 300, 300, 50, 700, 300, 300};
    char csv[1024] = "time,a\n";
    for (size_t i = 0; i < COUNT_OF(g_per_kwh); i++)
        snprintf(csv + strlen(csv), sizeof csv - strlen(csv), "2024-06-01T%02zu:00:00Z,%d\n", i,
                 g_per_kwh[i]);
    scratch_write(dir, "carbon.csv", csv);
    return scratch_scenario(dir, yaml, trace_csv);
}

typedef struct {
    const char *name, *yaml, *trace;
    sw_stretch hours[3];
    uint32_t at_once_site;
    double saved_g;
    size_t pauses, rescales;
} example;

/* At once, two hours of work emit 50 + 40 g. */
static const example examples[] = {
    {"waits", SITES(""), JOB(7200, 0), {{2, 4, 1}}, 0, 90 - (10 + 60)},
    {"pauses", SITES(""), JOB(7200, 0), {{2, 3, 1}, {4, 5.5, 1}}, 0, 90 - (10 + 20 + 15), 1},
    {"scales", SITES(""), JOB(7200, 0), {{2, 3, 2}, {4, 5, 1}}, 0, 90 - (20 + 20), 1, 2},
    {"ends before it would have", SITES(""), JOB(10800, 0), {{0, 2, 2}}, 0, 100 - 180, 0, 1},
    {"would have run elsewhere", SITES("") SITE_B, JOB(7200, 0), {{2, 4, 1}}, 1, 200 - 70},
    /* Each start draws 2 x 15 Wh. At once: 230 Wh at 450. Really: 130 Wh at 100, 180 Wh at 233. */
    {"starts twice", SITES(""), JOB(7200, 15), {{2, 3, 1}, {4, 5.5, 1}}, 0, 103.5 - (13 + 42), 1},
    /* The sun covers the node and the job exactly, so no hour costs anything. */
    {"runs on sun either way",
     SITES(", solar: {peakW: 200, series: 1}"),
     JOB(7200, 0),
     {{0, 1, 1}, {2, 3.5, 1}},
     0,
     0,
     1},
};

static run_result book_offline(const scenario *s, const example *e)
{
    run_stay stays[12];
    size_t count = 0;
    for (const sw_stretch *at = e->hours; at->scale; at++)
        for (uint32_t member = 0; member < 2u * (uint32_t)at->scale; member++)
            stays[count++] = (run_stay){.start_s = at->start_s * H,
                                        .end_s = at->end_s * H,
                                        .held = true,
                                        .at_once_site = e->at_once_site,
                                        .member = member};
    run_result run;
    failure why;
    assert_true(result_from_history(s, "given", stays, count, NULL, 0, true, &run, &why));
    return run;
}

typedef struct {
    bool restart_each_step, forget_at_once, pinned, pods_held;
    double last_word_s; /* Of the controller, unless 0. */
} serving;

/* As the controller would have published it by then. Wall time counts from the scenario's start. */
static void take_job(live_books *books, const run_result *run, const job_result *job, double now_s)
{
    const scenario *s = books->scenario;
    const trace_pod *row = &s->workload.pods[job->pod];
    sw_job_record told = {.namespace_name = "ml",
                          .kind = "Job",
                          .arrival_wall_s = row->arrival_s,
                          .end_wall_s = INFINITY,
                          .shifted = job->saving_known,
                          .pods = row->pods,
                          .freedom = row->freedom,
                          .plan = {.hold.start_s = START_S + now_s, .end_s = INFINITY}};
    snprintf(told.name, SW_NAME_SIZE, "%s", row->name);
    snprintf(told.plan.hold.uid, SW_NAME_SIZE, "%s", row->name);
    for (size_t i = 0; i < run->stay_count; i++)
        if (run->stays[i].pod == job->pod)
            snprintf(told.plan.hold.at_once.site, SW_NAME_SIZE, "%s",
                     s->sites[run->stays[i].at_once_site].name);
    for (size_t i = 0; i < job->stretch_count && job->stretches[i].start_s < now_s; i++) {
        const sw_stretch *at = &job->stretches[i];
        sw_job_take_scale(&told.progress, &row->freedom, at->scale, START_S + at->start_s);
        if (at->end_s <= now_s)
            sw_job_take_scale(&told.progress, &row->freedom, 0, START_S + at->end_s);
        if (at->end_s <= now_s && i + 1 == job->stretch_count)
            told.end_wall_s = at->end_s;
    }
    if (row->arrival_s < now_s)
        jobs_take(&books->ledger.db, &books->clock, &told);
}

static void take_stay(live_books *books, const run_stay *stay, size_t number, serving how)
{
    const trace_pod *row = &books->scenario->workload.pods[stay->pod];
    char uid[32], *hold_json = NULL;
    snprintf(uid, sizeof uid, "rank-%zu", number);
    if (how.pods_held)
        sw_hold_to_json(&(sw_hold_record){.hold.uid = "u"}, &hold_json);
    open_stays_take(&books->stays, &(sw_full_stay){.uid = uid,
                                                   .namespace_name = "ml",
                                                   .name = uid,
                                                   .node = books->scenario->nodes[stay->node].name,
                                                   .cpu = row->cpu,
                                                   .utilization = 1,
                                                   .start_wall_s = stay->start_s,
                                                   .end_wall_s = stay->end_s,
                                                   .decision_json = "{}",
                                                   .hold_json = hold_json,
                                                   .startup_wh = row->startup_wh,
                                                   .pinned = how.pinned,
                                                   .job = row->name});
    sw_json_free(hold_json);
}

/* Books the run's stays into a new ledger.db, and gives its path. */
static const char *book_live(scratch *dir, const scenario *s, const run_result *run, serving how)
{
    const char *path = scratch_path(dir, "ledger.db");
    const sw_clock clock = {.simulated_s = START_S, .speed = 1};
    live_books books;
    failure why;
    remove(path);
    assert_true(live_books_open(&books, s, path, &clock, &why));
    for (size_t step = 1, taken = 0; step <= s->step_count; step++) {
        double now_s = (double)step * s->step_s;
        books.retain_s = how.forget_at_once ? 0 : INFINITY;
        for (; taken < run->stay_count && run->stays[taken].start_s < now_s; taken++)
            take_stay(&books, &run->stays[taken], taken, how);
        for (size_t i = 0; i < run->job_count && !(how.last_word_s && now_s > how.last_word_s); i++)
            take_job(&books, run, &run->jobs[i], now_s);
        if (!live_books_book_step(&books, &why) || !live_books_commit(&books, &why))
            fail_msg("%s", why.message);
        if (how.restart_each_step) {
            live_books_close(&books);
            assert_true(live_books_open(&books, s, path, &clock, &why));
        }
    }
    live_books_close(&books);
    return path;
}

static cJSON *answer_of(command_outcome run)
{
    if (run.exit_status != 0)
        fail_msg("%s", run.err);
    return must_have(cJSON_Parse(run.out));
}

static double ledger_saved_g(scratch *dir, const char *path)
{
    cJSON *told =
        answer_of(scratch_run(dir, "ledger", "--ledger", path, "--by", "namespace", "--json"));
    double saved_g = json_number_at(json_at(told, "totals"), "saved_carbon_g");
    assert_near(json_number_at(json_at(told, "namespaces")->child, "saved_carbon_g"), saved_g,
                1e-9);
    cJSON_Delete(told);
    return saved_g;
}

static void test_savings_worked_by_hand(void **state)
{
    for (const example *e = examples; e < examples + COUNT_OF(examples); e++) {
        scenario *s = load(*state, e->yaml, e->trace);
        run_result run = book_offline(s, e);
        double stays_g = 0;
        for (size_t i = 0; i < run.stay_count; i++)
            stays_g += run.stays[i].saving.carbon_g;
        const serving forgetful = {.restart_each_step = true, .forget_at_once = true};
        double ledger_g = ledger_saved_g(*state, book_live(*state, s, &run, forgetful));
        if (fabs(run.held_saving.carbon_g - e->saved_g) + fabs(stays_g - e->saved_g) +
                fabs(ledger_g - e->saved_g) >
            1e-6)
            fail_msg("%s: %g g offline, %g in its stays and %g in the ledger, not %g", e->name,
                     run.held_saving.carbon_g, stays_g, ledger_g, e->saved_g);
        assert_int_equal(run.job_pauses, e->pauses);
        assert_int_equal(run.job_rescales, e->rescales);
        assert_true(run.jobs_shifted == 1 && run.pods_held == 2);
        result_release(&run);
        scenario_free(s);
    }
}

static void test_the_ledger_agrees_with_a_simulation(void **state)
{
    scenario *s =
        load(*state,
             SITES(", pue: 1.2, solar: {peakW: 150, series: 1}, battery: {capacityWh: 50}") SITE_B,
             HEADER "long,0,10800,5,2,true,300,1,1,18000,4,10800,1,1\n"
                    "elastic,600,10800,4,2,true,60,3,0.95,21600,0,10800,1,1\n"
                    "gang,1000,3000,2,3,false,0,1,1,14400,0,3000,1,1\n");
    run_result run = run_with_options(s, "marginal", (run_options){.keep_steps = true});
    assert_true(run.jobs_shifted == 3 && run.job_pauses > 0 && run.job_rescales > 0);
    const char *path = book_live(*state, s, &run, (serving){.restart_each_step = true});
    cJSON *told =
        answer_of(scratch_run(*state, "ledger", "--ledger", path, "--by", "job", "--json"));
    const cJSON *totals = json_at(told, "totals");
    assert_true(run.held_saving.carbon_g > 10);
    assert_near(json_number_at(totals, "jobs_saved_carbon_g"), run.held_saving.carbon_g, 1e-4);
    assert_near(json_number_at(totals, "saved_money"), run.held_saving.money, 1e-8);
    assert_near(json_number_at(totals, "pods_held"), (double)run.pods_held, 0);
    const cJSON *last = cJSON_GetArrayItem(json_at(told, "jobs"), 2);
    assert_string_equal(json_text_at(last, "name"), "long");
    assert_near(json_number_at(last, "carbon_g"), run.jobs[0].usage.carbon_g, 1e-6);
    assert_near(json_number_at(last, "saved_carbon_g"), run.jobs[0].saving.carbon_g, 1e-4);
    assert_near(json_number_at(last, "resumes"), (double)run.jobs[0].stretch_count - 1, 0);
    cJSON_Delete(told);

    command_outcome explained = scratch_run(*state, "explain", "long", "--scenario",
                                            scratch_path(*state, "scenario.yaml"), "--json");
    told = answer_of(explained);
    assert_near(json_number_at(json_at(json_at(told, "job"), "saved"), "carbon_g"),
                run.jobs[0].saving.carbon_g, 1e-6);
    cJSON_Delete(told);
    result_release(&run);
    scenario_free(s);
}

static const char *ledger_of(scratch *dir, const example *e, serving how)
{
    scenario *s = load(dir, e->yaml, e->trace);
    run_result run = book_offline(s, e);
    const char *path = book_live(dir, s, &run, how);
    result_release(&run);
    scenario_free(s);
    return path;
}

/* At once at site b, its 16.8 kWh of work emit 16,800 g. With its resume at site a, 1,685 g. */
static const example week = {
    "a week",
    "version: 1\nname: week\nstart: 2024-06-01T00:00:00Z\nstep: 2h\nduration: 10d\n"
    "nodeTypes:\n  box: {cpu: 40, memory: 64Gi, watts: [100, 500]}\nworkload: {file: trace.csv}\n"
    "sites:\n  - {name: a, nodes: {box: 1}, grid: {carbon: 100}}\n" SITE_B,
    JOB(604800, 0),
    {{0, 80, 1}, {100, 188.5, 1}},
    1,
    16800 - 1685};

static void test_a_job_may_outlast_the_retention(void **state)
{
    const char *path = ledger_of(*state, &week, (serving){.forget_at_once = true});
    database db;
    failure why;
    char *text;
    size_t size;
    assert_true(ledger_file_read(&db, path, &why));
    exposition e = {open_memstream(&text, &size)};
    ledger_metrics_expose(&db, &e);
    fclose(e.to);
    assert_near(strtod(strchr(strstr(text, "\nsunward_job_saved"), ' '), NULL), week.saved_g, 1e-3);
    assert_near(strtod(strchr(strstr(text, "\nsunward_hold_saved_carbon"), ' '), NULL),
                week.saved_g, 1e-3);
    assert_near(
        database_number(
            &db, database_select(
                     &db, "SELECT (SELECT count(*) FROM jobs) + (SELECT count(*) FROM job_stays) +"
                          " (SELECT count(*) FROM retired_job_stays)")),
        0, 0);
    assert_true(database_ok(&db, &why));
    free(text);
    database_close(&db);
}

static void test_a_job_whose_end_is_never_told_is_booked_by_its_stays(void **state)
{
    const char *path = ledger_of(*state, &week, (serving){.last_word_s = 110 * H});
    assert_near(ledger_saved_g(*state, path), week.saved_g, 1e-6);
    database db;
    database_open(&db, path, SQLITE_OPEN_READONLY);
    /* Its pods still ran at the looks after 134, 158 and 182 hours. */
    assert_near(database_number(&db, database_select(&db, "SELECT due_s FROM jobs")),
                START_S + 206 * H, 0);
    database_close(&db);
}

static void test_a_job_and_its_held_pods_count_once(void **state)
{
    const char *path = ledger_of(*state, &examples[1], (serving){.pods_held = true});
    assert_near(ledger_saved_g(*state, path), 45, 1e-6);
}

static void test_nothing_is_claimed_for_a_site_that_sunward_did_not_choose(void **state)
{
    const char *path = ledger_of(*state, &examples[4], (serving){.pinned = true});
    assert_near(ledger_saved_g(*state, path), 90 - 70, 1e-6);
}

static void test_explain_shows_what_a_job_ran(void **state)
{
    const char *path = ledger_of(*state, &examples[2], (serving){0});
    const char *const names[] = {"ml/train", "rank-5"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cJSON *told =
            answer_of(scratch_run(*state, "explain", names[i], "--ledger", path, "--json"));
        const cJSON *job = json_at(told, "job"), *first = json_at(job, "ran")->child;
        assert_int_equal(cJSON_GetArraySize(json_at(job, "ran")), 2);
        assert_near(json_number_at(first, "start_s"), START_S + 2 * H, 0);
        assert_near(json_number_at(first, "scale"), 2, 0);
        assert_near(json_number_at(job, "work_s"), 2 * H, 1e-6);
        assert_near(json_number_at(json_at(job, "used"), "energy_wh"), 300, 1e-6);
        assert_near(json_number_at(json_at(job, "saved"), "carbon_g"), 50, 1e-6);
        cJSON_Delete(told);
    }
    const char *text = scratch_run(*state, "explain", "train", "--ledger", path).out;
    assert_contains(text, "Job ml/train has 2 pods");
    assert_contains(text, "it saved 0.050 kg CO2");
}

/* Pods come up one by one, and a queue's next pod follows its last after a moment. */
static void test_brief_states_make_no_stretch(void **state)
{
    (void)state;
    job_history job = {.pods = 1, .freedom = {.max_scale = 2}};
    const double spans[][2] = {{0, 100}, {2, 100}, {101, 200}, {102, 300}, {400, 500}};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        job_history_add(&job, (job_stay){"a", spans[i][0], spans[i][1]});
    size_t count;
    sw_stretch *got = job_stretches(&job, 5, &count);
    const sw_stretch want[] = {{0, 200, 2}, {200, 300, 1}, {400, 500, 1}};
    assert_int_equal(count, COUNT_OF(want));
    for (size_t i = 0; i < COUNT_OF(want); i++)
        assert_true(got[i].start_s == want[i].start_s && got[i].end_s == want[i].end_s &&
                    got[i].scale == want[i].scale);
    free(got);
    free(job.stays);
}

static double replayed_saving_g(scratch *dir, const char *path, const char *from)
{
    cJSON *told = answer_of(scratch_run(dir, "report", "--ledger", path, "--from", from, "--json"));
    double saved_g =
        json_number_at(cJSON_GetArrayItem(json_at(told, "savings"), 0), "saved_carbon_g");
    cJSON_Delete(told);
    return saved_g;
}

static void test_the_reports_baseline_runs_a_job_at_once(void **state)
{
    for (const example *e = examples; e < examples + 4; e++)
        for (int pinned = 0; pinned < 2; pinned++) {
            const char *path = ledger_of(*state, e, (serving){.pinned = pinned});
            assert_near(replayed_saving_g(*state, path, "2024-06-01"), e->saved_g, 1e-6);
        }
    /* From 03:00, the paused job ran 1.5 of its 2.5 hours, so 1.2 of work: 60 + 4 g at once. */
    const char *path = ledger_of(*state, &examples[1], (serving){0});
    assert_near(replayed_saving_g(*state, path, "2024-06-01T03:00Z"), 64 - 35, 1e-6);
}

static void test_a_replay_in_pieces_gives_the_same(void **state)
{
    database db;
    record r;
    failure why;
    cJSON *report = must_have(cJSON_CreateObject());
    assert_true(ledger_file_read(&db, ledger_of(*state, &examples[2], (serving){0}), &why));
    assert_true(record_open(&db, -INFINITY, INFINITY, &r, &why));
    r.piece_pods = 0;
    assert_true(savings_put(&r, "marginal", report, &why));
    assert_near(json_number_at(report, "replay_cuts"), 9, 0);
    assert_near(json_number_at(json_at(report, "savings")->child, "saved_carbon_g"), 50, 1e-6);
    cJSON_Delete(report);
    record_close(&r);
    database_close(&db);
}

static void test_no_replay_runs_a_job_before_its_nodes_came(void **state)
{
    const char *path = ledger_of(*state, &examples[1], (serving){0});
    database db;
    database_open(&db, path, SQLITE_OPEN_READWRITE);
    database_script(&db, "UPDATE node_spans SET from_s = (SELECT min(start_s) FROM stays)");
    assert_string_equal(db.message, "");
    database_close(&db);
    assert_near(replayed_saving_g(*state, path, "2024-06-01"), 0, 1e-6);
    assert_contains(scratch_run(*state, "report", "--ledger", path).out, "(1 here)");
}

static void test_an_export_has_the_job_at_once_and_at_its_site(void **state)
{
    const char *path = ledger_of(*state, &examples[2], (serving){.pinned = true});
    command_outcome run = scratch_run(*state, "report", "--ledger", path, "--export",
                                      scratch_path(*state, "x"), "--json");
    cJSON *told = answer_of(run);
    /* Ten cores ran for three hours, and did the work of two. */
    assert_near(json_number_at(json_at(told, "savings")->child, "lost_core_hours"), 10, 1e-6);
    assert_null(strstr(run.out, "less work"));
    cJSON_Delete(told);
    const char *pods = scratch_read(*state, "x/pods.csv");
    assert_contains(pods, ",a\n0,7200,ml/rank-1#");
    assert_null(strstr(pods, "rank-2"));
}

static void test_both_reports_draw_the_jobs(void **state)
{
    scratch *dir = *state;
    const char *path = ledger_of(dir, &examples[2], (serving){0});
    char *page = browser_render(
        dir, scratch_run(dir, "report", "--ledger", path, "--out", scratch_path(dir, "live")),
        "live/report.html");
    assert_contains(page, "1 of 1 job waited, paused or scaled");
    assert_contains(page, "saved 50.00 g of");
    assert_contains(page, "thicker at a larger scale");
    free(page);
    page = browser_render(dir,
                          scratch_run(dir, "simulate", scratch_path(dir, "scenario.yaml"), "--out",
                                      scratch_path(dir, "offline")),
                          "offline/report.html");
    assert_contains(page, "When the largest jobs waited and ran");
    free(page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_savings_worked_by_hand),
        scratch_test(test_the_ledger_agrees_with_a_simulation),
        scratch_test(test_a_job_may_outlast_the_retention),
        scratch_test(test_a_job_whose_end_is_never_told_is_booked_by_its_stays),
        scratch_test(test_a_job_and_its_held_pods_count_once),
        scratch_test(test_nothing_is_claimed_for_a_site_that_sunward_did_not_choose),
        scratch_test(test_explain_shows_what_a_job_ran),
        cmocka_unit_test(test_brief_states_make_no_stretch),
        scratch_test(test_the_reports_baseline_runs_a_job_at_once),
        scratch_test(test_a_replay_in_pieces_gives_the_same),
        scratch_test(test_no_replay_runs_a_job_before_its_nodes_came),
        scratch_test(test_an_export_has_the_job_at_once_and_at_its_site),
        scratch_test(test_both_reports_draw_the_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
