#include "engine/node_meters.h"

#include <stdlib.h>

#include "base/memory.h"
#include "books/site_feed.h"

static bool follows_air(const scenario *s, const scenario_node *node)
{
    return s->sites[node->site].inlet_c && s->node_types[node->type].model.inlet_count;
}

/* Like nodes of a site are adjacent, and share the first one's curve. */
static bool needs_own_curve(const scenario *s, size_t i)
{
    const scenario_node *node = &s->nodes[i];
    return follows_air(s, node) &&
           (i == 0 || node[-1].site != node->site || node[-1].type != node->type);
}

void node_meters_open(node_meters *m, const scenario *s)
{
    size_t curve_count = s->node_type_count;
    for (size_t i = 0; i < s->node_count; i++)
        curve_count += needs_own_curve(s, i);
    *m = (node_meters){.scenario = s,
                       .meters = must_calloc(s->node_count, sizeof *m->meters),
                       .naps = must_calloc(s->node_count, sizeof *m->naps),
                       .curves = must_calloc(curve_count, sizeof *m->curves),
                       .steady = curve_count == s->node_type_count};
    for (size_t i = 0; i < s->node_type_count; i++)
        m->curves[i] = sw_model_curve(&s->node_types[i].model, s->node_types[i].gpu, NAN);
    for (size_t i = 0; i < s->node_count; i++) {
        const scenario_node *node = &s->nodes[i];
        m->meters[i] =
            (sw_meter_node){&m->curves[node->type], s->node_types[node->type].cpu, node->site};
        m->naps[i].asleep_since_s = INFINITY;
        m->steady &= node->from_s == 0 && node->until_s == 0;
    }
}

void node_meters_release(node_meters *m)
{
    free(m->meters);
    free(m->naps);
    free(m->curves);
}

static double asleep_until_s(const node_nap *nap, double time_s)
{
    return nap->slept_s + (time_s > nap->asleep_since_s ? time_s - nap->asleep_since_s : 0);
}

bool node_meters_change(node_meters *m, run_node_change change)
{
    node_nap *nap = &m->naps[change.node];
    bool was_asleep = isfinite(nap->asleep_since_s), asleep = change.state == SW_ASLEEP;
    *nap = (node_nap){asleep ? change.time_s : INFINITY, asleep_until_s(nap, change.time_s)};
    m->steady = false;
    return asleep != was_asleep;
}

static double absent_s(const scenario_node *node, double from_s, double to_s)
{
    if (node->from_s == 0 && node->until_s == 0)
        return 0;
    double until_s = node->until_s > 0 ? fmin(node->until_s, to_s) : to_s;
    return to_s - from_s - fmax(until_s - fmax(node->from_s, from_s), 0);
}

double node_meters_read(node_meters *m, double from_s, double to_s)
{
    const scenario *s = m->scenario;
    sw_curve *own_curve = &m->curves[s->node_type_count];
    double all_asleep_s = 0;
    for (size_t i = 0; !m->steady && i < s->node_count; i++) {
        const scenario_node *node = &s->nodes[i];
        const scenario_site *site = &s->sites[node->site];
        const scenario_node_type *type = &s->node_types[node->type];
        sw_meter_node *meter = &m->meters[i];
        if (needs_own_curve(s, i))
            *own_curve++ =
                sw_model_curve(&type->model, type->gpu, site_inlet_c(site, s->start_s + from_s));
        if (follows_air(s, node))
            meter->curve = own_curve - 1;

        node_nap *nap = &m->naps[i];
        double asleep_s = asleep_until_s(nap, to_s);
        *nap = (node_nap){.asleep_since_s = isfinite(nap->asleep_since_s) ? to_s : INFINITY};
        meter->asleep_s = asleep_s + absent_s(node, from_s, to_s);
        meter->sleep_w = asleep_s > 0 ? sw_model_sleep(&type->model, site->autoscaled).watts *
                                            asleep_s / meter->asleep_s
                                      : 0;
        all_asleep_s += asleep_s;
    }
    return all_asleep_s;
}
