/* The stays that are not yet booked to their end, kept in step with the ledger's rows. Times are
 * simulated, since 1970. */
#ifndef SIMULATOR_LEDGER_STAY_BOOK_H
#define SIMULATOR_LEDGER_STAY_BOOK_H

#include <sunward/meter.h>
#include <sunward/redis.h>

#include "base/hash_table.h"
#include "ledger/database.h"

/* What a pod uses, until its next change. */
typedef struct {
    double from_s;
    sw_activity activity;
} pod_use;

typedef struct {
    UT_hash_handle hh;
    int64_t id; /* Its row in the ledger. */
    char *uid, *namespace_name, *node;
    char *site; /* Where it was first metered, or NULL. */
    double cpu, startup_wh;
    pod_use *uses; /* One or more, in order of time. The first holds from the start. */
    size_t use_count, use_capacity;
    double start_s, end_s;
    bool end_estimated, held;
    bool listed; /* By the scheduler, since stay_book_begin_list. */
    sw_usage usage;
    double booked_s, work_core_s; /* Its metered time, and the reference cores that it used. */
} open_stay;

typedef struct {
    database *ledger;
    sw_clock clock;
    open_stay *stays;
    /* For the caller to take and reset: the latest end that was a guess, or -INFINITY, and the
     * earliest start of a stay that was new, or INFINITY. */
    double guessed_until_s, new_from_s;
    /* The caller keeps these two up to date. */
    double now_s; /* From when a change of use counts. */
    bool shadow;  /* The scheduler only watches. */
} stay_book;

/* Borrows the ledger, and starts with its open stays. */
void stay_book_open(stay_book *book, database *ledger, const sw_clock *clock);
void stay_book_close(stay_book *book); /* Accepts a zeroed book. */

/* A UID counts once, however often it is published. It keeps its first start, and its end unless
 * that was a guess. Its group learns from it if it succeeded, and its end is no guess. */
void stay_book_take(stay_book *book, const sw_stay_record *record);

/* Around a reading of all the scheduler's stays. Those that it no longer knows end at now_s. */
void stay_book_begin_list(stay_book *book);
void stay_book_end_list(stay_book *book, double now_s);

/* Writes each stay's usage, and closes those that have ended. */
void stay_book_save(stay_book *book, double booked_until_s);

size_t stay_book_running(const stay_book *book, double now_s);

#endif
