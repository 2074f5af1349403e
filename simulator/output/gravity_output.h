/* Transfers and data sets, on the terminal and in summary.json. Each function does nothing for a
 * workload without links. */
#ifndef SIMULATOR_OUTPUT_GRAVITY_OUTPUT_H
#define SIMULATOR_OUTPUT_GRAVITY_OUTPUT_H

#include <cjson/cJSON.h>

#include "output/output.h"

void gravity_print(const comparison *runs, FILE *to);
/* Adds to one policy's figures. */
void gravity_put(cJSON *policy, const scenario *s, const run_result *run);

#endif
