/* What the ledger booked in a record's period. */
#ifndef SIMULATOR_LEDGER_EMISSIONS_H
#define SIMULATOR_LEDGER_EMISSIONS_H

#include "ledger/record.h"

/* Adds `totals`, `sites`, `namespaces`, `shares` and `timeline`, as in docs/reference/report.md. */
void emissions_put(const record *r, cJSON *report);

#endif
