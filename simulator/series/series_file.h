/* A table of quantities over time. */
#ifndef SIMULATOR_SERIES_SERIES_FILE_H
#define SIMULATOR_SERIES_SERIES_FILE_H

#include "series/series_time.h"
#include "text/names.h"
#include "text/unit.h"

/* A fault in a column matters only if something uses that column. */
typedef struct {
    double *values; /* NaN for a cell that is empty, or marked as missing. */
    size_t empty_count;
    double least, most; /* NaN if it has no values. */
    bool has_numbers, has_nan;
    unit unit; /* Of the values: from its cells, else a row of units, else its name. */
    const char *unit_text;
    bool unit_is_in_name;
    /* The messages for its first cell with a mark such as "n/a", and for its first other cell that
     * is no number. NULL for none. */
    const char *first_mark, *fault;
} series_column;

/* A title, or a cell of words, that names a unit. Nothing says to which column it applies. */
typedef struct {
    const char *text;
    size_t line;
    unit unit;
} unit_hint;

enum { UNIT_HINTS_MAX = 8 };

typedef struct {
    column_names names; /* Of all columns but those of the time. */
    series_column *columns;
    /* One more than each name's column, or NO_COLUMN if it has several. The names are folded, and
     * in the second they stop at a bracket. */
    name_index folded_names, folded_stems;
    unit_hint hints[UNIT_HINTS_MAX];
    size_t hint_count;
    const char *mixed_note; /* Says that the rows seem to be of several quantities. Or NULL. */
    const char *time_column;
    const char *zone_name; /* Of its local times; NULL if it has none. */
    bool assumed_utc;      /* It has times without an offset, and nothing says where they are. */
    bool marks_ends;       /* The times that it gives are the intervals' ends. */
    bool newest_first, is_typical_year;

    size_t row_count;
    double *time_s;  /* When each row starts to hold. Rising. */
    double *until_s; /* Before the next row only at a gap. May be INFINITY for a single row. */
    size_t *lines;
    bool evenly_spaced; /* Nine rows in ten follow the one before by interval_s. */
    double interval_s;
    double common_s; /* The step of most rows, where too few keep it for gaps to be told. Else 0. */
} series_file;

bool series_file_recognise(const text_file *file);
/* The arena owns all that *out points to. */
bool series_file_read(const text_file *file, time_options options, arena *memory, series_file *out,
                      failure *why);

/* As columns_find, in a time that does not grow with the number of columns. Where no column has the
 * name, it may leave out what is in brackets. */
bool series_file_find(const series_file *file, const char *name, size_t *column, failure *why);

/* Works out empty_count, least and most from the values. */
void series_column_summarise(series_column *column, size_t row_count);

/* Whether rows are missing between this one and the next. */
bool series_file_gap_after(const series_file *file, size_t row);

#endif
