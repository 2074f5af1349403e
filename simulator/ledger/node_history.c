#include "ledger/node_history.h"

#include <stdlib.h>
#include <string.h>

static bool has_same_hardware(sqlite3_stmt *span, const sw_node *node)
{
    return strcmp(column_text(span, 1), node->site) == 0 &&
           strcmp(column_text(span, 2), node->type) == 0 &&
           column_number(span, 3, 0) == node->cpu &&
           column_number(span, 4, 0) == node->memory_gib && column_number(span, 5, 0) == node->gpu;
}

/* A span may sleep if its node ever could, and is closed if that never was open. */
static void widen_span(database *ledger, sqlite3_stmt *span, const sw_node *node)
{
    bool could_sleep = column_number(span, 6, 0) != 0, was_closed = column_number(span, 7, 0) != 0;
    if ((node->may_sleep && !could_sleep) || (was_closed && !node->closed))
        database_run(ledger,
                     "UPDATE node_spans SET may_sleep = ?, closed = ?"
                     " WHERE to_s IS NULL AND name = ?",
                     NUMBER(could_sleep || node->may_sleep), NUMBER(was_closed && node->closed),
                     TEXT(node->name));
}

void node_history_update(database *ledger, fleet *nodes, double time_s)
{
    metered_nodes metered = fleet_metered(nodes);
    bool *has_span = must_calloc(metered.count, sizeof *has_span);
    sqlite3_stmt *span =
        database_select(ledger, "SELECT name, site, type, cpu, memory_gib, gpu, may_sleep, closed"
                                " FROM node_spans WHERE to_s IS NULL");
    while (database_next(ledger, span)) {
        uint32_t index = fleet_find(nodes, column_text(span, 0));
        if (index != NOT_METERED && has_same_hardware(span, &metered.items[index].described)) {
            has_span[index] = true;
            widen_span(ledger, span, &metered.items[index].described);
        } else {
            char *name = must_strdup(column_text(span, 0));
            node_history_depart(ledger, name, time_s);
            free(name);
        }
    }
    for (size_t i = 0; i < metered.count; i++) {
        const sw_node *node = &metered.items[i].described;
        if (!has_span[i])
            database_run(ledger,
                         "INSERT INTO node_spans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                         TEXT(node->name), TEXT(node->site), TEXT(node->type), NUMBER(node->cpu),
                         NUMBER(node->memory_gib), NUMBER(node->gpu), NUMBER(node->may_sleep),
                         NUMBER(node->closed), NUMBER(fmax(time_s, metered.items[i].joined_s)));
    }
    free(has_span);
}

void node_history_depart(database *ledger, const char *node, double time_s)
{
    database_run(ledger,
                 "UPDATE node_spans SET to_s = max(from_s, ?) WHERE to_s IS NULL AND name = ?",
                 NUMBER(time_s), TEXT(node));
}

void node_history_sleep(database *ledger, const char *node, double time_s)
{
    database_run(ledger, "INSERT INTO sleeps VALUES (?, ?, NULL)", TEXT(node), NUMBER(time_s));
}

void node_history_wake(database *ledger, const char *node, double time_s)
{
    database_run(ledger, "UPDATE sleeps SET to_s = max(from_s, ?) WHERE to_s IS NULL AND node = ?",
                 NUMBER(time_s), TEXT(node));
}

void node_history_load_sleeps(database *ledger, const fleet *nodes, double after_s,
                              node_meters *meters)
{
    sqlite3_stmt *row = database_query(
        ledger,
        "SELECT node, from_s, to_s FROM sleeps WHERE to_s IS NULL OR to_s > ? ORDER BY +rowid",
        NUMBER(after_s));
    while (database_next(ledger, row)) {
        uint32_t index = fleet_find(nodes, column_text(row, 0));
        if (index == NOT_METERED)
            continue;
        double to_s = column_number(row, 2, INFINITY);
        node_meters_set_asleep(meters, index, column_number(row, 1, 0), true);
        if (isfinite(to_s))
            node_meters_set_asleep(meters, index, to_s, false);
    }
}
