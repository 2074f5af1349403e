/* Keeps the ledger from growing without end. */
#ifndef SIMULATOR_LEDGER_RETENTION_H
#define SIMULATOR_LEDGER_RETENTION_H

#include "ledger/database.h"

/* Deletes the steps, nodes and ended pods of the whole hours before that time. All totals stay. */
void retention_forget_before(database *ledger, double time_s);

#endif
