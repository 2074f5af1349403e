/* What a ledger has booked since it began, as the JSON of docs/reference/serve.md. The caller owns
 * what these give, and checks database_ok. */
#ifndef SIMULATOR_LEDGER_TOTALS_H
#define SIMULATOR_LEDGER_TOTALS_H

#include "ledger/database.h"
#include "text/json.h"

/* With the parts, the transfers and the gaps. */
cJSON *totals_new(database *db);
/* Their rows. */
sqlite3_stmt *totals_sites(database *db);
sqlite3_stmt *totals_namespaces(database *db);
sqlite3_stmt *totals_pods(database *db);

/* 0 if the ledger has all since it began. */
double totals_pods_gone_before_s(database *db);
/* An array of the stays of pods of that name, latest first, in any namespace if that is NULL. */
cJSON *totals_find_pods(database *db, const char *namespace_name, const char *name);

#endif
