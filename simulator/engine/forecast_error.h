/* How well a scenario's series were forecast, against assuming that nothing changes. */
#ifndef SIMULATOR_ENGINE_FORECAST_ERROR_H
#define SIMULATOR_ENGINE_FORECAST_ERROR_H

#include "scenario/scenario.h"

enum { FORECAST_LEAD_COUNT = 4, FORECAST_ERRORS_MAX = SW_SIGNAL_COUNT * FORECAST_LEAD_COUNT };

/* Mean absolute errors in the signal's unit, over all sites and hours of the run. */
typedef struct {
    sw_signal signal;
    double lead_s;
    double forecast_mae, persistence_mae;
} forecast_error;

/* Fills a row for each lead of each signal that varies, and returns how many. */
size_t forecast_errors(const scenario *s, forecast_error rows[FORECAST_ERRORS_MAX]);

#endif
