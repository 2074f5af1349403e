#include "ledger/twin.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "books/site_feed.h"
#include "ledger/held_savings.h"
#include "ledger/namespace_book.h"
#include "ledger/retention.h"
#include "ledger/setup_record.h"
#include "ledger/site_book.h"
#include "ledger/store_charges.h"
#include "ledger/transfer_book.h"

/* Wall time. The API server gives a start only to the second. */
#define LATE_START_GRACE_S 2

double twin_step_start_s(const twin *t, size_t step)
{
    const scenario *s = t->scenario;
    return s->start_s + fmin((double)step * s->step_s, s->duration_s);
}

static void restart_projection(twin *t)
{
    t->projected.step = t->booked.step;
    memcpy(t->projected.sites, t->booked.sites, t->scenario->site_count * sizeof *t->booked.sites);
}

static void load_run(twin *t)
{
    const scenario *s = t->scenario;
    database *db = &t->ledger.db;
    sqlite3_stmt *run = database_select(
        db, "SELECT start_wall_s, speed, booked_until_s, watermark_wall_s FROM run");
    while (database_next(db, run)) {
        t->clock = (sw_clock){column_number(run, 0, 0), s->start_s, column_number(run, 1, 1)};
        double booked_until_s = column_number(run, 2, 0);
        while (t->booked.step < s->step_count &&
               twin_step_start_s(t, t->booked.step) < booked_until_s)
            t->booked.step++;
        t->saved_until_wall_s = t->watermark_wall_s = column_number(run, 3, 0);
    }
}

static void load_charges(twin *t)
{
    const scenario *s = t->scenario;
    database *db = &t->ledger.db;
    t->booked.sites = must_calloc(s->site_count, sizeof *t->booked.sites);
    t->projected.sites = must_calloc(s->site_count, sizeof *t->projected.sites);
    for (size_t i = 0; i < s->site_count; i++) {
        const scenario_site *site = &s->sites[i];
        double stored_wh = database_number(
            db, database_query(db, "SELECT stored_wh FROM sites WHERE name = ?", TEXT(site->name)));
        t->booked.sites[i] = site_at_start(site);
        /* The battery may have been swapped for a smaller one. */
        t->booked.sites[i].stored_wh = fmin(stored_wh, site->microgrid.battery.capacity_wh);
        store_charges_load(db, site, &t->booked.sites[i]);
    }
    restart_projection(t);
}

bool twin_open(twin *t, const scenario *s, const char *ledger_path, const sw_clock *clock,
               failure *why)
{
    *t = (twin){.scenario = s, .retain_s = INFINITY};
    if (!ledger_file_open(&t->ledger, ledger_path, s, clock, why))
        return false;
    load_run(t);
    load_charges(t);
    t->nodes = fleet_new(s, &t->ledger.db, &t->clock);
    setup_record_save(&t->ledger.db, s, twin_step_start_s(t, t->booked.step));
    stay_book_open(&t->stays, &t->ledger.db, &t->clock);
    if (database_ok(&t->ledger.db, why))
        return true;
    twin_close(t);
    return false;
}

void twin_close(twin *t)
{
    stay_book_close(&t->stays);
    fleet_free(t->nodes);
    free(t->booked.sites);
    free(t->projected.sites);
    ledger_file_close(&t->ledger);
}

/* One step's input to the meter, and whose each of its stays is. A pod has one for each use. */
typedef struct {
    sw_meter_step step;
    metered_nodes nodes;
    sw_meter_site *sites_before;
    open_stay **owners;
    size_t stay_capacity, owner_capacity;
} metering;

static void meter_stay(metering *m, open_stay *stay, uint32_t node, double startup_wh)
{
    sw_meter_step *step = &m->step;
    const sw_node_model *model = m->nodes.items[node].model;
    double start_s = fmax(stay->start_s, step->from_s);
    for (size_t i = 0; i < stay->use_count && start_s < step->to_s; i++) {
        double changes_s = i + 1 < stay->use_count ? stay->uses[i + 1].from_s : INFINITY;
        if (changes_s <= start_s)
            continue;
        size_t at = step->stay_count++;
        step->stays = must_grow(step->stays, &m->stay_capacity, at + 1, sizeof *step->stays);
        m->owners = must_grow(m->owners, &m->owner_capacity, at + 1, sizeof(open_stay *));
        m->owners[at] = stay;
        step->stays[at] =
            (sw_meter_stay){.node = node,
                            .used_cpu = sw_model_used_cpu(model, &stay->uses[i].activity),
                            .extra_w = sw_model_extra_w(model, &stay->uses[i].activity),
                            .start_s = start_s,
                            .end_s = fmin(changes_s, stay->end_s),
                            .startup_wh = startup_wh};
        startup_wh = 0;
        start_s = changes_s < stay->end_s ? changes_s : INFINITY;
    }
}

static metering prepare_step(twin *t, const site_charges *charges)
{
    const scenario *s = t->scenario;
    metering m = {.step = {.from_s = twin_step_start_s(t, charges->step),
                           .to_s = twin_step_start_s(t, charges->step + 1),
                           .sites = charges->sites,
                           .site_count = s->site_count},
                  .nodes = fleet_metered(t->nodes),
                  .sites_before = must_calloc(s->site_count, sizeof(sw_meter_site))};
    m.step.nodes = fleet_for_meter(t->nodes, m.step.from_s, m.step.to_s);
    m.step.node_count = m.nodes.count;
    for (size_t i = 0; i < s->site_count; i++) {
        site_read(&s->sites[i], m.step.from_s, &charges->sites[i]);
        m.sites_before[i] = charges->sites[i];
    }

    for (open_stay *stay = t->stays.stays; stay; stay = stay->hh.next) {
        uint32_t node =
            stay->start_s < m.step.to_s ? fleet_find(t->nodes, stay->node) : NOT_METERED;
        /* A start that became known too late for its own step is booked in the first one open. */
        bool starts =
            stay->start_s >= m.step.from_s || (!stay->site && charges->step == t->booked.step);
        if (node != NOT_METERED)
            meter_stay(&m, stay, node, starts ? stay->startup_wh : 0);
    }
    return m;
}

static void credit_stays(twin *t, const metering *m)
{
    namespace_share *shares = must_calloc(m->step.stay_count, sizeof *shares);
    for (size_t i = 0; i < m->step.stay_count; i++) {
        const sw_meter_stay *metered = &m->step.stays[i];
        const metered_node *node = &m->nodes.items[metered->node];
        double ran_s = fmax(fmin(metered->end_s, m->step.to_s) - metered->start_s, 0);
        open_stay *stay = m->owners[i];
        sw_usage_add(&stay->usage, &metered->usage);
        stay->booked_s += ran_s;
        stay->work_core_s += metered->used_cpu * node->model->core_speed * ran_s;
        if (!stay->site)
            stay->site = must_strdup(node->described.site);
        shares[i] = (namespace_share){node->described.site, stay->namespace_name,
                                      stay->cpu * ran_s / HOUR_S, metered->usage};
    }
    namespace_book_save(&t->ledger.db, m->step.from_s, shares, m->step.stay_count);
    free(shares);
}

static void record_step(twin *t, const metering *m)
{
    credit_stays(t, m);
    for (size_t i = 0; i < m->step.site_count; i++) {
        site_freshness freshness = site_freshness_at(&t->scenario->sites[i], m->step.from_s, NULL);
        if (freshness != SITE_FRESH)
            twin_mark_gap(t, m->step.from_s, m->step.to_s,
                          freshness == SITE_STALE ? "stale_data" : "no_data");
        if (freshness != SITE_NO_DATA)
            site_book_save(&t->ledger.db, t->scenario, &m->step, i, &m->sites_before[i]);
    }
    held_savings_record(&t->stays, m->step.to_s, t->booked.step + 1 == t->scenario->step_count);
    stay_book_save(&t->stays, m->step.to_s);
    fleet_step_booked(t->nodes, m->step.from_s, m->step.to_s);
    retention_forget_before(&t->ledger.db, m->step.to_s - t->retain_s);
}

static bool advance(twin *t, site_charges *charges, failure *why)
{
    metering m = prepare_step(t, charges);
    sw_status status =
        transfer_book_step(t->scenario, &t->ledger.db, t->nodes, &m.step, charges == &t->booked);
    if (status == SW_OK && charges == &t->booked)
        record_step(t, &m);
    free(m.step.stays);
    free(m.owners);
    free(m.sites_before);
    if (status != SW_OK)
        return fail_system(why, "cannot book step %zu: %s", charges->step, sw_strerror(status));
    charges->step++;
    return true;
}

bool twin_book_step(twin *t, failure *why)
{
    if (!advance(t, &t->booked, why))
        return false;
    restart_projection(t);
    return twin_commit(t, why);
}

bool twin_project_step(twin *t, failure *why)
{
    return advance(t, &t->projected, why);
}

bool twin_commit(twin *t, failure *why)
{
    database_run(&t->ledger.db, "UPDATE run SET booked_until_s = ?, watermark_wall_s = ?",
                 NUMBER(twin_step_start_s(t, t->booked.step)), NUMBER(t->watermark_wall_s));
    if (!ledger_file_commit(&t->ledger, why))
        return false;
    t->saved_until_wall_s = t->watermark_wall_s;
    return true;
}

#define TOUCHED_GAPS " FROM gaps WHERE from_s <= ?2 AND to_s >= ?1"

void twin_mark_gap(twin *t, double from_s, double to_s, const char *reason)
{
    from_s = fmax(from_s, twin_step_start_s(t, 0));
    to_s = fmin(to_s, twin_step_start_s(t, t->scenario->step_count));
    if (!(from_s < to_s))
        return;
    database *db = &t->ledger.db;
    /* The earliest of those that it touches grows to cover all. */
    database_run(db,
                 "UPDATE gaps SET (from_s, to_s) = (SELECT min(min(from_s), ?1), max(max(to_s), "
                 "?2)" TOUCHED_GAPS ") WHERE rowid = (SELECT rowid" TOUCHED_GAPS
                 " ORDER BY from_s LIMIT 1)",
                 NUMBER(from_s), NUMBER(to_s));
    if (sqlite3_changes(db->handle) == 0)
        database_run(db, "INSERT INTO gaps VALUES (?, ?, ?)", NUMBER(from_s), NUMBER(to_s),
                     TEXT(reason));
    else
        database_run(db, "DELETE" TOUCHED_GAPS " AND from_s > (SELECT min(from_s)" TOUCHED_GAPS ")",
                     NUMBER(from_s), NUMBER(to_s));
}

void twin_mark_doubts(twin *t)
{
    stay_book *stays = &t->stays;
    twin_mark_gap(t, sw_clock_simulated_s(&t->clock, t->watermark_wall_s), stays->guessed_until_s,
                  "ends_estimated");
    double booked_until_s = twin_step_start_s(t, t->booked.step);
    if (stays->new_from_s < booked_until_s - LATE_START_GRACE_S * t->clock.speed)
        twin_mark_gap(t, stays->new_from_s, booked_until_s, "starts_late");
    stays->guessed_until_s = -INFINITY;
    stays->new_from_s = INFINITY;
}
