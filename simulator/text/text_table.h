/* Aligned columns for a terminal. */
#ifndef SIMULATOR_TEXT_TEXT_TABLE_H
#define SIMULATOR_TEXT_TEXT_TABLE_H

#include <stdio.h>

#include "base/failure.h"

/* Set the first two members and zero the rest. */
typedef struct {
    size_t column_count;
    size_t label_count; /* So many columns are aligned left, and the rest right. */
    char **cells;
    size_t cell_count, capacity;
} text_table;

/* Adds the next cell, row by row. */
PRINTF_LIKE(2) void text_table_add(text_table *table, const char *format, ...);
/* Prints the table and releases it. */
void text_table_finish(text_table *table, FILE *to);

/* Prints a user's text with no control character that a terminal would obey. */
void print_plain(FILE *to, const char *text);

#endif
