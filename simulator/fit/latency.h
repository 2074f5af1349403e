/* `sunward fit --latency`: a service's response time, learned from its load. */
#ifndef SIMULATOR_FIT_LATENCY_H
#define SIMULATOR_FIT_LATENCY_H

#include <sunward/route.h>

#include "text/text_file.h"

typedef struct {
    sw_latency_model model;
    size_t rows;
    double load_max;
    double error_pct; /* The mean of each row's, without sign. */
} latency_fit;

/* Reads a CSV with the columns `load`, and `latency_s` or `latency_ms`. */
bool latency_fit_file(const text_file *file, latency_fit *out, failure *why);

/* Prints the model of the named file, as a scenario and an annotation take it. */
bool fit_latency(const char *path, bool as_json, failure *why);

#endif
