/* A record as an inventory of emissions takes it: Scope 2 by both methods and, apart from that,
 * embodied carbon, for each site and each group of pods. */
#ifndef SIMULATOR_REPORT_INVENTORY_H
#define SIMULATOR_REPORT_INVENTORY_H

#include "ledger/label_sets.h"
#include "report/scope2_factors.h"

typedef struct {
    group_keys by;
    bool share_idle;
    scope2_changes changes;
} inventory_request;

/* Adds `inventory`, as in docs/reference/report.md. It needs only the ledger's hours. */
void inventory_put(const record *r, const inventory_request *request, cJSON *report);

/* Adds `values`, with one for each key. */
void inventory_put_values(cJSON *row, const group_keys *by, const char *namespace_name,
                          const char *labels);

#endif
