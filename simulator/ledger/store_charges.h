/* A site's charge in the ledger. With a plant, each store's is kept by its name. */
#ifndef SIMULATOR_LEDGER_STORE_CHARGES_H
#define SIMULATOR_LEDGER_STORE_CHARGES_H

#include <sunward/meter.h>

#include "ledger/database.h"
#include "scenario/scenario.h"

/* A store that is new to the ledger keeps its initial charge. */
void store_charges_load(database *db, const scenario_site *site, sw_meter_site *metered);
void store_charges_save(database *db, const scenario_site *site, const sw_meter_site *metered);

#endif
