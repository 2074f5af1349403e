/* Writes a site's booked steps to the ledger. */
#ifndef SIMULATOR_LEDGER_SITE_BOOK_H
#define SIMULATOR_LEDGER_SITE_BOOK_H

#include <sunward/meter.h>

#include "ledger/database.h"
#include "scenario/scenario.h"

/* `before` is the step's site as it went into the meter. */
void site_book_save(database *ledger, const scenario *s, const sw_meter_step *step, size_t site,
                    const sw_meter_site *before);

#endif
