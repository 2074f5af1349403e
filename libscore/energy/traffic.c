/* Counts what crossed between sites in one step. */
#include <sunward/gravity.h>

#include <stdlib.h>

#include "base/checks.h"
#include "base/names.h"
#include "base/resize.h"

typedef struct {
    swi_named key;
    uint32_t site;
} data_place;

/* A group that some link names. */
typedef struct {
    swi_named key;
    size_t index;
} called_group;

/* A group's pods at one site, or at all. Each second adds their share of a call's traffic to the
 * two times. A member's calls are shared by one pod fewer. */
typedef struct {
    double pods, outside_s, inside_s;
} presence;

/* A stay's part in a group: its membership, or else one of its links. */
typedef struct {
    size_t stay;
    bool member, inside;
    double mb_per_s;
    presence *at_start; /* Of a call, by site, while it lasts. NULL if no time had passed. */
} part;

/* A pod of a group, or a call to it, begins or ends. */
typedef struct {
    size_t group, order;
    double time_s;
} change;

typedef struct {
    const sw_traffic_step *step;
    swi_named *data, *groups;
    sw_traffic_charge *charge;
    void *context;
    part *parts; /* Part i begins with the change of order 2i, and ends with the next. */
    change *changes;
    size_t change_count, change_capacity;
} tally;

static bool step_valid(const sw_traffic_step *step)
{
    if (!step || !swi_is_time(step->from_s) || !swi_is_time(step->to_s) || !step->site_gb ||
        step->site_count > SW_SITES_MAX || (step->stay_count && !step->stays) ||
        (step->data_count && !step->data))
        return false;
    for (size_t i = 0; i < step->data_count; i++)
        if (!swi_name_valid(step->data[i].name) || step->data[i].site >= step->site_count)
            return false;
    for (size_t i = 0; i < step->stay_count; i++) {
        const sw_traffic_stay *stay = &step->stays[i];
        if (stay->site >= step->site_count || !swi_is_time(stay->start_s) || isnan(stay->end_s))
            return false;
    }
    return true;
}

static double ran_s(const tally *t, const sw_traffic_stay *stay)
{
    return swi_max(swi_min(stay->end_s, t->step->to_s) - swi_max(stay->start_s, t->step->from_s),
                   0);
}

static const called_group *group_of(const tally *t, const sw_traffic_stay *stay)
{
    return stay->group && *stay->group ? swi_names_find(t->groups, stay->group) : NULL;
}

static sw_status list_data(tally *t)
{
    for (size_t i = 0; i < t->step->data_count; i++) {
        data_place *place = swi_names_add(&t->data, t->step->data[i].name, sizeof *place);
        if (!place)
            return SW_ENOMEM;
        place->site = t->step->data[i].site;
    }
    return SW_OK;
}

/* False if out of memory. */
static bool add_changes(tally *t, const called_group *group, const sw_traffic_stay *stay, part by)
{
    if (ran_s(t, stay) == 0)
        return true;
    if (t->change_count == t->change_capacity) {
        t->change_capacity = 2 * t->change_capacity + 64;
        if (!SWI_RESIZE(t->changes, t->change_capacity) ||
            !SWI_RESIZE(t->parts, t->change_capacity / 2))
            return false;
    }
    size_t at = t->change_count;
    by.stay = (size_t)(stay - t->step->stays);
    t->parts[at / 2] = by;
    t->changes[at] = (change){group->index, at, swi_max(stay->start_s, t->step->from_s)};
    t->changes[at + 1] = (change){group->index, at + 1, swi_min(stay->end_s, t->step->to_s)};
    t->change_count += 2;
    return true;
}

/* False if out of memory. */
static bool add_call(tally *t, const sw_traffic_stay *stay, const sw_link *link)
{
    called_group *group = swi_names_find(t->groups, link->name);
    if (!group) {
        if (!(group = swi_names_add(&t->groups, link->name, sizeof *group)))
            return false;
        group->index = swi_names_count(t->groups);
    }
    return add_changes(t, group, stay,
                       (part){.inside = group == group_of(t, stay), .mb_per_s = link->mb_per_s});
}

static void count_end(const tally *t, size_t stay, uint32_t site, double gb)
{
    t->step->site_gb[site] += gb;
    if (t->charge && gb > 0)
        t->charge(t->context, stay, site, gb);
}

static void count_reading(const tally *t, const sw_traffic_stay *stay, const sw_link *link)
{
    const data_place *place = swi_names_find(t->data, link->name);
    if (!place || place->site == stay->site)
        return;
    double gb = link->mb_per_s * ran_s(t, stay) / 1e3;
    count_end(t, (size_t)(stay - t->step->stays), stay->site, gb);
    count_end(t, (size_t)(stay - t->step->stays), place->site, gb);
}

static sw_status take_links(tally *t, const sw_traffic_stay *stay)
{
    const char *text = stay->talks_to;
    sw_link link;
    sw_status status;
    while ((status = sw_link_next(&text, &link)) == SW_OK) {
        if (!link.to_group)
            count_reading(t, stay, &link);
        else if (!add_call(t, stay, &link))
            return SW_ENOMEM;
    }
    return status == SW_ENOTFOUND ? SW_OK : status;
}

/* Ties go by order, so that the sums are the same with any qsort. */
static int by_group_and_time(const void *left, const void *right)
{
    const change *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->time_s != b->time_s)
        return a->time_s < b->time_s ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* One group, swept forward through the step. */
typedef struct {
    presence *at_site;
    double pods;
    bool time_passed;
} group_sweep;

/* For a span in which nothing changes. */
static void pass_time(const tally *t, group_sweep *g, double span_s)
{
    for (presence *here = g->at_site; here < g->at_site + t->step->site_count; here++) {
        here->outside_s += span_s * here->pods / g->pods;
        here->inside_s += g->pods > 1 ? span_s * here->pods / (g->pods - 1) : 0;
    }
    g->time_passed = true;
}

/* False if out of memory. */
static bool begin_call(const tally *t, const group_sweep *g, part *call)
{
    size_t size = t->step->site_count * sizeof *g->at_site;
    if (g->time_passed && (call->at_start = malloc(size)))
        memcpy(call->at_start, g->at_site, size);
    return !g->time_passed || call->at_start;
}

static void end_call(const tally *t, const group_sweep *g, part *call)
{
    uint32_t home = t->step->stays[call->stay].site;
    double away_gb = 0;
    for (uint32_t site = 0; site < t->step->site_count; site++) {
        presence now = g->at_site[site],
                 was = call->at_start ? call->at_start[site] : (presence){0};
        double share_s = call->inside ? now.inside_s - was.inside_s : now.outside_s - was.outside_s;
        double gb = site == home ? 0 : call->mb_per_s * share_s / 1e3;
        count_end(t, call->stay, site, gb);
        away_gb += gb;
    }
    count_end(t, call->stay, home, away_gb);
    free(call->at_start);
    call->at_start = NULL;
}

/* False if out of memory. */
static bool take_change(const tally *t, group_sweep *g, const change *c)
{
    part *by = &t->parts[c->order / 2];
    bool begins = c->order % 2 == 0;
    if (by->member) {
        g->at_site[t->step->stays[by->stay].site].pods += begins ? 1 : -1;
        g->pods += begins ? 1 : -1;
    } else if (!begins) {
        end_call(t, g, by);
    }
    return by->member || !begins || begin_call(t, g, by);
}

/* All that begins in the step also ends in it, so each group leaves no pods for the next. */
static sw_status count_calls(tally *t)
{
    for (size_t i = 0; i < t->step->stay_count; i++) {
        const called_group *group = group_of(t, &t->step->stays[i]);
        if (group && !add_changes(t, group, &t->step->stays[i], (part){.member = true}))
            return SW_ENOMEM;
    }
    if (t->change_count == 0)
        return SW_OK;
    group_sweep g = {calloc(t->step->site_count, sizeof *g.at_site)};
    bool ok = g.at_site != NULL;
    qsort(t->changes, t->change_count, sizeof *t->changes, by_group_and_time);
    for (const change *c = t->changes; ok && c < t->changes + t->change_count; c++) {
        if (g.time_passed && c->group != c[-1].group) {
            memset(g.at_site, 0, t->step->site_count * sizeof *g.at_site);
            g.time_passed = false;
        }
        if (g.pods > 0 && c->time_s > c[-1].time_s)
            pass_time(t, &g, c->time_s - c[-1].time_s);
        ok = take_change(t, &g, c);
    }
    for (size_t i = 0; !ok && i < t->change_count / 2; i++)
        free(t->parts[i].at_start);
    free(g.at_site);
    return ok ? SW_OK : SW_ENOMEM;
}

sw_status sw_traffic_count(const sw_traffic_step *step)
{
    return sw_traffic_share(step, NULL, NULL);
}

sw_status sw_traffic_share(const sw_traffic_step *step, sw_traffic_charge *charge, void *context)
{
    if (!step_valid(step))
        return SW_EINVAL;
    tally t = {.step = step, .charge = charge, .context = context};
    sw_status status = list_data(&t);
    for (size_t i = 0; status == SW_OK && i < step->stay_count; i++)
        status = take_links(&t, &step->stays[i]);
    if (status == SW_OK)
        status = count_calls(&t);
    swi_names_clear(&t.data);
    swi_names_clear(&t.groups);
    free(t.parts);
    free(t.changes);
    return status;
}
