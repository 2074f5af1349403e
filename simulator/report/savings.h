/* What was saved in a record, or would have been, by replaying it with the offline engine.
 *
 * Both sides of a comparison are replays on the same models, one with the pods where and when they
 * really ran. An error of the models is thus never taken for a saving. */
#ifndef SIMULATOR_REPORT_SAVINGS_H
#define SIMULATOR_REPORT_SAVINGS_H

#include "ledger/record.h"

/* Adds `savings`, `replayed_carbon_g` and `replay_cuts`, as in docs/reference/report.md. The policy
 * is the one that is tried on the pods that shadow mode watched. */
bool savings_put(const record *r, const char *policy, cJSON *report, failure *why);

#endif
