#include "ledger/transfer_book.h"

#include "base/arena.h"
#include "books/site_feed.h"

static bool has_links(database *ledger)
{
    return database_number(
               ledger, database_select(ledger, "SELECT EXISTS (SELECT 1 FROM open_usage CROSS JOIN"
                                               " stays ON id = stay WHERE talks_to != '')")) != 0;
}

static void add_stays(transfers *t, database *ledger, fleet *nodes, arena *texts)
{
    metered_nodes metered = fleet_metered(nodes);
    sqlite3_stmt *row = database_select(
        ledger, "SELECT node, start_s, end_s, group_name, talks_to FROM open_usage CROSS JOIN stays"
                " ON id = stay WHERE talks_to != '' OR group_name != ''");
    while (database_next(ledger, row)) {
        uint32_t node = fleet_find(nodes, column_text(row, 0));
        if (node != NOT_METERED)
            transfers_add_stay(
                t, (sw_traffic_stay){.site = metered.items[node].site,
                                     .start_s = column_number(row, 1, 0),
                                     .end_s = column_number(row, 2, INFINITY),
                                     .group = arena_strdup(texts, column_text(row, 3)),
                                     .talks_to = arena_strdup(texts, column_text(row, 4))});
    }
}

static void add_to_totals(const transfers *t, database *ledger, double time_s)
{
    for (size_t i = 0; i < t->scenario->site_count; i++) {
        const scenario_site *site = &t->scenario->sites[i];
        const sw_usage *usage = &t->usage[i];
        /* A site without data has no bill that this could be a part of. */
        if (t->site_gb[i] == 0 || site_freshness_at(site, time_s, NULL) == SITE_NO_DATA)
            continue;
        database_run(ledger,
                     "INSERT INTO transfers VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (site) DO"
                     " UPDATE SET gb = gb + ?2, energy_wh = energy_wh + ?3,"
                     " import_wh = import_wh + ?4, carbon_g = carbon_g + ?5, money = money + ?6",
                     TEXT(site->name), NUMBER(t->site_gb[i]), NUMBER(usage->energy_wh),
                     NUMBER(usage->import_wh), NUMBER(usage->carbon_g), NUMBER(usage->money));
    }
}

sw_status transfer_book_step(const scenario *s, database *ledger, fleet *nodes,
                             const sw_meter_step *step, bool save)
{
    if (!has_links(ledger))
        return sw_meter_book(step);
    transfers *t = transfers_new(s);
    arena *texts = arena_new();
    add_stays(t, ledger, nodes, texts);
    sw_status status = transfers_book(t, step);
    if (status == SW_OK && save)
        add_to_totals(t, ledger, step->from_s);
    arena_free(texts);
    transfers_free(t);
    return status;
}
