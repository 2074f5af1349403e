#include "ledger/record.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "ledger/ledger_schema.h"
#include "ledger/record_signals.h"
#include "text/names.h"
#include "text/timestamp.h"

/* They take about 200 MiB. */
enum { PIECE_PODS = 200000 };

static bool find_period(record *r, double from_s, double to_s, failure *why)
{
    database *db = r->ledger;
    sqlite3_stmt *run = database_select(
        db, "SELECT scenario, seed, step_s, detail_from_s, booked_until_s,"
            " (SELECT min(start_s) FROM site_steps WHERE start_s >= detail_from_s), " PODS_FROM_S
            ", start_s FROM run");
    if (!database_next(db, run))
        return database_ok(db, why) && fail_at(why, db->path, 0, "the ledger has lost its run");
    r->scenario_name = arena_strdup(r->memory, column_text(run, 0));
    r->seed = arena_strdup(r->memory, column_text(run, 1));
    r->step_s = column_number(run, 2, 0);
    r->first_step_s = column_number(run, 5, NAN);
    r->pods_from_s = column_number(run, 6, 0);
    r->began_s = column_number(run, 7, 0);
    r->detail_from_s = column_number(run, 3, 0);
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

const cJSON *record_sites(const record_part *part)
{
    return json_at(part->setup, "sites")->child;
}

const cJSON *record_site(const record_part *part, const char *name)
{
    const cJSON *site = record_sites(part);
    while (site && strcmp(json_text_at(site, "name"), name) != 0)
        site = site->next;
    return site;
}

static bool load_setups(record *r, failure *why)
{
    size_t capacity = 0;
    bool described = true;
    sqlite3_stmt *row = record_query(
        r, "SELECT setup, from_s FROM setups WHERE from_s < ?2 AND from_s >="
           " coalesce((SELECT max(from_s) FROM setups WHERE from_s <= ?1), ?1) ORDER BY from_s");
    while (database_next(r->ledger, row)) {
        record_part part = {.whole = r,
                            .ledger = r->ledger,
                            .from_s = r->part_count ? column_number(row, 1, 0) : r->from_s,
                            .to_s = r->to_s,
                            .setup = cJSON_Parse(column_text(row, 0)),
                            .silent_sites = must_have(cJSON_CreateArray())};
        described &= cJSON_IsArray(json_at(part.setup, "sites"));
        if (r->part_count)
            r->parts[r->part_count - 1].to_s = part.from_s;
        r->parts = must_grow(r->parts, &capacity, r->part_count + 1, sizeof part);
        r->parts[r->part_count++] = part;
    }
    return database_ok(r->ledger, why) &&
           ((described && r->part_count > 0) ||
            fail_at(why, r->ledger->path, 0,
                    "the ledger is damaged: it does not describe its sites"));
}

static void set_silent_sites_aside(record_part *part)
{
    cJSON *sites = cJSON_GetObjectItemCaseSensitive(part->setup, "sites");
    for (cJSON *site = sites->child, *next; site; site = next) {
        next = site->next;
        sqlite3_stmt *row = database_query(
            part->ledger, "SELECT 1" STEPS_IN_PERIOD " AND site = ?3", NUMBER(part->from_s),
            NUMBER(part->to_s), TEXT(json_text_at(site, "name")));
        if (database_number(part->ledger, row) == 0)
            cJSON_AddItemToArray(part->silent_sites, cJSON_DetachItemViaPointer(sites, site));
    }
}

static const char *unique_name(const record_part *part, const char *name, long long span_id)
{
    arena *memory = part->whole->memory;
    size_t count = part->node_count;
    bool repeats = count > 0 && strcmp(part->nodes[count - 1].name, name) == 0;
    if (!is_dns_name(name))
        return arena_format(memory, "span-%lld", span_id);
    return repeats ? arena_format(memory, "%.200s-span-%lld", name, span_id) : name;
}

static void load_nodes(record_part *part)
{
    arena *memory = part->whole->memory;
    size_t capacity = 0;
    sqlite3_stmt *row =
        record_query(part, "SELECT name, id, site, type, cpu, memory_gib, gpu, may_sleep OR name IN"
                           " (SELECT node" SLEEPS_IN_PERIOD
                           "), closed, from_s, min(coalesce(to_s, ?2), ?2)" SPANS_IN_PERIOD
                           " ORDER BY name, from_s");
    while (database_next(part->ledger, row)) {
        if (!record_site(part, column_text(row, 2)))
            continue;
        const char *name = arena_strdup(memory, column_text(row, 0));
        double from_s = column_number(row, 9, 0);
        recorded_node node = {.name = name,
                              .unique_name = unique_name(part, name, sqlite3_column_int64(row, 1)),
                              .site = arena_strdup(memory, column_text(row, 2)),
                              .type = arena_strdup(memory, column_text(row, 3)),
                              .cpu = column_number(row, 4, 0),
                              .memory_gib = column_number(row, 5, 0),
                              .gpu = column_number(row, 6, 0),
                              .may_sleep = column_number(row, 7, 0) != 0,
                              .closed = column_number(row, 8, 0) != 0,
                              .continued = part != part->whole->parts && from_s < part->from_s,
                              .from_s = fmax(from_s, part->from_s),
                              .to_s = column_number(row, 10, 0)};
        part->nodes = must_grow(part->nodes, &capacity, part->node_count + 1, sizeof node);
        part->nodes[part->node_count++] = node;
    }
    arena_adopt(memory, part->nodes);
}

bool record_open(database *ledger, double from_s, double to_s, record *r, failure *why)
{
    *r = (record){.ledger = ledger, .piece_pods = PIECE_PODS, .memory = arena_new()};
    if (!find_period(r, from_s, to_s, why) || !load_setups(r, why))
        return false;
    for (size_t i = 0; i < r->part_count; i++) {
        set_silent_sites_aside(&r->parts[i]);
        record_name_hand_limits(&r->parts[i]);
        load_nodes(&r->parts[i]);
    }
    return database_ok(ledger, why);
}

bool record_has_pods(const record *r, failure *why)
{
    timestamp from = timestamp_format(r->pods_from_s);
    return r->pods_from_s <= r->from_s ||
           fail_input(
               why,
               "the ledger has dropped the single pods and jobs before %s to fit its volume, "
               "so savings and exports need --from %s",
               from.text, from.text);
}

record_part record_piece_open(const record_part *part, record_cut cut)
{
    record_part piece = {.whole = part->whole,
                         .ledger = part->ledger,
                         .from_s = cut.from_s,
                         .to_s = cut.to_s,
                         .setup = must_have(cJSON_Duplicate(part->setup, true)),
                         .silent_sites = must_have(cJSON_CreateArray()),
                         .uncut = part,
                         .last_stay = cut.last_stay};
    set_silent_sites_aside(&piece);
    load_nodes(&piece);
    return piece;
}

void record_piece_close(record_part *piece)
{
    cJSON_Delete(piece->setup);
    cJSON_Delete(piece->silent_sites);
}

void record_close(record *r)
{
    for (size_t i = 0; i < r->part_count; i++)
        record_piece_close(&r->parts[i]);
    free(r->parts);
    arena_free(r->memory);
    *r = (record){0};
}

const recorded_node *record_node_spans(const record_part *part, const char *name, size_t *count)
{
    size_t low = 0, high = part->node_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(part->nodes[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < part->node_count && strcmp(part->nodes[high].name, name) == 0)
        high++;
    *count = high - low;
    return *count ? &part->nodes[low] : NULL;
}

void record_put_gaps(const record *r, cJSON *array)
{
    json_put_rows(r->ledger, array,
                  record_query(r, "SELECT max(from_s, ?1) AS from_s, min(to_s, ?2) AS to_s, reason"
                                  " FROM gaps WHERE from_s < ?2 AND to_s > ?1 ORDER BY from_s"));
}

double record_bucket_s(const record *r, int most_points)
{
    double bucket_s = r->step_s * ceil((r->to_s - r->from_s) / r->step_s / most_points);
    bool by_hours = bucket_s > HOUR_S / 2.0 && fmod(HOUR_S, r->step_s) == 0;
    return by_hours ? ceil(bucket_s / HOUR_S) * HOUR_S : bucket_s;
}
