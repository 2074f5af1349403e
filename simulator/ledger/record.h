/* One period of a ledger. Times are simulated, since 1970. */
#ifndef SIMULATOR_LEDGER_RECORD_H
#define SIMULATOR_LEDGER_RECORD_H

#include "base/arena.h"
#include "ledger/database.h"
#include "text/json.h"

/* A node's time in the period, with the same hardware. */
typedef struct {
    const char *name;
    const char *unique_name; /* Valid in a scenario, and differs for each span of one node. */
    const char *site, *type;
    double cpu, memory_gib, gpu;
    bool may_sleep, closed;
    double from_s, to_s;
} recorded_node;

typedef struct {
    database *ledger;
    const char *scenario_name, *seed;
    double from_s, to_s; /* Its first step's start, and its last one's end. */
    double step_s;
    double first_step_s; /* The oldest that the ledger still has. */

    cJSON *setup;        /* As of the period's end, without the sites that had no data in it. */
    cJSON *silent_sites; /* Those. */
    bool setup_changed;
    recorded_node *nodes; /* At those sites; by name, and then by time. */
    size_t node_count;
    arena *memory;
} record;

/* Takes the booked steps that start between two times, each rounded down to its hour. Either may be
 * infinite. Borrows the ledger. Call record_close even after a failure. */
bool record_open(database *ledger, double from_s, double to_s, record *r, failure *why);
void record_close(record *r);

/* The span of a node that had begun last by then, or else its first. NULL if it has none. */
const recorded_node *record_node_at(const record *r, const char *name, double time_s);

/* Runs a query whose ?1 and ?2 are the period's start and end. */
#define record_query(r, sql) \
    database_query((r)->ledger, sql, NUMBER((r)->from_s), NUMBER((r)->to_s))
#define STEPS_IN_PERIOD " FROM site_steps WHERE start_s >= ?1 AND start_s < ?2"
/* A pod has one row of usage, which is either `open` or `closed`. */
#define STAYS_IN_PERIOD                                                                 \
    " FROM stays LEFT JOIN open_usage AS open ON open.stay = id"                        \
    " LEFT JOIN closed_usage AS closed ON closed.stay = id LEFT JOIN holds ON pod = id" \
    " WHERE (end_s IS NULL OR end_s > ?1) AND start_s < ?2"
#define STAY_IS_METERED "coalesce(open.site, closed.site) NOT NULL"

#endif
