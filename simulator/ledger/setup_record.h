/* The ledger's record of what the scenario said, so that a report needs no scenario. */
#ifndef SIMULATOR_LEDGER_SETUP_RECORD_H
#define SIMULATOR_LEDGER_SETUP_RECORD_H

#include "ledger/database.h"
#include "scenario/scenario.h"

/* Adds a row to `setups`, unless the last one says the same. Its JSON has `synthetic`, `live`,
 * `basis`, the scenario's `nodeTypes`, `policies` and `sites` as written, with every value as text,
 * and under `series` each one's `kind` and `origin`. No address or key is among them. */
void setup_record_save(database *ledger, const scenario *s, double from_s);

#endif
