#include "books/limit_parts.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "books/site_limit.h"
#include "books/site_signals.h"

/* Means over the step, of what a site did in its parts. */
typedef struct {
    double import_w, unmet_w;
    double within_w;  /* What it needed, up to each part's limit. */
    double offered_w; /* Each part's limit, or what it needed in a part without one. */
    bool reached;     /* It needed all of some part's limit. */
} trial;

static void read_parts(const scenario_site *site, double from_s, double to_s, readings *parts)
{
    parts->count = 0;
    for (double time_s = from_s; time_s < to_s;) {
        double limit_w = site_limit_w(site, time_s);
        double until_s = fmin(site_limit_holds_until_s(site, time_s), to_s);
        if (parts->count == 0 || parts->items[parts->count - 1].value != limit_w) {
            /* Not by readings_put, which takes no INFINITY. */
            parts->items =
                must_grow(parts->items, &parts->capacity, parts->count + 1, sizeof(reading));
            parts->items[parts->count++] = (reading){time_s, until_s, limit_w};
        }
        parts->items[parts->count - 1].to_s = until_s;
        time_s = until_s;
    }
}

static bool has_data(const scenario_site *site, double time_s)
{
    return !(site_lacks_at(site, time_s).unknown & SW_EMISSION_SIGNALS);
}

/* The loads that series give. Other signals keep the step's mean, and so do links. */
static void read_loads(const scenario_site *site, const sw_meter_site *whole, reading step,
                       reading part, sw_meter_site *out)
{
    sw_meter_site in_step = *whole, in_part = *whole;
    if (has_data(site, step.from_s) && has_data(site, part.from_s)) {
        site_read_over(site, step.from_s, step.to_s, &in_step);
        site_read_over(site, part.from_s, part.to_s, &in_part);
    }
    double links_w = whole->signals[SW_OTHER_LOAD_W] - in_step.signals[SW_OTHER_LOAD_W];
    out->signals[SW_OTHER_LOAD_W] =
        fmin(in_part.signals[SW_OTHER_LOAD_W] + links_w, SW_QUANTITY_MAX);
    out->nodes_measured = whole->nodes_measured && in_part.nodes_measured;
    out->measured_nodes_w = in_part.measured_nodes_w;
}

static void add_part(const sw_meter_site *site, double part_s, double step_s, trial *sum,
                     step_limit *limit)
{
    const sw_flows *flows = &site->bill.flows;
    double limit_w = site->microgrid.max_import_w, share = part_s / step_s;
    double needed_w = flows->import_w + flows->unmet_w, over_w = over_limit_w(flows, limit_w);
    sum->import_w += flows->import_w * share;
    sum->unmet_w += flows->unmet_w * share;
    sum->within_w += fmin(needed_w, limit_w) * share;
    sum->offered_w += (isinf(limit_w) ? needed_w : limit_w) * share;
    sum->reached |= needed_w >= limit_w - LIMIT_ROUNDING_W;
    limit->over_s += over_w > 0 ? part_s : 0;
    limit->kept_s += limit->over_s == 0 ? part_s : 0;
    limit->over_peak_w = fmax(limit->over_peak_w, over_w);
}

/* Sets the limit and the connection of each site that has several parts. */
static sw_status try_parts(const sw_meter_step *step, reading span, node_meters *nodes,
                           sw_meter_storage *storage, step_limit *by_site, double *connection_w)
{
    const scenario_site *sites = nodes->scenario->sites;
    size_t count = step->site_count;
    trial *trials = must_calloc(count, sizeof *trials);
    sw_meter_step tried = *step;
    tried.sites = must_calloc(count, sizeof *tried.sites);
    memcpy(tried.sites, step->sites, count * sizeof *tried.sites);

    sw_status status = SW_OK;
    reading part = {.to_s = span.from_s};
    while (status == SW_OK && part.to_s < span.to_s) {
        part = (reading){part.to_s, span.to_s, span.value};
        for (size_t i = 0; i < count; i++) {
            const reading *in_force = readings_latest(&by_site[i].parts, part.from_s);
            part.to_s = fmin(part.to_s, in_force->to_s);
            tried.sites[i].microgrid.max_import_w = in_force->value;
            connection_w[i] = site_connection_w(&sites[i], in_force->value);
        }
        for (size_t i = 0; i < count; i++)
            if (by_site[i].parts.count > 1)
                read_loads(&sites[i], &step->sites[i], span, part, &tried.sites[i]);
        tried.from_s = step->from_s + (part.from_s - span.from_s);
        tried.to_s = step->from_s + (part.to_s - span.from_s);
        node_meters_read(nodes, tried.from_s, tried.to_s, part.from_s);
        status = sw_meter_book_ordered(&tried, connection_w, storage);
        for (size_t i = 0; i < count; i++)
            add_part(&tried.sites[i], part.to_s - part.from_s, span.to_s - span.from_s, &trials[i],
                     &by_site[i]);
    }
    node_meters_read(nodes, step->from_s, step->to_s, span.from_s);

    for (size_t i = 0; i < count; i++) {
        const trial *t = &trials[i];
        if (by_site[i].parts.count == 1)
            continue;
        step->sites[i].microgrid.max_import_w = t->reached ? t->within_w : t->offered_w;
        connection_w[i] = t->unmet_w > 0 ? t->import_w : sites[i].microgrid.max_import_w;
    }
    free(tried.sites);
    free(trials);
    return status;
}

static void note_excess(sw_meter_site *site, double step_s, step_limit *limit)
{
    const sw_flows *flows = &site->bill.flows;
    double over_w = over_limit_w(flows, site->microgrid.max_import_w);
    if (limit->parts.count == 1 || over_w == 0) {
        limit->over_s = over_w > 0 ? step_s : 0;
        limit->over_peak_w = over_w;
    } else if (limit->over_s == 0) { /* The parts kept it, though their sum is not the step's. */
        site->microgrid.max_import_w += over_w;
    }
}

sw_status limit_parts_book(const sw_meter_step *step, double from_s, node_meters *nodes,
                           sw_meter_storage *storage, step_limit *by_site)
{
    const scenario_site *sites = nodes->scenario->sites;
    double step_s = step->to_s - step->from_s;
    reading span = {from_s, from_s + step_s, 0};
    double *connection_w = must_calloc(step->site_count, sizeof *connection_w);
    bool any_changes = false;
    for (size_t i = 0; i < step->site_count; i++) {
        step_limit *limit = &by_site[i];
        read_parts(&sites[i], span.from_s, span.to_s, &limit->parts);
        limit->over_s = limit->over_peak_w = limit->kept_s = 0;
        any_changes |= limit->parts.count > 1;
        step->sites[i].microgrid.max_import_w = limit->parts.items->value;
        connection_w[i] = site_connection_w(&sites[i], limit->parts.items->value);
    }
    sw_status status =
        any_changes ? try_parts(step, span, nodes, storage, by_site, connection_w) : SW_OK;
    if (status == SW_OK)
        status = sw_meter_book_ordered(step, connection_w, storage);
    for (size_t i = 0; status == SW_OK && i < step->site_count; i++)
        note_excess(&step->sites[i], step_s, &by_site[i]);
    free(connection_w);
    return status;
}
