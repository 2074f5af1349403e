/* From a file's column to the values that a key takes: units, counters, and empty cells. */
#ifndef SIMULATOR_SCENARIO_SERIES_VALUES_H
#define SIMULATOR_SCENARIO_SERIES_VALUES_H

#include "scenario/series_source.h"

typedef struct {
    double factor, offset;
    bool per_hour; /* The rows are energy, and the key takes power. */
} conversion;

/* A column as one key of one site reads it. */
typedef struct {
    const series_source *source;
    const series_file *file;
    size_t index;
    const site_identity *site;
    series_use use;
} column_use;

/* `scale` is NaN if the series leaves it to the column's unit. Notes what it cannot convert. */
bool choose_conversion(loader *l, const column_use *c, double scale, conversion *out, failure *why);

/* Takes the largest value, once converted. Numbers in the wrong unit are valid, and would spoil
 * every result. */
void note_doubtful_values(loader *l, const column_use *c, double most);
/* The values are NaN where there is none, and maxGap does not let the one before hold. */
series_column converted_column(arena *memory, const column_use *c, conversion by);

#endif
