/* Those of serve's metrics that the ledger gives. */
#ifndef SIMULATOR_LEDGER_LEDGER_METRICS_H
#define SIMULATOR_LEDGER_LEDGER_METRICS_H

#include "ledger/database.h"
#include "text/exposition.h"

void ledger_metrics_expose(database *ledger, exposition *e);

#endif
