/* Reads the rows of a CSV file as people and spreadsheets save it. It skips blank rows, rows that
 * begin with '#' and anything above the header, and trims each cell. */
#ifndef SIMULATOR_TEXT_TABLE_H
#define SIMULATOR_TEXT_TABLE_H

#include <stdint.h>

#include "text/number.h"
#include "text/text_file.h"
#include "text/unit.h"

enum { TABLE_COLUMNS_MAX = 200000, TABLE_HEADER_ROWS_MAX = 100 };
#define NO_COLUMN SIZE_MAX

typedef struct {
    const char *path;
    size_t line;
    const char *const *names;
    size_t count;
} column_names;

/* Finds the column with this name, or else one that is alike; NO_COLUMN if there is none. Fails
 * if there are two. */
bool columns_find(const column_names *columns, const char *name, size_t *column, failure *why);
/* Fails too if there is none. */
bool columns_require(const column_names *columns, const char *name, size_t *column, failure *why);

typedef struct {
    const char *at;
    size_t line;
} table_position;

typedef struct {
    const char **cells;
    size_t count, line;
    size_t cell_capacity, text_capacity;
    char *text;
} table_row;

typedef struct {
    const text_file *file;
    char separator; /* A space stands for any run of blanks, and makes ';' begin a comment. */
    column_names columns;
    size_t required_count; /* A row may stop after this many cells. At first, all. */
    table_row header;      /* Empty if the file has none. */
    table_row units;       /* Empty if the file has none. */
    table_row row;         /* Has a cell for each column. */
    bool broken;           /* table_next stopped at a fault, not at the end. */

    table_position first, next;
    decimal_marks marks; /* Those that the file's numbers are known to use. */
} table;

/* Whether "1.234" is a decimal in this file. */
static inline bool table_expects_point(const table *t)
{
    return t->marks == MARK_POINT ||
           (t->marks == MARK_NONE && (t->separator == ',' || t->separator == ' '));
}

/* Each is false if the file is not such a table. Close the table either way. */

/* The header is the first row with a cell like one of `keys`, which end with NULL. */
bool table_open(table *t, const text_file *file, const char *const *keys);
/* The header is the first row that passes. `below` is the first row of data, and may be empty. */
typedef bool (*header_test)(const table_row *row, const table_row *below, const void *context);
bool table_open_where(table *t, const text_file *file, header_test is_header, const void *context);
/* For a format with no header, whose first row must have exactly these columns. That row is
 * left in `row` for a closer look, and table_next gives it again. The separator is a space, or a
 * comma for any that a CSV may have. */
bool table_open_fixed(table *t, const text_file *file, char separator, const char *const *columns,
                      size_t column_count);
void table_close(table *t);

/* No table has more rows than this. It is quick to find. */
size_t table_row_limit(const table *t);

/* Moves to the next row. False at the end, or at a fault, which sets `broken` and `why`. */
bool table_next(table *t, failure *why);
/* The quick way, for a row whose cells after the first are all plain numbers or empty. Gives those
 * as numbers or NaN, and only the first in `row`. False, and stays, for any other row. */
bool table_next_plain(table *t, double *numbers);
/* Whether the present row is the last, and is labelled as a spreadsheet's sums. */
bool table_row_is_total(const table *t);
/* Whether its first cell is "Total", "Average" or the like, wherever the row is. */
bool table_row_is_summary(const table *t);
bool table_row_repeats_header(const table *t);
bool table_row_has_number(const table_row *row);
/* "n/a", "unavailable" and the other marks for a value that is missing. */
bool cell_marks_missing(const char *cell);

/* For looking ahead. Moves to the next row, however many cells it has. At the end, or at a fault,
 * which sets `broken`, the row has none. */
bool table_next_any(table *t);
void table_rewind(table *t);
/* Reads the same rows on its own, by table_next_any. Close it. */
table table_copy_at_start(const table *t);

/* Reads a cell of the present row. A NULL range takes any number, and range_share "80%" too. */
bool table_number(const table *t, size_t column, const number_range *range, double *value,
                  failure *why);

/* Likewise, but the number may have a unit beside it, as in "1.05 kW". Else that text is empty. */
bool table_amount(const table *t, size_t column, double *value, char unit_text[AMOUNT_PART_SIZE],
                  failure *why);

#define fail_row(why, t, ...) fail_at(why, (t)->file->path, (t)->row.line, __VA_ARGS__)

#endif
