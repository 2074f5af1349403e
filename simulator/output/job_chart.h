/* The data from which job_chart.js draws jobs' runs over the grid's intensity, in both reports. */
#ifndef SIMULATOR_OUTPUT_JOB_CHART_H
#define SIMULATOR_OUTPUT_JOB_CHART_H

#include "engine/run.h"
#include "ledger/record.h"
#include "text/json.h"

/* Each adds `key`, as docs/reference/report.md describes `jobs`, unless no job ran. */
void job_chart_put_run(cJSON *parent, const char *key, const scenario *s, const run_result *run);
void job_chart_put_record(cJSON *parent, const char *key, const record *r);

#endif
