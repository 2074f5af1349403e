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

/* A group's pods, and the calls to it. A member's calls are shared by one pod fewer. */
typedef struct {
    double pods, outside_mb_per_s, inside_mb_per_s;
} presence;

/* A pod of a group, or a call to it, begins or ends. */
typedef struct {
    size_t group, order;
    double time_s;
    uint32_t site;
    presence by;
} change;

typedef struct {
    const sw_traffic_step *step;
    swi_named *data, *groups;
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
static bool add_changes(tally *t, const called_group *group, const sw_traffic_stay *stay,
                        presence by)
{
    if (ran_s(t, stay) == 0)
        return true;
    if (t->change_count == t->change_capacity) {
        t->change_capacity = 2 * t->change_capacity + 64;
        if (!SWI_RESIZE(t->changes, t->change_capacity))
            return false;
    }
    size_t at = t->change_count;
    t->changes[at] =
        (change){group->index, at, swi_max(stay->start_s, t->step->from_s), stay->site, by};
    t->changes[at + 1] = (change){group->index,
                                  at + 1,
                                  swi_min(stay->end_s, t->step->to_s),
                                  stay->site,
                                  {-by.pods, -by.outside_mb_per_s, -by.inside_mb_per_s}};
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
                       group == group_of(t, stay) ? (presence){.inside_mb_per_s = link->mb_per_s}
                                                  : (presence){.outside_mb_per_s = link->mb_per_s});
}

static void count_reading(const tally *t, const sw_traffic_stay *stay, const sw_link *link)
{
    const data_place *place = swi_names_find(t->data, link->name);
    if (!place || place->site == stay->site)
        return;
    double gb = link->mb_per_s * ran_s(t, stay) / 1e3;
    t->step->site_gb[stay->site] += gb;
    t->step->site_gb[place->site] += gb;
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

static void add_presence(presence *sum, const presence *part)
{
    sum->pods += part->pods;
    sum->outside_mb_per_s += part->outside_mb_per_s;
    sum->inside_mb_per_s += part->inside_mb_per_s;
}

/* What those calls bring to each pod that answers them, in a group of that many. */
static double mb_per_s_each(const presence *calls, double pods)
{
    return calls->outside_mb_per_s / pods + (pods > 1 ? calls->inside_mb_per_s / (pods - 1) : 0);
}

/* For a span in which nothing changes. */
static void count_span(const tally *t, const presence *all, const presence *at_site, double span_s)
{
    double from_all = mb_per_s_each(all, all->pods);
    for (size_t site = 0; site < t->step->site_count; site++) {
        double from_here = mb_per_s_each(&at_site[site], all->pods), pods = at_site[site].pods;
        double mb_per_s = from_here * (all->pods - pods) + (from_all - from_here) * pods;
        t->step->site_gb[site] += swi_max(mb_per_s, 0) * span_s / 1e3;
    }
}

/* All that begins in the step also ends in it, so each group leaves the sums at zero for the next.
 */
static sw_status count_calls(tally *t)
{
    for (size_t i = 0; i < t->step->stay_count; i++) {
        const called_group *group = group_of(t, &t->step->stays[i]);
        if (group && !add_changes(t, group, &t->step->stays[i], (presence){.pods = 1}))
            return SW_ENOMEM;
    }
    if (t->change_count == 0)
        return SW_OK;
    presence all = {0}, *at_site = calloc(t->step->site_count, sizeof *at_site);
    if (!at_site)
        return SW_ENOMEM;
    qsort(t->changes, t->change_count, sizeof *t->changes, by_group_and_time);
    for (const change *c = t->changes; c + 1 < t->changes + t->change_count; c++) {
        add_presence(&all, &c->by);
        add_presence(&at_site[c->site], &c->by);
        if (all.pods > 0 && c[1].time_s > c->time_s)
            count_span(t, &all, at_site, c[1].time_s - c->time_s);
    }
    free(at_site);
    return SW_OK;
}

sw_status sw_traffic_count(const sw_traffic_step *step)
{
    if (!step_valid(step))
        return SW_EINVAL;
    tally t = {.step = step};
    sw_status status = list_data(&t);
    for (size_t i = 0; status == SW_OK && i < step->stay_count; i++)
        status = take_links(&t, &step->stays[i]);
    if (status == SW_OK)
        status = count_calls(&t);
    swi_names_clear(&t.data);
    swi_names_clear(&t.groups);
    free(t.changes);
    return status;
}
