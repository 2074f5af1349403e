/* The battery, and the default dispatch as a rule of its own: inline, because planning runs it
 * hundreds of times for each pod. matrix.c has the general rule. */
#ifndef LIBSCORE_ENERGY_DISPATCH_H
#define LIBSCORE_ENERGY_DISPATCH_H

#include <stdint.h>

#include "base/checks.h"

#define SWI_EFFICIENCY_MIN 1e-6
#define SWI_STEP_MIN_S 1e-6

/* What would serve one more watt of load. */
typedef enum {
    SWI_FROM_IMPORT,
    SWI_FROM_NOWHERE, /* The import limit is reached. */
    SWI_FROM_EXPORT,
    SWI_FROM_CURTAILED,
    SWI_FROM_BATTERY,
    SWI_FROM_CHARGING,
} swi_source;

typedef struct {
    uint8_t source;  /* A swi_source. */
    bool runs_empty; /* The battery gave all that it had. */
    bool runs_full;
} swi_margin;

static inline bool swi_battery_valid(const sw_battery *battery)
{
    return swi_is_amount(battery->capacity_wh) && swi_within(battery->min_soc, 0, 1) &&
           swi_within(battery->efficiency, SWI_EFFICIENCY_MIN, 1) && battery->max_charge_w >= 0 &&
           battery->max_discharge_w >= 0;
}

static inline double swi_floor_wh(const sw_battery *battery, double stored_wh)
{
    return swi_min(battery->capacity_wh * battery->min_soc, stored_wh);
}

/* The power that would just empty the battery in that time. */
static inline double swi_emptying_w(const sw_battery *battery, double stored_wh, double hours)
{
    return (stored_wh - swi_floor_wh(battery, stored_wh)) * (battery->efficiency / hours);
}

static inline double swi_filling_w(const sw_battery *battery, double stored_wh, double hours)
{
    return (battery->capacity_wh - stored_wh) * (1 / (battery->efficiency * hours));
}

/* The same two, within the battery's own power. */
static inline double swi_most_discharge_w(const sw_battery *battery, double stored_wh, double hours)
{
    return swi_min(swi_emptying_w(battery, stored_wh, hours), battery->max_discharge_w);
}

static inline double swi_most_charge_w(const sw_battery *battery, double stored_wh, double hours)
{
    return swi_min(swi_filling_w(battery, stored_wh, hours), battery->max_charge_w);
}

/* Adds to the flows. True if the battery gave all that it had. */
static inline bool swi_discharge(const sw_battery *battery, double power_w, double hours,
                                 double *stored_wh, sw_flows *flows)
{
    flows->discharge_w += power_w;
    flows->loss_w += power_w * (1 / battery->efficiency - 1);
    bool empties = power_w >= swi_emptying_w(battery, *stored_wh, hours);
    double floor_wh = swi_floor_wh(battery, *stored_wh);
    double left_wh = *stored_wh - power_w * (hours / battery->efficiency);
    *stored_wh = empties ? floor_wh : swi_max(left_wh, floor_wh);
    return empties;
}

/* Adds to the flows. True if the battery is then full. */
static inline bool swi_charge(const sw_battery *battery, double power_w, double hours,
                              double *stored_wh, sw_flows *flows)
{
    flows->charge_w += power_w;
    flows->loss_w += power_w * (1 - battery->efficiency);
    bool fills = power_w >= swi_filling_w(battery, *stored_wh, hours);
    double reached_wh = *stored_wh + power_w * (battery->efficiency * hours);
    *stored_wh = fills ? battery->capacity_wh : swi_min(reached_wh, battery->capacity_wh);
    return fills;
}

static inline swi_margin swi_serve_shortfall(const sw_microgrid *microgrid, double shortfall_w,
                                             double hours, double *stored_wh, sw_flows *flows)
{
    const sw_battery *battery = &microgrid->battery;
    double limit_w = swi_most_discharge_w(battery, *stored_wh, hours);
    double discharge_w = swi_min(shortfall_w, limit_w), rest_w = shortfall_w - discharge_w;
    bool empties = swi_discharge(battery, discharge_w, hours, stored_wh, flows);
    flows->import_w = swi_min(rest_w, microgrid->max_import_w);
    flows->unmet_w = rest_w - flows->import_w;

    if (shortfall_w < limit_w)
        return (swi_margin){.source = SWI_FROM_BATTERY};
    return (swi_margin){.source =
                            rest_w < microgrid->max_import_w ? SWI_FROM_IMPORT : SWI_FROM_NOWHERE,
                        .runs_empty = empties && flows->discharge_w > 0};
}

static inline swi_margin swi_take_surplus(const sw_microgrid *microgrid, double surplus_w,
                                          double hours, double *stored_wh, sw_flows *flows)
{
    const sw_battery *battery = &microgrid->battery;
    double limit_w = swi_most_charge_w(battery, *stored_wh, hours);
    double charge_w = swi_min(surplus_w, limit_w), rest_w = surplus_w - charge_w;
    bool fills = swi_charge(battery, charge_w, hours, stored_wh, flows);
    flows->export_w = swi_min(rest_w, microgrid->max_export_w);
    flows->curtailed_w = rest_w - flows->export_w;

    if (surplus_w <= limit_w)
        return (swi_margin){.source = SWI_FROM_CHARGING};
    return (swi_margin){.source =
                            rest_w > microgrid->max_export_w ? SWI_FROM_CURTAILED : SWI_FROM_EXPORT,
                        .runs_full = fills};
}

/* sw_dispatch for arguments that are already checked. */
static inline swi_margin swi_dispatch(const sw_microgrid *microgrid, double generation_w,
                                      double load_w, double hours, double *stored_wh,
                                      sw_flows *flows)
{
    *flows = (sw_flows){.generation_w = generation_w, .load_w = load_w};
    if (load_w >= generation_w)
        return swi_serve_shortfall(microgrid, load_w - generation_w, hours, stored_wh, flows);
    return swi_take_surplus(microgrid, generation_w - load_w, hours, stored_wh, flows);
}

#endif
