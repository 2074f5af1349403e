/* The `dataSets` key, and what the workload's links say of it. */
#include "scenario/loader.h"

#include <sunward/gravity.h>

#define GB_PER_GIB 1.073741824
#define DEFAULT_COPY_MB_PER_S 125 /* A gigabit link. */

static bool read_data_set(const setting *map, const name_index *sites, scenario_data_set *set,
                          failure *why)
{
    static const number_range range_size = {1e-9, 1 << 30, "more than 0, and at most 1Ei"};
    const setting *site = NULL;
    double size_gib = 0;
    set->copy_mb_per_s = DEFAULT_COPY_MB_PER_S;
    const key_rule rules[] = {
        {"name", .required = true, .text = &set->name},
        {"site", .required = true, .any = &site},
        {"size", .required = true, .memory_gib = &size_gib, .range = &range_size},
        {"movable", .on = &set->movable},
        {"copyMbPerS", .number = &set->copy_mb_per_s, .range = &range_positive},
    };
    size_t index;
    if (!settings_read(map, "a data set", rules, COUNT_OF(rules), why) ||
        !loader_look_up(sites, site, "sites", &index, why))
        return false;
    set->site = (uint32_t)index;
    set->size_gb = size_gib * GB_PER_GIB;
    return is_label_value(set->name) ||
           fail_setting(why, setting_at(map, "name"),
                        "the name of data set \"%.80s\" must have " LABEL_VALUE_RULE, set->name);
}

static bool read_data_sets(loader *l, const setting *list, name_index *names, failure *why)
{
    scenario *s = l->s;
    if (list->count > SW_DATA_SETS_MAX)
        return fail_setting(why, list, "there are more than the limit of %d data sets",
                            SW_DATA_SETS_MAX);
    name_index sites = {0};
    for (size_t i = 0; i < s->site_count; i++)
        *name_index_put(&sites, s->sites[i].name) = i;
    s->data_sets = arena_calloc(l->memory, list->count, sizeof *s->data_sets);
    bool ok = true;
    for (size_t i = 0; ok && i < list->count; i++) {
        scenario_data_set *set = &s->data_sets[s->data_set_count++];
        ok = read_data_set(list->entries[i].value, &sites, set, why);
        if (ok && ++*name_index_put(names, set->name) > 1)
            ok = fail_setting(why, list->entries[i].value, "two data sets are named %s", set->name);
    }
    name_index_release(&sites);
    return ok;
}

/* A misspelt name would otherwise make a link free. It is no fault, as live it cannot be one, and
 * a scenario that `sunward report` exports must load. */
static bool note_loose_link(loader *l, const trace_pod *pod, const name_index *data_sets,
                            const name_index *groups)
{
    sw_link link;
    for (const char *text = pod->talks_to; sw_link_next(&text, &link) == SW_OK;) {
        const name_index *known = link.to_group ? groups : data_sets;
        if (name_index_find(known, link.name))
            continue;
        const char *nearest = name_index_nearest(known, link.name);
        loader_notice(l, arena_format(l->memory,
                                      "pod %s talks to %s \"%s\", which the scenario lacks, so "
                                      "that link costs nothing%s%s",
                                      pod->name, link.to_group ? "group" : "data set", link.name,
                                      nearest ? "; the nearest is " : "", nearest ? nearest : ""));
        return true;
    }
    return false;
}

static void check_links(loader *l, const name_index *data_sets)
{
    enum { NOTICES_MAX = 3 };
    const trace_pod *pods = l->s->workload.pods;
    size_t count = l->s->workload.count;
    for (size_t i = 0; i < count; i++)
        l->s->has_links |= pods[i].talks_to != NULL;
    if (!l->s->has_links)
        return;
    name_index groups = {0};
    for (size_t i = 0; i < count; i++)
        if (*pods[i].group)
            name_index_put(&groups, pods[i].group);
    for (size_t i = 0, noted = 0; i < count && noted < NOTICES_MAX; i++)
        noted += note_loose_link(l, &pods[i], data_sets, &groups);
    name_index_release(&groups);
}

bool load_data_sets(loader *l, const setting *list, failure *why)
{
    name_index names = {0};
    bool ok = !list || read_data_sets(l, list, &names, why);
    if (ok)
        check_links(l, &names);
    name_index_release(&names);
    return ok;
}
