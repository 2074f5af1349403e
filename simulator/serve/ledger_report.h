/* What a ledger says, as the JSON of docs/reference/serve.md and as text. */
#ifndef SIMULATOR_SERVE_LEDGER_REPORT_H
#define SIMULATOR_SERVE_LEDGER_REPORT_H

#include "ledger/database.h"
#include "text/json.h"

/* How the rows are grouped: "site", "namespace", "job" or "pod". NULL for any other name. */
typedef struct ledger_grouping ledger_grouping;
const ledger_grouping *ledger_grouping_named(const char *name);

/* Rows are read and printed so many at a time. As text, each such block is a table of its own. */
enum { LISTING_BLOCK_ROWS = 2000 };

/* With a NULL grouping, prints only the totals and the gaps. */
bool ledger_print(database *db, const ledger_grouping *by, bool as_json, FILE *to, failure *why);

#endif
