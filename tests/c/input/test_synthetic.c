#include "loading.h"
#include "scenario/synthetic.h"
#include "scenario/trace_file.h"

enum { HOUR_S = 3600, DAY_S = 86400 };

static void test_built_in_suits_a_short_live_replay(void **state)
{
    (void)state;
    scenario *s = load_path(NULL, NULL);
    assert_true(s->synthetic);
    assert_int_equal(s->notice_count, 0);
    assert_in_range(s->workload.count, 900, 1100);
    double core_hours = (double)s->node_count * s->node_types[0].cpu * s->duration_s / HOUR_S;
    assert_near(trace_core_hours(&s->workload, s->duration_s) / core_hours, 0.375, 0.075);

    const series *carbon = &s->sites[0].carbon_g_per_kwh;
    assert_true(series_at(carbon, s->start_s - 14 * DAY_S) > 0);
    assert_true(series_at(carbon, s->start_s + s->duration_s + 3 * DAY_S - 1) > 0);
    scenario_free(s);
}

static bool same_first_day(const scenario *a, const scenario *b)
{
    bool same = true;
    for (int time_s = -DAY_S; time_s < DAY_S; time_s += 600)
        same = same && series_at(&a->sites[1].carbon_g_per_kwh, a->start_s + time_s) ==
                           series_at(&b->sites[1].carbon_g_per_kwh, a->start_s + time_s);
    return same;
}

static void test_seed_alone_decides(void **state)
{
    (void)state;
    scenario *brief = load_path(NULL, SET("duration=1d"));
    scenario *longer = load_path(NULL, SET("duration=5d", "step=1h"));
    scenario *reseeded = load_path(NULL, SET("duration=1d", "seed=2"));
    assert_true(same_first_day(brief, longer));
    assert_false(same_first_day(brief, reseeded));
    for (size_t i = 0; i < brief->workload.count; i++) {
        const trace_pod *a = &brief->workload.pods[i], *b = &longer->workload.pods[i];
        assert_string_equal(a->name, b->name);
        assert_true(a->arrival_s == b->arrival_s && a->duration_s == b->duration_s &&
                    a->cpu == b->cpu);
    }
    assert_true(longer->workload.pods[brief->workload.count].arrival_s >= DAY_S);
    assert_true(brief->workload.pods[0].duration_s != reseeded->workload.pods[0].duration_s);
    scenario_free(brief);
    scenario_free(longer);
    scenario_free(reseeded);
}

static void test_sun_follows_place_and_season(void **state)
{
    (void)state;
    const double solstice_s = JUNE_1_S + 20 * DAY_S;
    static const struct {
        const char *name;
        double latitude_deg, longitude_deg, hour, least, most;
    } rows[] = {
        {"overhead on the tropic", 23.44, 0, 12, 0.999, 1},
        {"midnight there", 23.44, 0, 0, 0, 0},
        {"noon a quarter turn east", 23.44, 90, 6, 0.999, 1},
        {"midnight sun", 80, 0, 0, 0.1, 0.25},
        {"polar night", -80, 0, 12, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        synthetic_place place = {1, rows[i].latitude_deg, rows[i].longitude_deg};
        double output =
            synthetic_model_named("solar")->at(&place, 1, solstice_s + rows[i].hour * HOUR_S);
        if (!(output >= rows[i].least && output <= rows[i].most))
            fail_msg("%s: %g", rows[i].name, output);
    }
}

static void test_series_keep_near_their_level_and_persist(void **state)
{
    (void)state;
    static const char *const names[] = {"wind", "carbon", "price"};
    const synthetic_place place = {7, 48, 11};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const synthetic_model *model = synthetic_model_named(names[i]);
        double sum = 0, hourly_change = 0, weekly_change = 0, level = model->usual_level;
        for (int hour = 0; hour < 8760; hour++) {
            double time_s = JUNE_1_S + hour * HOUR_S, now = model->at(&place, level, time_s);
            sum += now;
            hourly_change += fabs(model->at(&place, level, time_s + HOUR_S) - now);
            weekly_change += fabs(model->at(&place, level, time_s + 7 * DAY_S) - now);
        }
        assert_near(sum / 8760 / level, 1, 0.2);
        assert_true(hourly_change < weekly_change / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_built_in_suits_a_short_live_replay),
        cmocka_unit_test(test_seed_alone_decides),
        cmocka_unit_test(test_sun_follows_place_and_season),
        cmocka_unit_test(test_series_keep_near_their_level_and_persist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
