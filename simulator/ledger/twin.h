/* The scenario's sites under the real cluster's pods. It knows neither Redis nor the present
 * time. Times are simulated, since 1970, unless they say wall. */
#ifndef SIMULATOR_LEDGER_TWIN_H
#define SIMULATOR_LEDGER_TWIN_H

#include "ledger/fleet.h"
#include "ledger/ledger_file.h"
#include "ledger/stay_book.h"

/* Every site's charge at the start of a step. */
typedef struct {
    size_t step;
    sw_meter_site *sites;
} site_charges;

typedef struct {
    const scenario *scenario;
    ledger_file ledger;
    sw_clock clock;
    fleet *nodes;
    stay_book stays;

    site_charges booked;
    site_charges projected; /* Runs ahead of `booked`, on the stays known so far. */

    double watermark_wall_s;   /* All stays up to then have been taken. The caller moves it. */
    double saved_until_wall_s; /* The watermark at the last commit. */
    double
        retain_s; /* How long the ledger keeps its detail. For ever, unless the caller sets it. */
} twin;

/* A resumed ledger's own clock replaces the given one. The twin must not move in memory. Call
 * twin_close only after success. */
bool twin_open(twin *t, const scenario *s, const char *ledger_path, const sw_clock *clock,
               failure *why);
void twin_close(twin *t);

/* For the step after the last, the scenario's end. */
double twin_step_start_s(const twin *t, size_t step);

/* Books the next step and commits it, together with all that was taken since the last commit. */
bool twin_book_step(twin *t, failure *why);
bool twin_project_step(twin *t, failure *why);
bool twin_commit(twin *t, failure *why);

/* Notes that the pods of a time are not known for sure. Gaps that touch become one. */
void twin_mark_gap(twin *t, double from_s, double to_s, const char *reason);
/* Marks the gaps that the stays taken since the last call have shown. */
void twin_mark_doubts(twin *t);

#endif
