/* Sums one step's usage by site and namespace, and adds it to the ledger's hours. */
#ifndef SIMULATOR_LEDGER_NAMESPACE_HOURS_H
#define SIMULATOR_LEDGER_NAMESPACE_HOURS_H

#include "books/bookkeeper.h"
#include "ledger/database.h"

/* Of the step that was booked last. The bookkeeper's stays are those of open_stays.h. */
void namespace_hours_save(database *ledger, const bookkeeper *k);

#endif
