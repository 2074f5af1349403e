/* Services and their alpha curves, on the terminal and in summary.json. Each function does nothing
 * for a scenario without services. */
#ifndef SIMULATOR_OUTPUT_SERVICE_OUTPUT_H
#define SIMULATOR_OUTPUT_SERVICE_OUTPUT_H

#include <cjson/cJSON.h>

#include "output/output.h"

void services_print(const comparison *runs, FILE *to);
/* Adds `services` to one policy's figures. */
void services_put(cJSON *policy, const scenario *s, const run_result *run);
void services_put_curves(cJSON *summary, const comparison *runs);

/* A sentence if the run did not serve all requests in time, else NULL. The caller frees it. */
char *services_caveat(const scenario *s, const run_result *run);

#endif
