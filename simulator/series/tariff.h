/* A rate that depends on the weekday and the local time. */
#ifndef SIMULATOR_SERIES_TARIFF_H
#define SIMULATOR_SERIES_TARIFF_H

#include <stdint.h>

#include "text/document.h"
#include "text/time_zone.h"

enum { TARIFF_WINDOWS_MAX = 255, WEEK_MINUTES = 7 * 24 * 60 };

typedef struct tariff {
    const time_zone *zone;
    size_t rate_count;
    double rates[TARIFF_WINDOWS_MAX + 1]; /* The default, and then each window's. */
    uint8_t rate_of_minute[WEEK_MINUTES]; /* From Monday, 00:00. */
} tariff;

/* Reads the value of a series' `tariff` key, and scales its rates. The arena owns *out. */
bool tariff_read(const setting *map, double scale, arena *memory, const tariff **out, failure *why);

double tariff_at(const tariff *t, double time_s);

#endif
