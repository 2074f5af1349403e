/* Each job's Software Carbon Intensity: the carbon of its energy and its share of the hardware's,
 * for one run. Its energy includes the idle power of what it reserved. */
#ifndef SIMULATOR_REPORT_SCI_H
#define SIMULATOR_REPORT_SCI_H

#include <stdio.h>

#include "ledger/label_sets.h"
#include "ledger/record.h"

typedef struct {
    const record *record;
    const group_keys *by;
    const cJSON *report; /* For its period and basis. */
} sci_source;

/* Adds `sci`, with the sums and the largest jobs, as in docs/reference/report.md. */
void sci_put(const sci_source *source, cJSON *report);
/* Writes every job as it is read, if the report has `sci`. Errors stay in the FILE and in the
 * ledger. */
void sci_write_csv(FILE *to, const void *an_sci_source);

#endif
