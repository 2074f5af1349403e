/* Where a report's figures come from, and what its reader should know before using them. */
#ifndef SIMULATOR_REPORT_PROVENANCE_H
#define SIMULATOR_REPORT_PROVENANCE_H

#include "ledger/record.h"

/* Adds the period, the carbon basis, `sources` and `gaps`, as in docs/reference/report.md. */
void provenance_put(const record *r, cJSON *report);
/* Adds `caveats` to a report that has all else. Infinite times were not asked for. */
void provenance_put_caveats(const record *r, double asked_from_s, double asked_to_s, cJSON *report);

#endif
