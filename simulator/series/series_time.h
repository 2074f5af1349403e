/* The time column of a series file: finding it, and reading it on whichever clock it keeps. */
#ifndef SIMULATOR_SERIES_SERIES_TIME_H
#define SIMULATOR_SERIES_SERIES_TIME_H

#include "text/table.h"
#include "text/time_zone.h"
#include "text/timestamp.h"

/* What the user says of a file's times. Zeroed, it leaves all to the file. */
typedef struct {
    date_order order;
    const char *zone_name; /* Of the times that have no offset. */
} time_options;

/* Reads "dayFirst" or "monthFirst", and NULL as unknown. */
bool date_order_parse(const char *text, date_order *order, failure *why);

/* False unless the file is a table with a time column. Close the table either way. */
bool series_table_open(table *t, const text_file *file);

typedef struct {
    const table *table;
    size_t column;
    size_t clock_column; /* The time of day, if `column` has only the date; else NO_COLUMN. */
    bool marks_ends;     /* Its times are those at which intervals end. */
    bool assumed_utc;    /* Some time had no offset, and nothing said in which zone it is. */

    arena *memory;
    date_order order;
    bool sought_order;
    const time_zone *zone;
    const char *zone_name;
    enum { CLOCK_UNSTATED, CLOCK_STATED, CLOCK_LOCAL } clock;
    double offset_s; /* Of a stated clock that has no zone. */
    double previous_s;
    size_t previous_line;
} time_reader;

/* Takes a table as series_table_open left it. */
bool time_reader_start(time_reader *r, const table *t, time_options options, arena *memory,
                       failure *why);
/* Reads the present row's time, which must be later than the one before. It is NaN for an empty
 * row in the hour that the clocks skip, as some exports have. */
bool time_reader_read(time_reader *r, double *time_s, failure *why);

#endif
