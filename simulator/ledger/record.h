/* One period of a ledger. Times are simulated, since 1970. */
#ifndef SIMULATOR_LEDGER_RECORD_H
#define SIMULATOR_LEDGER_RECORD_H

#include <stdint.h>

#include "base/arena.h"
#include "ledger/database.h"
#include "text/json.h"

/* A node's time in a part, with the same hardware. */
typedef struct {
    const char *name;
    const char *unique_name; /* Valid in a scenario, and differs for each span of one node. */
    const char *site, *type;
    double cpu, memory_gib, gpu;
    bool may_sleep, closed;
    bool continued; /* From the part before. */
    double from_s, to_s;
} recorded_node;

typedef struct record record;

/* A stretch of the period in which serve's scenario stayed the same, or a piece of one. */
typedef struct record_part {
    const record *whole;
    database *ledger;
    double from_s, to_s;
    cJSON *setup;         /* Without the sites that had no data in the part. */
    cJSON *silent_sites;  /* Those. */
    recorded_node *nodes; /* At the others; by name, and then by time. */
    size_t node_count;
    const struct record_part *uncut; /* For a piece, its part. Otherwise NULL. */
    int64_t last_stay;               /* Of a piece, as in its cut. */
} record_part;

typedef struct {
    double from_s, to_s;
    int64_t last_stay; /* No later row of the ledger had arrived by its end. */
} record_cut;

struct record {
    database *ledger;
    const char *scenario_name, *seed;
    double from_s, to_s; /* Its first step's start, and its last one's end. */
    double step_s;
    double began_s, detail_from_s; /* The ledger's start, and that of what it has kept. */
    double first_step_s;           /* The oldest that the ledger still has. */
    double pods_from_s;            /* Likewise of single pods and jobs. */
    record_part *parts;            /* One or more, in order of time. */
    size_t part_count;
    size_t piece_pods; /* The most that one replay should hold. */
    arena *memory;
};

/* Takes the booked steps that start between two times, each rounded down to its hour. Either may be
 * infinite. Borrows the ledger. The record must not move in memory. Call record_close even after a
 * failure. */
bool record_open(database *ledger, double from_s, double to_s, record *r, failure *why);
void record_close(record *r);

/* Whether the ledger still has each pod of the period. Only emissions can do without. */
bool record_has_pods(const record *r, failure *why);

/* A piece borrows its part, and is used like one. */
record_part record_piece_open(const record_part *part, record_cut cut);
void record_piece_close(record_part *piece);

/* The first of its sites as written, or NULL if none had data. */
const cJSON *record_sites(const record_part *part);
/* NULL if it had no data in the part. */
const cJSON *record_site(const record_part *part, const char *name);

/* Gives the first of a node's spans, which are adjacent, and sets *count. */
const recorded_node *record_node_spans(const record_part *part, const char *name, size_t *count);

void record_put_gaps(const record *r, cJSON *array);
/* The time that one point of a chart stands for, so that the period has so many at most. It is
 * whole steps, and beyond half an hour whole hours. */
double record_bucket_s(const record *r, int most_points);

/* For this folder's queries, on a record or a part. Their ?1 and ?2 are its start and end. */
#define record_query(r, sql) \
    database_query((r)->ledger, sql, NUMBER((r)->from_s), NUMBER((r)->to_s))
#define STEPS_IN_PERIOD " FROM site_steps WHERE start_s >= ?1 AND start_s < ?2"
#define STAY_ARRIVAL "min(start_s, coalesce(arrival_s, start_s))"
#define REACHES_INTO_PERIOD " WHERE from_s < ?2 AND (to_s IS NULL OR to_s > max(from_s, ?1))"
#define SPANS_IN_PERIOD " FROM node_spans" REACHES_INTO_PERIOD
#define SLEEPS_IN_PERIOD " FROM sleeps" REACHES_INTO_PERIOD

#endif
