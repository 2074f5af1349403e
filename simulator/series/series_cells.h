/* Reads a column of values cell by cell: numbers, their units, and marks for missing ones. */
#ifndef SIMULATOR_SERIES_SERIES_CELLS_H
#define SIMULATOR_SERIES_SERIES_CELLS_H

#include "series/series_file.h"
#include "series/series_labels.h"

typedef struct {
    const table *table;
    const series_layout *layout;
    size_t cell;
    series_column *column;
    arena *memory;

    unit labelled; /* As the header says. */
    /* Of the last cell that had a unit, or empty if none has had. */
    char last_text[AMOUNT_PART_SIZE];
    unit last;
    const char *as_no_number; /* The fault in its first cell with an unknown unit. */
    row_labels labels;
} cell_reader;

/* Takes a reader whose first five members are set. */
void cell_reader_start(cell_reader *r);
/* Reads the table's present row into values[row]. */
void cell_reader_read(cell_reader *r, size_t row);
/* Whether a plain number may be stored as it is, without this reader. */
bool cell_reader_is_plain(const cell_reader *r);

#endif
