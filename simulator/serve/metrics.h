/* Serve's metrics, as docs/reference/metrics.md lists them. No label names a pod or a node. */
#ifndef SIMULATOR_SERVE_METRICS_H
#define SIMULATOR_SERVE_METRICS_H

#include "report/recent_savings.h"
#include "serve/exchange.h"

/* The caller frees the text. Reads the holds from Redis, if that is up. */
char *metrics_text(exchange *x, bool redis_up, const recent_figures *savings);

#endif
