/* `sunward quote` on a scenario, on regions with a fake feed, and on a running Sunward. */
#include <stdlib.h>

#include "feeds/feed_bench.h"
#include "support/live_rig.h"
#include "text/timestamp.h"

/* Four busy cores add 400 W. Site a is clean from 08:00 to 10:00 and from 14:00 to 16:00. */
#define SCENARIO                                                                               \
    "start: 2024-06-03T00:00:00Z\nduration: 3d\n"                                              \
    "series: {day: {tariff: {timeZone: UTC, default: 400, windows: [\n"                        \
    "  {from: '08:00', to: '10:00', rate: 100}, {from: '14:00', to: '16:00', rate: 120}]}}}\n" \
    "nodeTypes: {small: {cpu: 4, memory: 8Gi, watts: [100, 500]}}\n"                           \
    "sites:\n"                                                                                 \
    "- {name: a, nodes: {small: 4}, grid: {carbon: day, price: 100}}\n"                        \
    "- {name: b, nodes: {small: 2}, grid: {carbon: 300, price: 50}}\n"                         \
    "- {name: c, nodes: {small: 2}, grid: {carbon: 350}}\n"

/* The arguments are parted by spaces. */
PRINTF_LIKE(2) static command_outcome quote(scratch *dir, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&line, format, arguments) >= 0);
    va_end(arguments);
    const char *argv[40] = {"quote"};
    char *rest = line;
    for (size_t i = 1; i + 1 < COUNT_OF(argv) && rest; i++)
        argv[i] = strsep(&rest, " ");
    command_outcome outcome = scratch_run_list(dir, argv);
    free(line);
    return outcome;
}

static cJSON *answer_of(command_outcome outcome)
{
    if (outcome.exit_status != 0)
        fail_msg("status %d: %s", outcome.exit_status, outcome.err);
    return must_have(cJSON_Parse(outcome.out));
}

static const cJSON *site_row(const cJSON *answer, const char *name)
{
    const cJSON *row = json_at(answer, "sites")->child;
    while (row && strcmp(json_text_at(row, "site"), name) != 0)
        row = row->next;
    return row;
}

static void test_plans_worked_out_by_hand(void **state)
{
    static const struct {
        const char *flags, *site, *start;
        double carbon_g, money, here_g;
    } rows[] = {
        {"--duration 2h", "b", "00:00", 240, 0.04, 320},
        {"--duration 2h --max-delay 3h", "b", "00:00", 240, 0.04, 320},
        {"--duration 2h --max-delay 20h", "a", "08:00", 80, 0.08, 320},
        {"--duration 2h --max-delay 20h --at 2024-06-03T11:00", "a", "14:00", 96, 0.08, 320},
        {"--duration 2h --max-delay 20h --here b --sites c", "b", "00:00", 240, 0.04, 240},
        /* A site that states no price is not a free one. */
        {"--duration 2h --max-delay 20h --objective money", "b", "00:00", 240, 0.04, 320},
        {"--duration 2h --objective energy --set sites.b.pue=1.1 --here b --sites a", "a", "00:00",
         320, 0.08, 264},
        /* The scenario's objective counts as the flag does. */
        {"--duration 2h --set policies.marginal.objective=energy --set sites.b.pue=1.1 --here b "
         "--sites a",
         "a", "00:00", 320, 0.08, 264},
        {"--duration 2h --pods 3", "a", "00:00", 960, 0.24, 960},
        {"--duration 2h --utilization 0.5", "b", "00:00", 120, 0.02, 160},
        {"--duration 2h --set sites.b.pue=1.5", "c", "00:00", 280, NAN, 320},
        {"--duration 4h --max-delay 20h --pausable", "a", "08:00", 176, 0.16, 640},
        {"--duration 4h --max-delay 30d --pausable", "a", "08:00", 160, 0.16, 640},
        {"--duration 4h --max-delay 10h --max-scale 2 --sites a", "a", "08:00", 160, 0.16, 640},
        {"--duration 2h --set sites.b.grid.carbon=400 --here b --sites a", "b", "00:00", 320, 0.04,
         320},
    };
    scratch *dir = *state;
    const char *path = scratch_write(dir, "s.yaml", SCENARIO);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome outcome =
            quote(dir, "--scenario %s --cpu 4 --json %s", path, rows[i].flags);
        cJSON *answer = answer_of(outcome);
        const cJSON *best = json_at(answer, "best");
        double money = json_number_at(best, "money");
        double saved_g = json_number_at(json_at(answer, "saving"), "carbon_g");
        if (strcmp(json_text_at(best, "site"), rows[i].site) != 0 ||
            strncmp(json_text_at(best, "start") + strlen("2024-06-03T"), rows[i].start, 5) != 0 ||
            !(fabs(json_number_at(best, "carbon_g") - rows[i].carbon_g) < 0.5) ||
            !(fabs(saved_g - (rows[i].here_g - rows[i].carbon_g)) < 0.5) ||
            (isnan(rows[i].money) ? !isnan(money) : !(fabs(money - rows[i].money) < 1e-3)))
            fail_msg("%s: %s", rows[i].flags, outcome.out);
        cJSON_Delete(answer);
    }
}

/* Power that a limit withholds costs nothing, and must not pass for a saving. */
static void test_a_site_must_keep_its_limit(void **state)
{
    static const struct {
        const char *flags, *site, *start, *status_of_b;
    } rows[] = {
        {"", "c", "T00:00", "no_room"},
        {"--max-delay 2h", "c", "T00:00", "no_room"},
        {"--max-delay 2h --pausable", "c", "T00:00", "no_room"},
        {"--max-delay 2h --pausable --set sites.b.grid.limitFirst=true", "c", "T00:00", "no_room"},
        {"--max-delay 8h --set sites.b.grid.maxImportW=300", "c", "T00:00", "no_room"},
        {"--max-delay 8h", "b", "T05:", "quoted"},
        {"--max-delay 8h --pausable", "b", "T05:", "quoted"},
    };
    scratch *dir = *state;
    const char *path = scratch_write(dir, "s.yaml", SCENARIO);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome outcome = quote(
            dir,
            "--scenario %s --cpu 4 --duration 2h --sites b,c --set sites.b.grid.maxImportW=cap "
            "--set series.cap.tariff.timeZone=UTC --set series.cap.tariff.default=5000 "
            "--set series.cap.tariff.windows=[{\"from\":\"00:00\",\"to\":\"05:00\",\"rate\":300}] "
            "--json%s%s",
            path, *rows[i].flags ? " " : "", rows[i].flags);
        cJSON *answer = answer_of(outcome);
        const cJSON *best = json_at(answer, "best");
        if (strcmp(json_text_at(best, "site"), rows[i].site) != 0 ||
            !strstr(json_text_at(best, "start"), rows[i].start) ||
            strcmp(json_text_at(site_row(answer, "b"), "status"), rows[i].status_of_b) != 0)
            fail_msg("%s: %s", rows[i].flags, outcome.out);
        assert_contains(json_text_at(json_at(answer, "here_now"), "problem"), "import limit");
        assert_null(json_at(json_at(answer, "saving"), "carbon_g"));
        cJSON_Delete(answer);
    }
}

static void test_text_and_fields(void **state)
{
    scratch *dir = *state;
    char *job = must_format("--scenario %s --cpu 4 --duration 2h --max-delay 20h",
                            scratch_write(dir, "s.yaml", SCENARIO));
    const char *text = quote(dir, "%s", job).out;
    assert_contains(text, "Run it at a from 2024-06-03T08:00:00Z");
    assert_contains(text, "Against a now, that saves 240.0 g CO2 (75.0%)");
    assert_string_equal(quote(dir, "%s --field site", job).out, "a\n");
    assert_string_equal(quote(dir, "%s --field wait_s", job).out, "28800\n");
    assert_string_equal(quote(dir, "%s --sites c --field money", job).out, "null\n");
    assert_contains(quote(dir, "%s --here b --pods 3", job).out,
                    "Against b now there is no figure: it has no room");
    assert_contains(quote(dir, "%s --duration 4d --pausable", job).out, "beyond the forecasts");
    free(job);
}

static void test_a_site_without_nodes_takes_the_catalogues_machine(void **state)
{
    scratch *dir = *state;
    const char *path = scratch_write(dir, "s.yaml", SCENARIO "- {name: d, grid: {carbon: 500}}\n");
    static const char *const sizes[] = {"--gpu 1 --gpu-model T4", "--gpu 1 --gpu-model H100",
                                        "--instance p4d.24xlarge"};
    double watts[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cJSON *answer =
            answer_of(quote(dir, "--scenario %s --duration 1h --json %s", path, sizes[i]));
        watts[i] = json_number_at(site_row(answer, "d"), "added_w");
        assert_near(json_number_at(site_row(answer, "d"), "carbon_g"), watts[i] / 2, 0.1);
        assert_string_equal(json_text_at(json_at(answer, "best"), "site"), i < 2 ? "d" : "b");
        cJSON_Delete(answer);
    }
    assert_near(watts[1] - watts[0],
                sw_gpu_model_named("H100")->full_w - sw_gpu_model_named("T4")->full_w, 1);
    assert_true(watts[2] > 8 * sw_gpu_model_named("A100")->full_w);
}

static void assert_refused(command_outcome outcome, int exit_status, const char *words)
{
    assert_contains(outcome.err, words);
    assert_int_equal(outcome.exit_status, exit_status);
    assert_string_equal(outcome.out, "");
}

static void test_exit_statuses(void **state)
{
    static const struct {
        const char *flags;
        int exit_status;
        const char *words;
    } rows[] = {
        {"--json", 2, "--duration is missing"},
        {"--duration 0s", 2, "--duration must be from 1s to 366d"},
        {"--duration 1h --pods 1.5", 2, "--pods must be a whole number"},
        {"--duration 1h --memory lots", 2, "--memory must be a size"},
        {"--duration 1h --here z", 2, "unknown site \"z\""},
        {"--duration 1h --regions nowhere", 2, "give one of"},
        {"--duration 1h --objective cost", 2, "--objective: "},
        {"--duration 1h --at 2025-01-01", 2, "--at must be within the scenario"},
        {"--duration 1h --instance m99", 2, "no size for the instance type"},
        {"--duration 1h --gpu 1 --gpu-model Q7", 2, "unknown GPU model"},
        {"--duration 1h --field region", 2, "--field takes site"},
        {"--duration 1h --sites c --objective money", 3, "At c, it has no price"},
        {"--duration 1h --cpu 5", 4, "no open node is large enough"},
        {"--duration 1h --cpu 4 --pods 5 --max-delay 9h", 4, "no room for the job in time"},
        {"--duration 1h --cpu 4 --pods 5 --max-delay 9h --pausable", 4,
         "no room for the job in time"},
    };
    scratch *dir = *state;
    const char *path = scratch_write(dir, "s.yaml", SCENARIO);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(quote(dir, "--scenario %s %s", path, rows[i].flags), rows[i].exit_status,
                       rows[i].words);
}

/* The same for a day from this hour, but for the hours 5 to 7 from it. */
static void give_day(bench *b, const char *part, const char *key, int usual, int dip)
{
    double hour_s = floor(sw_wall_s() / HOUR_S) * HOUR_S;
    arena *memory = arena_new();
    const char *times = "", *values = "";
    for (int hour = 0; hour < 24; hour++) {
        times = arena_format(memory, "%s,%.0f", times, hour_s + hour * HOUR_S);
        values = arena_format(memory, "%s,%d", values, hour >= 5 && hour < 8 ? dip : usual);
    }
    reply_json(b->service, part, "{'unix_seconds': [%s], '%s': [%s], 'unit': 'EUR/MWh'}", times + 1,
               key, values + 1);
    arena_free(memory);
}

static command_outcome quote_regions(bench *b, const char *flags)
{
    return quote(b->dir,
                 "--set series.carbon.url=%s --set series.price.url=%s --duration 1h --cpu 8 "
                 "--json --regions %s",
                 b->url, b->url, flags);
}

static void test_regions(void **state)
{
    bench *b = *state;
    give_day(b, "country=de", "co2eq", 400, 400);
    give_day(b, "country=fr", "co2eq", 500, 40);
    give_day(b, "country=uk", "co2eq", 450, 450);
    give_day(b, "bzn=DE-LU", "price", 100, 100);
    give_day(b, "bzn=FR", "price", 80, 20);
    char *flags =
        must_format("eu-central-1,eu-west-3,eu-west-2,us-east-1 --max-delay 12h --feed-cache %s",
                    scratch_path(b->dir, "cache"));
    cJSON *answer = answer_of(quote_regions(b, flags));
    const cJSON *best = json_at(answer, "best"), *saving = json_at(answer, "saving");
    double kwh = json_number_at(best, "added_w") / 1000;
    assert_string_equal(json_text_at(best, "site"), "eu-west-3");
    assert_near(json_number_at(best, "wait_s"), 4.5 * HOUR_S, 0.6 * HOUR_S);
    assert_near(json_number_at(best, "carbon_g"), 40 * kwh, 0.01);
    assert_near(json_number_at(saving, "carbon_share"), 0.9, 0.001);
    assert_near(json_number_at(saving, "money"), 0.08 * kwh, 1e-5);
    assert_near(json_number_at(site_row(answer, "eu-west-2"), "carbon_g"), 450 * kwh, 0.01);
    assert_null(json_at(site_row(answer, "eu-west-2"), "money"));
    assert_string_equal(json_text_at(site_row(answer, "us-east-1"), "status"), "no_data");
    assert_contains(json_text_at(site_row(answer, "us-east-1"), "problem"), "key");
    assert_true(cJSON_IsFalse(json_at(answer, "complete")));
    cJSON_Delete(answer);

    size_t requests = fake_seen(b->service, "GET");
    assert_int_equal(quote_regions(b, flags).exit_status, 0);
    assert_int_equal(fake_seen(b->service, "GET"), requests);
    free(flags);

    fake_reply(b->service, "/price", 500, "");
    answer = answer_of(quote_regions(b, "eu-central-1"));
    assert_near(json_number_at(json_at(answer, "best"), "carbon_g"), 400 * kwh, 0.01);
    assert_null(json_at(json_at(answer, "best"), "money"));
    cJSON_Delete(answer);

    /* With a key, any region has data. */
    reply_json(b->service, "/carbon-intensity/",
               "{'zone': 'US-MIDA-PJM', 'datetime': '%s', 'carbonIntensity': 380, 'history': "
               "[{'datetime': '%s', 'carbonIntensity': 380}]}",
               timestamp_format(floor(sw_wall_s())).text,
               timestamp_format(floor(sw_wall_s())).text);
    flags = must_format("us-east-1,eu-central-1 --sites us-east-1 --set "
                        "series.carbon.feed=electricitymaps --set series.carbon.keyFile=%s",
                        scratch_path(b->dir, "key"));
    answer = answer_of(quote_regions(b, flags));
    assert_near(json_number_at(json_at(answer, "best"), "carbon_g"), 380 * kwh, 0.01);
    cJSON_Delete(answer);
    free(flags);

    fake_reply(b->service, "/co2eq", 503, "");
    assert_refused(quote_regions(b, "eu-central-1"), 3,
                   "At eu-central-1, feed carbon/eu-central-1/carbon: HTTP 503");
    fake_silence(b->service, "/co2eq");
    assert_refused(quote_regions(b, "eu-central-1 --timeout 1s"), 3, "no reply within the timeout");
    assert_refused(quote_regions(b, "eu-centrl-1"), 2, "the nearest known one is \"eu-central-1\"");
}

static void test_a_running_sunward(void **state)
{
    rig *r = *state;
    const char *job = "--cpu 4 --duration 1h --json --redis";
    assert_refused(quote(r->dir, "%s %s", job, r->redis.address), 3, "no site is published");

    scratch_write(r->dir, "scenario.yaml",
                  "step: 1s\nnodeTypes: {small: {cpu: 4, memory: 8Gi, watts: [100, 500]}}\n"
                  "sites: [{name: a, grid: {carbon: 100}}, {name: b, grid: {carbon: 400}}]\n");
    rig_open_store(r);
    rig_put_node(r, "a1", "a", "small", 4);
    rig_put_node(r, "b1", "b", "small", 4);
    rig_put_node(r, "b2", "b", "small", 4);
    sw_store_lead(r->store);
    rig_start_serve(r, 0, 0, "10m");
    rig_await_published(r);
    assert_eventually(rig_heartbeats(r).serve.publisher != 0);
    cJSON *answer = answer_of(quote(r->dir, "%s %s", job, r->redis.address));
    assert_string_equal(json_text_at(json_at(answer, "best"), "site"), "a");
    assert_string_equal(json_text_at(json_at(answer, "here_now"), "site"), "b");
    assert_near(json_number_at(json_at(answer, "saving"), "carbon_g"), 120, 0.1);
    cJSON_Delete(answer);

    rig_put_stay(r, "ns/pod", "a1", 4, sw_wall_s(), NULL);
    rig_await_published(r);
    answer = answer_of(quote(r->dir, "%s %s", job, r->redis.address));
    assert_string_equal(json_text_at(json_at(answer, "best"), "site"), "b");
    assert_string_equal(json_text_at(site_row(answer, "a"), "status"), "no_room");
    cJSON_Delete(answer);

    redis_server_kill(&r->redis);
    assert_refused(quote(r->dir, "%s %s", job, r->redis.address), 1, "sunward: ");
}

static void test_a_running_sunwards_gpus_are_known_by_their_labels(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml", "step: 1s\nsites: [{name: a, grid: {carbon: 100}}]\n");
    const sw_node node = {sizeof node, "a1", "a", "own", 4, 64, .gpu = 1, .gpu_model = "Tesla-T4"};
    rig_open_store(r);
    assert_int_equal(sw_store_put_node(r->store, &node), SW_OK);
    sw_store_lead(r->store);
    rig_start_serve(r, 0, 0, "10m");
    rig_await_published(r);
    assert_eventually(rig_heartbeats(r).serve.publisher != 0);

    cJSON *answer = answer_of(
        quote(r->dir, "--cpu 1m --gpu 1 --duration 1h --json --redis %s", r->redis.address));
    const sw_gpu_model *t4 = sw_gpu_model_named("T4");
    assert_near(json_number_at(json_at(answer, "best"), "added_w"), t4->full_w - t4->idle_w, 0.1);
    cJSON_Delete(answer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_plans_worked_out_by_hand),
        scratch_test(test_a_site_must_keep_its_limit),
        scratch_test(test_text_and_fields),
        scratch_test(test_a_site_without_nodes_takes_the_catalogues_machine),
        scratch_test(test_exit_statuses),
        bench_test(test_regions),
        rig_test(test_a_running_sunward),
        rig_test(test_a_running_sunwards_gpus_are_known_by_their_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
