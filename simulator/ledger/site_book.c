#include "ledger/site_book.h"

#include "base/units.h"
#include "books/site_feed.h"
#include "feeds/provider.h"
#include "ledger/store_charges.h"

_Static_assert(SW_GENERATORS_MAX == 4 && SW_STORES_MAX == 4, "site_steps has a column for each");

/* Whether the value at that time comes from one of the site's own meters. */
static bool is_measured(const scenario *s, const series *source, double time_s)
{
    for (; source && source->live; source = source->fallback) {
        series own = *source;
        own.fallback = NULL;
        if (isnan(series_known_at(&own, time_s, time_s)))
            continue;
        for (size_t i = 0; i < s->feed_count; i++)
            if (&s->feeds[i]->values == source->live)
                return s->feeds[i]->provider == &provider_prometheus;
        return false;
    }
    return false;
}

static void add_usage(database *db, const char *site, const char *part, const sw_usage *usage)
{
    if (usage->energy_wh == 0 && usage->import_wh == 0)
        return;
    database_run(db,
                 "UPDATE site_usage SET energy_wh = energy_wh + ?, import_wh = import_wh + ?,"
                 " carbon_g = carbon_g + ?, money = money + ? WHERE site = ? AND part = ?",
                 NUMBER(usage->energy_wh), NUMBER(usage->import_wh), NUMBER(usage->carbon_g),
                 NUMBER(usage->money), TEXT(site), TEXT(part));
}

static void add_to_totals(database *db, const char *name, const sw_meter_site *site, double hours)
{
    const sw_bill *bill = &site->bill;
    database_run(db,
                 "UPDATE sites SET stored_wh = ?, generation_wh = generation_wh + ?,"
                 " export_wh = export_wh + ?, export_money = export_money + ?,"
                 " unmet_wh = unmet_wh + ? WHERE name = ?",
                 NUMBER(site->stored_wh), NUMBER(bill->flows.generation_w * hours),
                 NUMBER(bill->flows.export_w * hours), NUMBER(bill->export_money),
                 NUMBER(bill->flows.unmet_w * hours), TEXT(name));
    add_usage(db, name, "meter", &bill->meter);
    add_usage(db, name, "idle", &bill->idle);
    add_usage(db, name, "pods", &bill->pods);
    add_usage(db, name, "other", &bill->other);
}

/* What went into a step, so that it can be replayed. NaN stands for what the site lacks. */
typedef struct {
    double generator_w[SW_GENERATORS_MAX], stored_wh[SW_STORES_MAX];
    double measured_load_w, measured_generation_w;
} step_inputs;

static step_inputs inputs_of(const scenario *s, const scenario_site *site, double time_s,
                             const sw_meter_site *before)
{
    step_inputs in = {0};
    if (is_measured(s, site->measured_nodes_w, time_s))
        in.measured_load_w += before->measured_nodes_w;
    if (is_measured(s, &site->other_load_w, time_s))
        in.measured_load_w += before->signals[SW_OTHER_LOAD_W];
    for (size_t i = 0; i < SW_GENERATORS_MAX; i++) {
        const scenario_generator *generator = site_generator(site, i);
        in.generator_w[i] =
            generator->peak_w > 0 ? generator->peak_w * series_at(&generator->output, time_s) : NAN;
        if (generator->peak_w > 0 && is_measured(s, &generator->output, time_s))
            in.measured_generation_w += in.generator_w[i];
    }
    size_t store_count = before->plant ? before->plant->store_count : 0;
    for (size_t i = 0; i < SW_STORES_MAX; i++)
        in.stored_wh[i] = i < store_count ? before->plant_state.stored_wh[i] : NAN;
    if (!before->plant && before->microgrid.battery.capacity_wh > 0)
        in.stored_wh[0] = before->stored_wh;
    return in;
}

void site_book_save(database *ledger, const scenario *s, const sw_meter_step *step, size_t site,
                    const sw_meter_site *before)
{
    const scenario_site *described = &s->sites[site];
    const sw_meter_site *after = &step->sites[site];
    const sw_bill *bill = &after->bill;
    const sw_flows *flows = &bill->flows;
    const double *signals = after->signals;
    double hours = (step->to_s - step->from_s) / HOUR_S;
    step_inputs in = inputs_of(s, described, step->from_s, before);
    database_run(
        ledger,
        "INSERT INTO site_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
        " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        NUMBER(step->from_s), TEXT(described->name), NUMBER(flows->generation_w * hours),
        NUMBER(bill->meter.energy_wh), NUMBER(bill->meter.import_wh),
        NUMBER(flows->export_w * hours), NUMBER(bill->meter.carbon_g),
        NUMBER(bill->meter.money - bill->export_money), NUMBER(after->stored_wh),
        NUMBER(step->to_s), NUMBER(flows->curtailed_w * hours), NUMBER(flows->charge_w * hours),
        NUMBER(flows->discharge_w * hours), NUMBER(signals[SW_CARBON_G_PER_KWH]),
        NUMBER(signals[SW_PRICE_PER_MWH]), NUMBER(signals[SW_EXPORT_PRICE_PER_MWH]),
        NUMBER(flows->unmet_w * hours), NUMBER(bill->idle.energy_wh), NUMBER(bill->pods.energy_wh),
        NUMBER(bill->idle.carbon_g), NUMBER(bill->pods.carbon_g), NUMBER(signals[SW_OTHER_LOAD_W]),
        NUMBER(signals[SW_RENEWABLE_SHARE]), NUMBER(site_inlet_c(described, step->from_s)),
        NUMBER(in.measured_load_w * hours), NUMBER(in.measured_generation_w * hours),
        NUMBER(in.generator_w[0]), NUMBER(in.generator_w[1]), NUMBER(in.generator_w[2]),
        NUMBER(in.generator_w[3]), NUMBER(in.stored_wh[0]), NUMBER(in.stored_wh[1]),
        NUMBER(in.stored_wh[2]), NUMBER(in.stored_wh[3]));
    add_to_totals(ledger, described->name, after, hours);
    store_charges_save(ledger, described, after);
}
