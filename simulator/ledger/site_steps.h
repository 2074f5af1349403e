/* The ledger's sites: each booked step, and the totals. */
#ifndef SIMULATOR_LEDGER_SITE_STEPS_H
#define SIMULATOR_LEDGER_SITE_STEPS_H

#include "books/bookkeeper.h"
#include "ledger/database.h"

/* Begins the totals of a site that the ledger has not had. Those of a site that has left stay. */
void site_steps_open(database *ledger, const scenario_site *site);

/* Writes a site's part of the step that was booked last. `before` has the charge that it began
 * with. */
void site_steps_save(database *ledger, const bookkeeper *k, size_t site, sw_meter_site before);

typedef struct {
    database *ledger;
    const bookkeeper *keeper;
} step_store;

/* Borrows both. The site may be one that the scenario no longer has. */
booked_steps site_steps_of(const step_store *store, const char *site);

#endif
