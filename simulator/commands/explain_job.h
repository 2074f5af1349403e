/* The part of `sunward explain` that is about a job: its plan, and what it has run so far. */
#ifndef SIMULATOR_COMMANDS_EXPLAIN_JOB_H
#define SIMULATOR_COMMANDS_EXPLAIN_JOB_H

#include <sunward/meter.h>

#include "scenario/scenario.h"
#include "serve/redis_flags.h"
#include "text/json.h"

/* With a pod's UID, that pod's job; else the latest of the name. */
typedef struct {
    const char *namespace_name; /* NULL for any. */
    const char *name;
    const char *pod_uid;
    const char *job_uid; /* The pod's, if that is known already. Or empty. */
} wanted_job;

/* These set *out to the `job` of docs/reference/serve.md, which the caller owns, or to NULL if
 * there is none. Either source may be NULL. */
bool explain_live_job(const wanted_job *wanted, const char *ledger_path, const redis_flags *redis,
                      cJSON **out, failure *why);
bool explain_offline_job(const scenario *s, const char *policy, const trace_pod *row, cJSON **out,
                         failure *why);

void explain_print_job(const cJSON *job);

/* Adds an object, with or without the energy. */
void explain_put_usage(cJSON *parent, const char *key, const sw_usage *usage, bool with_energy);

#endif
