#include <sunward/saving.h>

#include "base/checks.h"

/* How much of the draw is met by power that nothing else at the site has a use for. */
static double spare_w(const sw_flows *flows, const sw_draw *draw)
{
    double overflow_w = flows->export_w + flows->curtailed_w;
    if (!draw->happened)
        return swi_min(overflow_w, draw->watts);
    if (overflow_w > 0)
        return draw->watts;
    if (flows->charge_w > 0)
        return 0;
    return swi_clamp(draw->watts - flows->import_w - flows->discharge_w, 0, flows->generation_w);
}

sw_usage sw_draw_cost(const sw_past_step *step, const sw_draw *draw)
{
    if (!step || !draw)
        return (sw_usage){0};
    double hours =
        (swi_min(draw->end_s, step->to_s) - swi_max(draw->start_s, step->from_s)) / SWI_HOUR_S;
    if (!(hours > 0 && draw->watts > 0))
        return (sw_usage){0};

    double energy_wh = draw->watts * hours, spare_wh = spare_w(&step->flows, draw) * hours;
    double import_wh = energy_wh - spare_wh;
    double export_price = step->flows.curtailed_w > 0 ? 0 : step->signals[SW_EXPORT_PRICE_PER_MWH];
    return (sw_usage){energy_wh, import_wh, import_wh * step->signals[SW_CARBON_G_PER_KWH] / 1e3,
                      (import_wh * step->signals[SW_PRICE_PER_MWH] + spare_wh * export_price) /
                          1e6};
}

sw_held_draws sw_held_draws_of(double arrival_s, double start_s, double end_s, double energy_wh)
{
    double run_s = end_s - start_s;
    double watts = run_s > 0 ? energy_wh * SWI_HOUR_S / run_s : 0;
    return (sw_held_draws){.at_once = {arrival_s, arrival_s + run_s, watts, false},
                           .real = {start_s, end_s, watts, true}};
}
