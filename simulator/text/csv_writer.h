/* Writes CSV as in RFC 4180, with \n for a line's end. Errors stay in the FILE. */
#ifndef SIMULATOR_TEXT_CSV_WRITER_H
#define SIMULATOR_TEXT_CSV_WRITER_H

#include <stdbool.h>
#include <stdio.h>

#include "text/field.h"

/* One thread at a time may write to the file. */
typedef struct {
    FILE *file;
    bool in_row;
} csv_writer;

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void csv_put_text(csv_writer *csv, const char *text);
/* A value that is not finite leaves the cell empty. */
void csv_put_number(csv_writer *csv, double value, int decimals);
void csv_end_row(csv_writer *csv);

/* Each writes a whole row, or the rest of one. */
void csv_put_header(csv_writer *csv, const field *columns, size_t count);
void csv_put_record(csv_writer *csv, const field *columns, size_t count, const void *record);

#endif
