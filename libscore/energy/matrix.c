/* The dispatch matrix of de Courchelle et al., "Green energy efficient scheduling management".
 *
 * Each element has one net flow, so nothing gives and takes at once, and a destination that is also
 * a backup first gives up what it takes. Flows then never jump as the load grows, which is what
 * lets a watt have a price. */
#include "energy/dispatch.h"
#include "energy/plant.h"

typedef enum { GIVING, TAKING } direction;

typedef struct {
    double limit_w[2][SW_ELEMENT_COUNT]; /* By direction. */
    double given_w[SW_ELEMENT_COUNT];    /* Negative while it takes. */
} bus;

/* As floats, so that a plan, whose forecasts are floats, chooses as the meter will. */
static bool within(sw_band band, double value)
{
    return (float)value > (float)band.above && (float)value < (float)band.below;
}

static bool is_bounded(sw_band band)
{
    return isfinite(band.above) || isfinite(band.below);
}

unsigned swi_plant_signals(const sw_plant *plant)
{
    unsigned signals = 0;
    for (size_t i = 0; i + 1 < plant->matrix_count; i++) {
        if (is_bounded(plant->matrices[i].carbon_g_per_kwh))
            signals |= SW_SIGNAL_BIT(SW_CARBON_G_PER_KWH);
        if (is_bounded(plant->matrices[i].price_per_mwh))
            signals |= SW_SIGNAL_BIT(SW_PRICE_PER_MWH);
    }
    return signals;
}

const sw_matrix *swi_matrix_in_force(const sw_plant *plant, double carbon_g_per_kwh,
                                     double price_per_mwh)
{
    const sw_matrix *matrix = plant->matrices, *last = &plant->matrices[plant->matrix_count - 1];
    while (matrix < last && !(within(matrix->carbon_g_per_kwh, carbon_g_per_kwh) &&
                              within(matrix->price_per_mwh, price_per_mwh)))
        matrix++;
    return matrix;
}

static double sign_of(direction way)
{
    return way == GIVING ? 1 : -1;
}

/* Runs each element flat out, and returns their sum. */
static double open_fully(bus *b, const sw_ranking *ranking, direction way)
{
    double sum_w = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        size_t element = ranking->elements[i];
        b->given_w[element] = sign_of(way) * b->limit_w[way][element];
        sum_w += b->limit_w[way][element];
    }
    return sum_w;
}

/* Moves an element's flow one way, as far as needed and at most to end_w. Returns what is left. */
static double shift(double *given_w, direction way, double end_w, double needed_w)
{
    double sign = sign_of(way), room_w = swi_max(end_w - sign * *given_w, 0);
    if (needed_w < room_w) {
        *given_w += sign * needed_w;
        return 0;
    }
    if (room_w > 0)
        *given_w = sign * end_w;
    return needed_w - room_w;
}

/* Closes a gap: by the helpers in their order, and then by turning down those that caused it, the
 * last first. Returns what is left. */
static double close_gap(bus *b, const sw_ranking *helpers, const sw_ranking *causes, direction way,
                        double gap_w)
{
    for (size_t i = 0; i < helpers->count && gap_w > 0; i++) {
        size_t element = helpers->elements[i];
        gap_w = shift(&b->given_w[element], way, b->limit_w[way][element], gap_w);
    }
    /* Generation that is turned down is lost, so generators come after all else. */
    for (size_t i = causes->count; i-- > 0 && gap_w > 0;)
        if (causes->elements[i] >= SW_FIRST_STORE)
            gap_w = shift(&b->given_w[causes->elements[i]], way, 0, gap_w);
    for (size_t i = causes->count; i-- > 0 && gap_w > 0;)
        gap_w = shift(&b->given_w[causes->elements[i]], way, 0, gap_w);
    return gap_w;
}

static void set_limits(bus *b, const sw_plant *plant, const sw_microgrid *microgrid, double hours,
                       const sw_plant_state *state)
{
    for (size_t i = 0; i < plant->generator_count; i++)
        b->limit_w[GIVING][SW_FIRST_GENERATOR + i] = state->generator_w[i];
    for (size_t i = 0; i < plant->store_count; i++) {
        const sw_battery *store = &plant->stores[i];
        b->limit_w[GIVING][SW_FIRST_STORE + i] =
            swi_most_discharge_w(store, state->stored_wh[i], hours);
        b->limit_w[TAKING][SW_FIRST_STORE + i] =
            swi_most_charge_w(store, state->stored_wh[i], hours);
    }
    b->limit_w[GIVING][SW_GRID] = microgrid->max_import_w;
    b->limit_w[TAKING][SW_GRID] = microgrid->max_export_w;
}

static void book_flows(const bus *b, const sw_plant *plant, double hours, sw_plant_state *state,
                       sw_flows *flows)
{
    for (size_t i = 0; i < plant->generator_count; i++) {
        flows->generation_w += state->generator_w[i];
        flows->curtailed_w += state->generator_w[i] - b->given_w[SW_FIRST_GENERATOR + i];
    }
    for (size_t i = 0; i < plant->store_count; i++) {
        double given_w = b->given_w[SW_FIRST_STORE + i];
        if (given_w > 0)
            swi_discharge(&plant->stores[i], given_w, hours, &state->stored_wh[i], flows);
        else if (given_w < 0)
            swi_charge(&plant->stores[i], -given_w, hours, &state->stored_wh[i], flows);
    }
    flows->import_w = swi_max(b->given_w[SW_GRID], 0);
    flows->export_w = swi_max(-b->given_w[SW_GRID], 0);
}

void swi_matrix_dispatch(const sw_matrix *matrix, const sw_plant *plant,
                         const sw_microgrid *microgrid, double load_w, double hours,
                         sw_plant_state *state, sw_flows *flows)
{
    const sw_ranking *roles = matrix->roles;
    bus b = {0};
    set_limits(&b, plant, microgrid, hours, state);
    double supply_w = open_fully(&b, &roles[SW_SOURCE], GIVING);
    double demand_w = load_w + open_fully(&b, &roles[SW_DESTINATION], TAKING);

    *flows = (sw_flows){.load_w = load_w};
    if (demand_w >= supply_w)
        flows->unmet_w =
            close_gap(&b, &roles[SW_BACKUP], &roles[SW_DESTINATION], GIVING, demand_w - supply_w);
    else
        close_gap(&b, &roles[SW_OVERFLOW], &roles[SW_SOURCE], TAKING, supply_w - demand_w);
    book_flows(&b, plant, hours, state, flows);
}

sw_status sw_plant_dispatch(const sw_plant *plant, const sw_microgrid *microgrid,
                            const double signals[SW_SIGNAL_COUNT], double load_w, double step_s,
                            sw_plant_state *state, sw_flows *flows)
{
    if (!swi_has_plant(plant) || !signals || !state || !flows ||
        !swi_plant_valid(plant, microgrid, state) || !swi_is_amount(load_w) ||
        !swi_within(step_s, SWI_STEP_MIN_S, SW_QUANTITY_MAX))
        return SW_EINVAL;
    double carbon = signals[SW_CARBON_G_PER_KWH], price = signals[SW_PRICE_PER_MWH];
    if (sw_signal_check(SW_CARBON_G_PER_KWH, carbon) != SW_OK ||
        sw_signal_check(SW_PRICE_PER_MWH, price) != SW_OK)
        return SW_EINVAL;
    swi_matrix_dispatch(swi_matrix_in_force(plant, carbon, price), plant, microgrid, load_w,
                        step_s / SWI_HOUR_S, state, flows);
    return SW_OK;
}
