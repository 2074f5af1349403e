/* A record's signals as they were booked, and where its sites name them. */
#ifndef SIMULATOR_LEDGER_RECORD_SIGNALS_H
#define SIMULATOR_LEDGER_RECORD_SIGNALS_H

#include <sunward/plant.h>

#include "ledger/record.h"

enum {
    SIGNAL_CARBON = 0,
    SIGNAL_LIMIT = 6,   /* Only where it is no plain number, or one was set by hand. */
    SIGNAL_FIRST_STORE, /* What the stores took, where they followed a plan. */
    SIGNAL_FIRST_GENERATOR = SIGNAL_FIRST_STORE + SW_STORES_MAX,
    SIGNAL_COUNT = SIGNAL_FIRST_GENERATOR + SW_GENERATORS_MAX
};

typedef struct {
    const char *name, *title;
    const char *map,
        *key; /* Where a site names it: in that mapping, if any. NULL for a generator. */
    const char *sql;
} recorded_signal;

static inline bool is_store_signal(size_t signal)
{
    return signal >= SIGNAL_FIRST_STORE && signal < SIGNAL_FIRST_GENERATOR;
}

extern const recorded_signal recorded_signals[SIGNAL_COUNT];

/* The mapping of a site's generator or store, in the order that a loaded scenario has them. NULL if
 * there is none. */
cJSON *written_generator(const cJSON *site, size_t index);
cJSON *written_store(const cJSON *site, size_t index);
/* 0 if it is absent. */
double written_number(const cJSON *map, const char *key);
/* The text that stands for a signal in a site, or NULL. */
const char *written_signal(const cJSON *site, size_t signal);

/* A limit that was set by hand is in the steps, but in no setup. This gives each site that had one,
 * and whose maxImportW is no series, the series LIMITS_BY_HAND: the limit that it had in each step.
 * The number that this replaces goes into the setup's `connections`, by site. */
#define LIMITS_BY_HAND "(by hand)"
void record_name_hand_limits(record_part *part);

typedef struct {
    size_t step_count;
    double *time_s;   /* Each step's start, and each change of a limit. NULL if no site has it. */
    double **by_site; /* In the part's order. NULL for a site without the signal. */
} signal_values;

/* Where a site has no step, its nearest earlier value holds, or else its first. A generator's are
 * per unit of its peak. The history is the days before the part that forecasts read. */
signal_values record_signal(const record_part *part, size_t signal, bool with_history,
                            arena *memory);

/* What each of a site's stores held as the part began. */
void record_charges(const record_part *part, const char *site, double stored_wh[SW_STORES_MAX]);

#endif
