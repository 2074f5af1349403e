/* A record's signals as series files, with a column for each site. */
#ifndef SIMULATOR_REPORT_EXPORT_SIGNALS_H
#define SIMULATOR_REPORT_EXPORT_SIGNALS_H

#include <sunward/plant.h>

#include "ledger/record.h"

enum {
    SIGNAL_CARBON = 0,
    SIGNAL_FIRST_GENERATOR = 6,
    SIGNAL_COUNT = SIGNAL_FIRST_GENERATOR + SW_GENERATORS_MAX
};

typedef struct {
    const char *name, *title;
    const char *map,
        *key; /* Where a site names it: in that mapping, if any. NULL for a generator. */
    const char *sql;
} recorded_signal;

extern const recorded_signal recorded_signals[SIGNAL_COUNT];

/* The mapping of a site's generator or store, in the order that a loaded scenario has them. NULL if
 * there is none. */
cJSON *written_generator(const cJSON *site, size_t index);
cJSON *written_store(const cJSON *site, size_t index);
/* 0 if it is absent. */
double written_number(const cJSON *map, const char *key);
/* The text that stands for a signal in a site, or NULL. */
const char *written_signal(const cJSON *site, size_t signal);

typedef struct {
    const record *record;
    size_t signal;
    bool with_history; /* The days before the period that forecasts read. */
} signal_export;

/* Where a site has no step, its nearest earlier value holds, or else its first. */
void export_signal_write(FILE *to, const void *a_signal_export);

#endif
