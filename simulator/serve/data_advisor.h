/* Where the scenario's data sets would best be, by policy `marginal` and the pods that really run.
 * Its sums start afresh with each run of serve. */
#ifndef SIMULATOR_SERVE_DATA_ADVISOR_H
#define SIMULATOR_SERVE_DATA_ADVISOR_H

#include "ledger/live_books.h"
#include "text/exposition.h"
#include "text/json.h"

typedef struct data_advisor data_advisor;

/* Borrows the books. NULL if the scenario has no data sets, which all of these accept. */
data_advisor *data_advisor_new(live_books *books);
void data_advisor_free(data_advisor *a);

/* Give it each site as that is published, and then publish the data sets. */
void data_advisor_take_site(data_advisor *a, const sw_site *site);
void data_advisor_publish(data_advisor *a, sw_redis *redis, double now_s);

void data_advisor_expose(const data_advisor *a, exposition *e);

/* For `sunward status`: adds `data_sets` as Redis has them, and prints that. */
sw_status data_advice_survey(sw_redis *redis, cJSON *status);
void data_advice_print(const cJSON *status, FILE *to);

#endif
