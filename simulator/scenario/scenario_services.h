/* The `services` key: replicas that never move, and requests that may go to any of them. */
#ifndef SIMULATOR_SCENARIO_SCENARIO_SERVICES_H
#define SIMULATOR_SCENARIO_SCENARIO_SERVICES_H

#include <sunward/route.h>

#include "series/series.h"

typedef enum { WEIGHTS_POLICY, WEIGHTS_EQUAL, WEIGHTS_CORES, WEIGHTS_KIND_COUNT } service_weights;

/* "policy", "equal" or "cores", as in a scenario. */
const char *service_weights_name(service_weights weights);

typedef struct {
    uint32_t node; /* Index into the scenario's nodes. */
    double cpu;
    double network_s;
} service_replica;

/* Each replica is a backend of its own. */
typedef struct {
    const char *name;
    const char *account; /* "service/NAME", which stands in for a namespace. */
    series rate_per_s;
    service_weights weights;
    sw_service terms; /* Without a policy, times, rate or backends. */
    service_replica *replicas;
    size_t replica_count;
} scenario_service;

typedef struct {
    scenario_service *items;
    size_t count;
} scenario_services;

#endif
