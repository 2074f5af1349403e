/* A record as the files of a scenario that `sunward simulate` runs. */
#ifndef SIMULATOR_REPORT_EXPORT_H
#define SIMULATOR_REPORT_EXPORT_H

#include "report/export_pods.h"
#include "scenario/scenario.h"

/* Writes all the files into a directory, or none. */
bool export_to_directory(const record *r, const char *directory, failure *why);

/* Loads the same files without a disk. Only a policy that forecasts needs the days before the
 * period. The caller owns *out, which is NULL on failure. */
bool export_as_scenario(const record *r, free_pods pods, bool with_history, scenario **out,
                        failure *why);

#endif
