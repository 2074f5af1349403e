#include "output/namespace_usage.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    uint32_t site;
    const char *namespace_name;
    const sw_usage *usage;
    bool is_transfer;
} entry;

static int compare_accounts(const entry *a, const entry *b)
{
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return strcmp(a->namespace_name, b->namespace_name);
}

/* A total order, so that every C library adds the stays up to the same last digit. */
static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = compare_accounts(a, b);
    return order ? order : (a->usage > b->usage) - (a->usage < b->usage);
}

namespace_usage *namespace_usage_of(const scenario *s, const run_result *run, bool by_site,
                                    size_t *count)
{
    size_t service_count = run->services ? s->services.count : 0, entry_count = run->stay_count;
    entry *entries =
        must_calloc(entry_count + run->namespace_transfer_count + service_count * s->site_count,
                    sizeof *entries);
    for (size_t i = 0; i < run->stay_count; i++) {
        const run_stay *stay = &run->stays[i];
        entries[i] = (entry){by_site ? s->nodes[stay->node].site : 0,
                             s->workload.pods[stay->pod].namespace_name, &stay->usage};
    }
    for (size_t i = 0; i < service_count; i++) {
        for (uint32_t site = 0; site < s->site_count; site++) {
            const sw_usage *usage = &run->services[i].site_usage[site];
            if (usage->energy_wh != 0)
                entries[entry_count++] =
                    (entry){by_site ? site : 0, s->services.items[i].account, usage};
        }
    }
    for (size_t i = 0; i < run->namespace_transfer_count; i++) {
        const run_transfer *paid = &run->namespace_transfers[i];
        entries[entry_count++] =
            (entry){by_site ? paid->site : 0, paid->namespace_name, &paid->usage, true};
    }
    qsort(entries, entry_count, sizeof *entries, compare_entries);

    namespace_usage *rows = must_calloc(entry_count, sizeof *rows);
    *count = 0;
    for (size_t i = 0; i < entry_count; i++) {
        if (i == 0 || compare_accounts(&entries[i - 1], &entries[i]) != 0)
            rows[(*count)++] = (namespace_usage){.site = entries[i].site,
                                                 .namespace_name = entries[i].namespace_name};
        namespace_usage *row = &rows[*count - 1];
        sw_usage_add(entries[i].is_transfer ? &row->transfer : &row->usage, entries[i].usage);
        row->has_pods |= !entries[i].is_transfer;
    }
    free(entries);
    return rows;
}
