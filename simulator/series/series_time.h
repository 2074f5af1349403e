/* The times of a series file's rows as they are written, and the clock that they keep. */
#ifndef SIMULATOR_SERIES_SERIES_TIME_H
#define SIMULATOR_SERIES_SERIES_TIME_H

#include "series/series_layout.h"
#include "text/time_zone.h"
#include "text/timestamp.h"

#define SET_ZONE "set the series' timeZone (for inspect, --time-zone)"
#define SET_STAMPS "set the series' stamps (for inspect, --stamps) to start or end"

typedef enum { STAMPS_UNSTATED, STAMPS_START, STAMPS_END } stamp_meaning;

/* What the user says of a file's times. Zeroed, it leaves all to the file. */
typedef struct {
    date_order order;
    const char *zone_name; /* Of the times that have no offset. */
    const char *column;
    stamp_meaning stamps;
    bool are_instants;      /* Each row is a meter's reading, and stands for no interval. */
    double first_s, last_s; /* The times onto which a typical year is laid. */
} time_options;

/* Each reads NULL as unknown. */
bool date_order_parse(const char *text, date_order *order, failure *why); /* "dayFirst" */
bool stamps_parse(const char *text, stamp_meaning *stamps, failure *why); /* "end" */

typedef struct {
    written_time at;
    written_time end; /* Its time is NaN unless the row states when its interval ends. */
    int hour;         /* Its number, in a file that numbers them. */
    uint32_t row;     /* Among those of the file, from 0. */
} row_stamp;

typedef struct {
    const table *table;
    const series_layout *layout;
    stamp_meaning stamps; /* As the user or the header says. */
    bool saw_hour_0, saw_hour_24, saw_time_of_day;

    date_order order;
    bool sought_order;
    const time_zone *zone;
    const char *zone_name;
    enum { CLOCK_UNSTATED, CLOCK_STATED, CLOCK_LOCAL } clock;
    double offset_s; /* Of a stated clock that has no zone. */
} time_reader;

/* Takes a table as series_table_open left it. */
bool time_reader_start(time_reader *r, table *t, const series_layout *layout, time_options options,
                       arena *memory, failure *why);
/* Reads the present row's time, and leaves out->row alone. */
bool time_reader_read(time_reader *r, row_stamp *out, failure *why);

#endif
