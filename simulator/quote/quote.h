/* Asks libscore's job planner where and when a job should run, and what that would save. */
#ifndef SIMULATOR_QUOTE_QUOTE_H
#define SIMULATOR_QUOTE_QUOTE_H

#include "quote/venues.h"
#include "text/json.h"

/* Exit statuses for when there is no quote. */
enum { EXIT_NO_DATA = 3, EXIT_NO_ROOM = 4 };

typedef struct {
    sw_pod pod; /* Its duration is the job's. */
    int pods;
    double max_delay_s;
    sw_freedom freedom;
    sw_node machine; /* Has a pod at a site with no node for one. Lacks a name and a site. */
    bool rents;      /* It takes such machines at every site. */

    const sw_policy *policy;
    bool saves_energy;        /* The policy's objective counts it. */
    const char *here;         /* NULL for the venues' home. */
    const char *const *sites; /* That it may go to, beside `here`. With none, it may go to any. */
    size_t site_count;
} quote_request;

/* Fills `answer` as docs/reference/simulate.md says. It adds nodes to the venues. */
bool quote_job(venues *v, const quote_request *request, cJSON *answer, failure *why);

void quote_print(const cJSON *answer, FILE *to);

#endif
