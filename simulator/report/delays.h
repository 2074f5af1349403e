/* What a delay would have saved on a record's batch work, and pauses on top of it.
 *
 * The engine replays the record three times under one policy: with that work started at once, with
 * the delay, and with pauses too. So the differences are those of time, and none of placement. */
#ifndef SIMULATOR_REPORT_DELAYS_H
#define SIMULATOR_REPORT_DELAYS_H

#include "report/delay_workload.h"

/* Adds `delays`, as in docs/reference/report.md. The ledger must have the record's pods. */
bool delays_put(const record *r, const char *policy, const delay_terms *terms, cJSON *report,
                failure *why);

#endif
