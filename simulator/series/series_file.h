/* A table of quantities over time. */
#ifndef SIMULATOR_SERIES_SERIES_FILE_H
#define SIMULATOR_SERIES_SERIES_FILE_H

#include "series/series_time.h"
#include "text/names.h"

/* A fault in a column matters only if something uses that column. */
typedef struct {
    double *values; /* NaN for a cell that is empty, or marked as missing. */
    size_t empty_count;
    double least, most; /* NaN if it has no values. */
    bool has_numbers;
    const char
        *unit; /* From a row of units, else the end of its name from a bracket on, else "". */
    /* The messages for its first cell with a mark such as "n/a", and for its first other cell that
     * is no number. NULL for none. */
    const char *first_mark, *fault;
} series_column;

typedef struct {
    column_names names; /* Of all columns but the time. */
    series_column *columns;
    name_index folded_names; /* One more than each one's column, or NO_COLUMN if it has several. */
    const char *time_column;
    const char *zone_name; /* Of its local times; NULL if it has none. */
    bool assumed_utc;      /* It has times without an offset, and nothing says where they are. */
    bool marks_ends;       /* It gives the intervals' ends, so time_s is earlier by an interval. */
    size_t row_count;
    double *time_s; /* Rising. */
    size_t *lines;
    bool evenly_spaced; /* Nine rows in ten follow the one before by interval_s. */
    double interval_s;  /* How long the last row holds; INFINITY if it is the only one. */
} series_file;

bool series_file_recognise(const text_file *file);
/* The arena owns all that *out points to. */
bool series_file_read(const text_file *file, time_options options, arena *memory, series_file *out,
                      failure *why);

/* As columns_find, in a time that does not grow with the number of columns. */
bool series_file_find(const series_file *file, const char *name, size_t *column, failure *why);

/* Whether rows are missing between this one and the next. */
bool series_file_gap_after(const series_file *file, size_t row);

#endif
