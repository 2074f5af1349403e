#include "ledger/namespace_hours.h"

#include <stdlib.h>

#include "base/units.h"
#include "ledger/ledger_schema.h"
#include "ledger/open_stays.h"

typedef struct {
    uint32_t site;
    const open_stay *stay; /* One with that namespace and those labels. */
    bool is_transfer;
    double core_hours; /* Requested. */
    sw_usage usage;
    double reserved_idle_wh, embodied_g;
} set_share;

static int by_site_and_set(const void *left, const void *right)
{
    const set_share *a = left, *b = right;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    if (a->stay->label_set != b->stay->label_set)
        return a->stay->label_set < b->stay->label_set ? -1 : 1;
    return a->is_transfer - b->is_transfer;
}

static void add_to_namespace(database *ledger, double hour_s, const char *site,
                             const set_share *sum)
{
    database_run(ledger,
                 "INSERT INTO namespace_hours VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
                 " ON CONFLICT DO UPDATE SET core_hours = core_hours + ?4,"
                 " energy_wh = energy_wh + ?5, import_wh = import_wh + ?6,"
                 " carbon_g = carbon_g + ?7, money = money + ?8,"
                 " reserved_idle_wh = coalesce(reserved_idle_wh, 0) + ?9,"
                 " embodied_g = coalesce(embodied_g, 0) + ?10",
                 NUMBER(hour_s), TEXT(site), TEXT(sum->stay->namespace_name),
                 NUMBER(sum->core_hours), NUMBER(sum->usage.energy_wh),
                 NUMBER(sum->usage.import_wh), NUMBER(sum->usage.carbon_g),
                 NUMBER(sum->usage.money), NUMBER(sum->reserved_idle_wh), NUMBER(sum->embodied_g));
}

/* Pods with no labels need no hours of their own: they are the rest of their namespace. */
static void add_to_set(database *ledger, double hour_s, const char *site, const set_share *sum)
{
    label_set_keep_until(ledger, sum->stay->label_set, hour_s);
    if (!sum->stay->labels)
        return;
    database_run(ledger,
                 "INSERT INTO label_hours VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
                 " ON CONFLICT DO UPDATE SET core_hours = core_hours + ?4,"
                 " energy_wh = energy_wh + ?5, import_wh = import_wh + ?6,"
                 " carbon_g = carbon_g + ?7, reserved_idle_wh = reserved_idle_wh + ?8,"
                 " embodied_g = embodied_g + ?9",
                 NUMBER(hour_s), TEXT(site), NUMBER(sum->stay->label_set), NUMBER(sum->core_hours),
                 NUMBER(sum->usage.energy_wh), NUMBER(sum->usage.import_wh),
                 NUMBER(sum->usage.carbon_g), NUMBER(sum->reserved_idle_wh),
                 NUMBER(sum->embodied_g));
}

static set_share *shares_of(const bookkeeper *k, const reservation *reserved, size_t count)
{
    set_share *shares = must_calloc(count, sizeof *shares);
    for (size_t i = 0; i < k->share_count; i++) {
        const open_stay *stay = open_stay_of(k->shares[i].stay);
        shares[i] = (set_share){.site = k->nodes.meters[stay->kept.node].site,
                                .stay = stay,
                                .core_hours = stay->cpu * k->shares[i].ran_s / HOUR_S,
                                .usage = k->step.stays[i].usage,
                                .reserved_idle_wh = reserved[i].idle_wh,
                                .embodied_g = reserved[i].embodied_g};
    }
    for (size_t i = k->share_count; i < count; i++) {
        const transfer_share *link = &k->transfers->shares[i - k->share_count];
        shares[i] = (set_share){link->site, open_stay_of(link->stay), true, .usage = link->usage};
    }
    qsort(shares, count, sizeof *shares, by_site_and_set);
    return shares;
}

void namespace_hours_save(database *ledger, const bookkeeper *k, const reservation *reserved,
                          const share_metrics *metrics)
{
    size_t count = k->share_count + k->transfers->share_count;
    set_share *shares = shares_of(k, reserved, count);
    double hour_s = ledger_hour_s(k->step.from_s);
    share_metrics_retire(ledger, metrics, k->step.from_s);
    for (size_t i = 0; i < count;) {
        set_share sum = shares[i];
        while (++i < count && by_site_and_set(&sum, &shares[i]) == 0) {
            sum.core_hours += shares[i].core_hours;
            sw_usage_add(&sum.usage, &shares[i].usage);
            sum.reserved_idle_wh += shares[i].reserved_idle_wh;
            sum.embodied_g += shares[i].embodied_g;
        }
        const char *site = k->scenario->sites[sum.site].name;
        if (!sum.is_transfer) /* A namespace's are in namespace_transfers.c. */
            add_to_namespace(ledger, hour_s, site, &sum);
        add_to_set(ledger, hour_s, site, &sum);
        share_metrics_add(ledger, metrics, sum.stay->label_set, &sum.usage, k->step.from_s);
    }
    free(shares);
}
