#include "ledger/record.h"

#include <string.h>

#include "ledger/ledger_schema.h"
#include "text/names.h"
#include "text/timestamp.h"

static bool find_period(record *r, double from_s, double to_s, failure *why)
{
    database *db = r->ledger;
    sqlite3_stmt *run = database_select(
        db, "SELECT scenario, seed, step_s, detail_from_s, booked_until_s,"
            " (SELECT min(start_s) FROM site_steps WHERE start_s >= detail_from_s) FROM run");
    if (!database_next(db, run))
        return database_ok(db, why) && fail_at(why, db->path, 0, "the ledger has lost its run");
    r->scenario_name = arena_strdup(r->memory, column_text(run, 0));
    r->seed = arena_strdup(r->memory, column_text(run, 1));
    r->step_s = column_number(run, 2, 0);
    r->first_step_s = column_number(run, 5, NAN);
    double booked_until_s = column_number(run, 4, 0);
    sqlite3_reset(run);
    if (isnan(r->first_step_s))
        return fail_at(why, db->path, 0, "the ledger has no booked step yet");

    sqlite3_stmt *span = database_query(db, "SELECT min(start_s), max(end_s)" STEPS_IN_PERIOD,
                                        NUMBER(fmax(ledger_hour_s(from_s), r->first_step_s)),
                                        NUMBER(fmin(ledger_hour_s(to_s), booked_until_s)));
    if (!database_next(db, span))
        return database_ok(db, why);
    r->from_s = column_number(span, 0, NAN);
    r->to_s = column_number(span, 1, NAN);
    sqlite3_reset(span);
    if (!(r->step_s >= 1))
        return fail_at(why, db->path, 0, "the ledger is damaged: its step is below a second");
    return r->from_s < r->to_s ||
           fail_at(why, db->path, 0,
                   "nothing was booked in the whole hours of that period; the ledger has the "
                   "detail from %s to %s",
                   timestamp_format(r->first_step_s).text, timestamp_format(booked_until_s).text);
}

static bool load_setup(record *r, failure *why)
{
    database *db = r->ledger;
    sqlite3_stmt *row = record_query(
        r, "SELECT setup, from_s > ?1 FROM setups WHERE from_s < ?2 ORDER BY from_s DESC LIMIT 1");
    if (database_next(db, row)) {
        r->setup = cJSON_Parse(column_text(row, 0));
        r->setup_changed = column_number(row, 1, 0) != 0;
        sqlite3_reset(row);
    }
    cJSON *sites = cJSON_GetObjectItemCaseSensitive(r->setup, "sites");
    if (!cJSON_IsArray(sites))
        return database_ok(db, why) &&
               fail_at(why, db->path, 0, "the ledger is damaged: it does not describe its sites");

    for (cJSON *site = sites->child, *next; site; site = next) {
        next = site->next;
        row = database_query(db, "SELECT 1" STEPS_IN_PERIOD " AND site = ?3", NUMBER(r->from_s),
                             NUMBER(r->to_s), TEXT(json_text_at(site, "name")));
        if (database_number(db, row) == 0)
            cJSON_AddItemToArray(r->silent_sites, cJSON_DetachItemViaPointer(sites, site));
    }
    return true;
}

static const char *unique_name(record *r, const char *name, long long span_id)
{
    bool repeats = r->node_count > 0 && strcmp(r->nodes[r->node_count - 1].name, name) == 0;
    if (!is_dns_name(name))
        return arena_format(r->memory, "span-%lld", span_id);
    return repeats ? arena_format(r->memory, "%.200s-span-%lld", name, span_id) : name;
}

/* False if the site had no data in the period. */
static bool has_site(const record *r, const char *name)
{
    for (const cJSON *site = json_at(r->setup, "sites")->child; site; site = site->next)
        if (strcmp(json_text_at(site, "name"), name) == 0)
            return true;
    return false;
}

static void load_nodes(record *r)
{
    size_t capacity = 0;
    sqlite3_stmt *row = record_query(
        r, "SELECT name, id, site, type, cpu, memory_gib, gpu, may_sleep, closed, max(from_s, ?1),"
           " min(coalesce(to_s, ?2), ?2) FROM node_spans WHERE from_s < ?2"
           " AND (to_s IS NULL OR to_s > max(from_s, ?1)) ORDER BY name, from_s");
    while (database_next(r->ledger, row)) {
        if (!has_site(r, column_text(row, 2)))
            continue;
        const char *name = arena_strdup(r->memory, column_text(row, 0));
        recorded_node node = {.name = name,
                              .unique_name = unique_name(r, name, sqlite3_column_int64(row, 1)),
                              .site = arena_strdup(r->memory, column_text(row, 2)),
                              .type = arena_strdup(r->memory, column_text(row, 3)),
                              .cpu = column_number(row, 4, 0),
                              .memory_gib = column_number(row, 5, 0),
                              .gpu = column_number(row, 6, 0),
                              .may_sleep = column_number(row, 7, 0) != 0,
                              .closed = column_number(row, 8, 0) != 0,
                              .from_s = column_number(row, 9, 0),
                              .to_s = column_number(row, 10, 0)};
        r->nodes = must_grow(r->nodes, &capacity, r->node_count + 1, sizeof node);
        r->nodes[r->node_count++] = node;
    }
    arena_adopt(r->memory, r->nodes);
}

bool record_open(database *ledger, double from_s, double to_s, record *r, failure *why)
{
    *r = (record){
        .ledger = ledger, .silent_sites = must_have(cJSON_CreateArray()), .memory = arena_new()};
    if (!find_period(r, from_s, to_s, why) || !load_setup(r, why))
        return false;
    load_nodes(r);
    return database_ok(ledger, why);
}

void record_close(record *r)
{
    cJSON_Delete(r->setup);
    cJSON_Delete(r->silent_sites);
    arena_free(r->memory);
    *r = (record){0};
}

const recorded_node *record_node_at(const record *r, const char *name, double time_s)
{
    size_t low = 0, high = r->node_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(r->nodes[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const recorded_node *found = NULL;
    for (; low < r->node_count && strcmp(r->nodes[low].name, name) == 0; low++)
        if (!found || r->nodes[low].from_s <= time_s)
            found = &r->nodes[low];
    return found;
}
