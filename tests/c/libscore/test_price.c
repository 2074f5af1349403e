#include "price/draw.h"
#include "price/run_profile.h"
#include "support/check.h"
#include "support/random_plant.h"

static swi_outlook random_outlook(uint64_t *seed, float node_w[SW_HORIZON_SLOTS])
{
    swi_outlook outlook = {.microgrid = random_microgrid(seed)};
    outlook.time_s = 600 * floor(random_between(seed, 0, 1000));
    outlook.stored_wh = random_between(seed, 0, outlook.microgrid.battery.capacity_wh);
    double peak_w = random_between(seed, 0, 6000), phase = random_between(seed, 0, 7);
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
        double sun = fmax(sin(phase + (double)slot * M_PI / 24), 0);
        outlook.expected[SW_GENERATION_W][slot] =
            (float)(peak_w * sun * random_between(seed, 0, 1));
        outlook.expected[SW_CARBON_G_PER_KWH][slot] = (float)random_between(seed, 20, 800);
        outlook.expected[SW_PRICE_PER_MWH][slot] = (float)random_between(seed, -50, 300);
        outlook.expected[SW_EXPORT_PRICE_PER_MWH][slot] = (float)random_between(seed, -20, 80);
        node_w[slot] = (float)random_between(seed, 200, 1200);
    }
    return outlook;
}

static double hours_of(const swi_outlook *outlook, size_t slot)
{
    return (SW_SLOT_S - (slot ? 0 : fmod(outlook->time_s, SW_SLOT_S))) / 3600;
}

static sw_flows dispatch(const swi_outlook *outlook, size_t slot, double load_w,
                         sw_plant_state *now)
{
    double step_s = hours_of(outlook, slot) * 3600, signals[SW_SIGNAL_COUNT];
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++)
        signals[signal] = outlook->expected[signal][slot];
    for (size_t i = 0; i < SW_GENERATORS_MAX; i++)
        now->generator_w[i] = outlook->generator_w[i][slot];
    sw_flows flows;
    assert_int_equal(outlook->plant.matrix_count
                         ? sw_plant_dispatch(&outlook->plant, &outlook->microgrid, signals, load_w,
                                             step_s, now, &flows)
                         : sw_dispatch(&outlook->microgrid, signals[SW_GENERATION_W], load_w,
                                       step_s, now->stored_wh, &flows),
                     SW_OK);
    return flows;
}

/* The site's bill by the public functions, with extra_w more load in one slot. */
static void simulate(const swi_outlook *outlook, const float *node_w, size_t extra_slot,
                     double extra_w, double bill[SWI_UNIT_COUNT])
{
    bool plain = outlook->plant.matrix_count == 0;
    sw_plant plant = plain ? default_plant(&outlook->microgrid) : outlook->plant;
    sw_plant_state now =
        plain ? (sw_plant_state){.stored_wh = {outlook->stored_wh}} : outlook->plant_state;
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
        double hours = hours_of(outlook, slot);
        sw_flows f =
            dispatch(outlook, slot, node_w[slot] + (slot == extra_slot ? extra_w : 0), &now);
        bill[SWI_GRAMS] += f.import_w * hours * outlook->expected[SW_CARBON_G_PER_KWH][slot] / 1e3;
        bill[SWI_MONEY] += (f.import_w * outlook->expected[SW_PRICE_PER_MWH][slot] -
                            f.export_w * outlook->expected[SW_EXPORT_PRICE_PER_MWH][slot]) *
                           hours / 1e6;
        bill[SWI_IMPORT_WH] += f.import_w * hours;
        bill[SWI_UNMET_WH] += f.unmet_w * hours;
    }
    for (size_t i = 0; i < plant.store_count; i++) {
        swi_units leftover = swi_leftover_value_at(outlook, plant.stores[i].efficiency);
        for (size_t unit = 0; unit < SWI_UNIT_COUNT; unit++)
            bill[unit] -= now.stored_wh[i] * leftover[unit];
    }
}

static swi_units brute_force(const swi_outlook *outlook, const float *node_w, size_t slot,
                             double extra_w, const double plain[SWI_UNIT_COUNT])
{
    double raised[SWI_UNIT_COUNT] = {0}, extra_wh = extra_w * hours_of(outlook, slot);
    simulate(outlook, node_w, slot, extra_w, raised);
    swi_units price = {0};
    for (size_t unit = 0; unit < SWI_UNIT_COUNT; unit++)
        price[unit] = (float)((raised[unit] - plain[unit]) / extra_wh);
    return price;
}

static bool prices_agree(swi_units a, swi_units b)
{
    static const double tolerances[SWI_UNIT_COUNT] = {1e-4, 1e-7, 1e-4, 1e-4};
    for (size_t unit = 0; unit < SWI_UNIT_COUNT; unit++)
        if (!(fabsf(a[unit] - b[unit]) <= tolerances[unit]))
            return false;
    return true;
}

/* The slots in which the price is what extra_w more load really adds. */
static size_t count_agreeing(uint64_t seed, double extra_w, size_t *via_battery)
{
    float node_w[SW_HORIZON_SLOTS];
    swi_outlook outlook = random_outlook(&seed, node_w);
    swi_units prices[SW_HORIZON_SLOTS] = {{0}};
    swi_future future = swi_future_of(&outlook, 1);
    swi_add_prices(&future, node_w, prices, &(swi_battery_course){0});
    double plain[SWI_UNIT_COUNT] = {0};
    simulate(&outlook, node_w, 0, 0, plain);

    size_t agreeing = 0;
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
        agreeing += prices_agree(prices[slot], brute_force(&outlook, node_w, slot, extra_w, plain));
        *via_battery += prices[slot][SWI_IMPORT_WH] != 0 && prices[slot][SWI_IMPORT_WH] != 1;
    }
    return agreeing;
}

/* The price is a slope. A whole watt now and then reaches past a kink, such as the battery running
 * empty a slot sooner, so the exact check uses a far smaller load. */
static void test_price_agrees_with_brute_force(void **state)
{
    (void)state;
    enum { SEEDS = 150 };
    size_t via_battery = 0, with_one_watt = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        if (count_agreeing(seed, 1e-4, &via_battery) != SW_HORIZON_SLOTS)
            fail_msg("seed %u", seed);
        with_one_watt += count_agreeing(seed, 1, &(size_t){0});
    }
    print_message("one watt: %zu of %d slots agree\n", with_one_watt, SEEDS * SW_HORIZON_SLOTS);
    assert_true(with_one_watt > 0.99 * SEEDS * SW_HORIZON_SLOTS);
    assert_true(via_battery > 0.1 * SEEDS * SW_HORIZON_SLOTS);
}

static void test_simulating_again_agrees_with_the_backward_pass(void **state)
{
    (void)state;
    enum { SEEDS = 300 };
    size_t with_one_watt = 0;
    for (unsigned first = 1; first <= SEEDS; first++) {
        uint64_t seed = first;
        float node_w[SW_HORIZON_SLOTS];
        swi_outlook outlook = random_outlook(&seed, node_w);
        outlook.plant = default_plant(&outlook.microgrid);
        outlook.plant_state =
            (sw_plant_state){{outlook.expected[SW_GENERATION_W][0]}, {outlook.stored_wh}};
        for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
            outlook.generator_w[0][slot] = outlook.expected[SW_GENERATION_W][slot];

        swi_units backward[SW_HORIZON_SLOTS] = {{0}}, slope[SW_HORIZON_SLOTS] = {{0}};
        swi_units watt[SW_HORIZON_SLOTS] = {{0}};
        swi_future future = swi_future_of(&outlook, 0.85);
        swi_add_prices(&future, node_w, backward, &(swi_battery_course){0});
        swi_add_plant_prices(&future, node_w, 1e-4, slope);
        swi_add_plant_prices(&future, node_w, 1, watt);
        for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
            if (!prices_agree(slope[slot], backward[slot]))
                fail_msg("seed %u, slot %zu", first, slot);
            with_one_watt += prices_agree(watt[slot], backward[slot]);
        }
    }
    print_message("one watt: %zu of %d slots agree\n", with_one_watt, SEEDS * SW_HORIZON_SLOTS);
    assert_true(with_one_watt > 0.99 * SEEDS * SW_HORIZON_SLOTS);
}

/* Stopping each run early must not change what it finds. */
static void test_any_matrix_is_priced_as_by_brute_force(void **state)
{
    (void)state;
    for (unsigned first = 1; first <= 60; first++) {
        uint64_t seed = first;
        float node_w[SW_HORIZON_SLOTS];
        swi_outlook outlook = random_outlook(&seed, node_w);
        outlook.plant = random_plant(&seed, &outlook.microgrid, &outlook.plant_state);
        for (size_t i = 0; i < outlook.plant.generator_count; i++) {
            for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
                outlook.generator_w[i][slot] =
                    outlook.expected[SW_GENERATION_W][(slot + 5 * i) % SW_HORIZON_SLOTS];
            outlook.plant_state.generator_w[i] = outlook.generator_w[i][0];
        }

        swi_units prices[SW_HORIZON_SLOTS] = {{0}};
        swi_future future = swi_future_of(&outlook, 1);
        swi_add_plant_prices(&future, node_w, 1, prices);
        double plain[SWI_UNIT_COUNT] = {0};
        simulate(&outlook, node_w, 0, 0, plain);
        for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
            if (!prices_agree(prices[slot], brute_force(&outlook, node_w, slot, 1, plain)))
                fail_msg("seed %u, slot %zu", first, slot);
    }
}

/* How far the price of 1,500 W for one slot is from what that really adds, in Wh imported for each
 * Wh drawn: for the whole draw, and for its first watt. */
static void add_draw_errors(uint64_t seed, bool battery, double *whole, double *first)
{
    float node_w[SW_HORIZON_SLOTS], booked_w[SWI_CELLS_MAX];
    swi_outlook outlook = random_outlook(&seed, node_w);
    if (!battery)
        outlook.stored_wh = outlook.microgrid.battery.capacity_wh = 0;
    for (size_t cell = 0; cell < SWI_CELLS_MAX; cell++)
        booked_w[cell] = node_w[cell / SWI_SLOT_CELLS];
    swi_future future = swi_future_of(&outlook, 1);
    swi_units by_cell[SWI_CELLS_MAX], by_slot[SW_HORIZON_SLOTS] = {{0}};
    swi_price_draw(&future, 1, &(swi_draw){booked_w, 1500, 0.5, SWI_CELLS_MAX}, by_cell);
    swi_add_prices(&future, node_w, by_slot, &(swi_battery_course){0});
    double plain[SWI_UNIT_COUNT] = {0};
    simulate(&outlook, node_w, 0, 0, plain);
    for (size_t slot = 1; slot < SW_HORIZON_SLOTS; slot++) {
        swi_units real = brute_force(&outlook, node_w, slot, 1500, plain);
        swi_units price = by_cell[slot * SWI_SLOT_CELLS];
        if (!battery && !prices_agree(price, real))
            fail_msg("slot %zu", slot);
        *whole += fabsf(price[SWI_IMPORT_WH] - real[SWI_IMPORT_WH]);
        *first += fabsf(by_slot[slot][SWI_IMPORT_WH] - real[SWI_IMPORT_WH]);
    }
}

/* It is exact without a battery. With one it is an estimate. */
static void test_a_whole_draw_is_priced_as_by_brute_force(void **state)
{
    (void)state;
    double whole = 0, first = 0;
    for (unsigned seed = 1; seed <= 60; seed++) {
        add_draw_errors(seed, false, &(double){0}, &(double){0});
        add_draw_errors(seed, true, &whole, &first);
    }
    print_message("mean error %.3f, and %.3f by the first watt\n", whole / 5700, first / 5700);
    assert_true(whole < first / 3);
}

static double grams_per_wh_in_an_hour(double generation_w)
{
    swi_outlook outlook = {.microgrid = SW_MICROGRID_INIT};
    float node_w[SW_HORIZON_SLOTS];
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
        outlook.expected[SW_GENERATION_W][slot] = (float)generation_w;
        outlook.expected[SW_CARBON_G_PER_KWH][slot] = 400;
        node_w[slot] = 1000;
    }
    swi_plan plan;
    swi_plan_site(&outlook, node_w, &plan);
    return plan.per_wh[SWI_GRAMS][2];
}

static void test_a_thin_surplus_costs_more_than_a_wide_one(void **state)
{
    (void)state;
    assert_near(grams_per_wh_in_an_hour(500), 0.4, 1e-6);
    assert_near(grams_per_wh_in_an_hour(1100), 0.3, 1e-6);
    assert_near(grams_per_wh_in_an_hour(2000), 0.1, 1e-6);
    assert_near(grams_per_wh_in_an_hour(5000), 0, 0);
}

static void test_a_run_is_priced_slot_by_slot(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double start_s, duration_s, grams;
    } rows[] = {
        {"inside the first slot", 600, 900, 0.25 * 1},
        {"across three", 900, 3600, 0.25 * 1 + 0.5 * 2 + 0.25 * 3},
        {"the plan is two slots old", 3600, 1800, 0.5 * 3},
        {"past the horizon", 47.5 * 3600, 3600, 0.5 * 96 + 0.5 * 7},
        {"the plan has run out", 100 * 3600, 7200, 2 * 7},
    };
    swi_plan plan = {.mean_per_wh = {7}};
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        plan.per_wh[SWI_GRAMS][slot] = (float)slot + 1;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        swi_run_profile run;
        swi_profile_run(rows[i].start_s, rows[i].duration_s, NULL, &run);
        double grams = swi_watt_cost(&plan, &run, SWI_GRAMS);
        if (fabs(grams - rows[i].grams) > 1e-4)
            fail_msg("%s: %g g", rows[i].name, grams);
    }
}

/* Run times are exponential with a mean of an hour, and each pod is watched for at most an hour,
 * so the pods that have ended ran for only 17 minutes on average. */
static void test_survival_counts_running_pods(void **state)
{
    (void)state;
    swi_ages ended = {0}, running = {0};
    for (uint64_t i = 0, seed = 1; i < 20000; i++) {
        double run_s = -3600 * log(1 - random_between(&seed, 0, 1));
        double watched_s = random_between(&seed, 0, 3600);
        swi_ages_add(run_s < watched_s ? &ended : &running, fmin(run_s, watched_s));
    }
    swi_survival survival = swi_survival_fit(&ended, &running);
    assert_near(swi_survival_run_s(&survival, 3840), 3600 * (1 - exp(-3840.0 / 3600)), 40);
    assert_true(swi_survival_run_s(&survival, INFINITY) > 3600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_price_agrees_with_brute_force),
        cmocka_unit_test(test_simulating_again_agrees_with_the_backward_pass),
        cmocka_unit_test(test_any_matrix_is_priced_as_by_brute_force),
        cmocka_unit_test(test_a_whole_draw_is_priced_as_by_brute_force),
        cmocka_unit_test(test_a_thin_surplus_costs_more_than_a_wide_one),
        cmocka_unit_test(test_a_run_is_priced_slot_by_slot),
        cmocka_unit_test(test_survival_counts_running_pods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
