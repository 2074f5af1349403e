#include "text/csv_writer.h"

#include <string.h>

#include "base/memory.h"
#include "text/number_text.h"

static void begin_cell(csv_writer *csv)
{
    if (csv->in_row)
        putc_unlocked(',', csv->file);
    csv->in_row = true;
}

static bool looks_like_formula(const char *text)
{
    /* Some spreadsheets trim a cell first, and some take the full-width signs for the plain ones.
     */
    static const char *const wide_signs[] = {"\uff1d", "\uff0b", "\uff0d", "\uff20"};
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(wide_signs); i++)
        if (strncmp(text, wide_signs[i], strlen(wide_signs[i])) == 0)
            return true;
    if (!text[0] || !strchr("=+-@\t\r\n", text[0]))
        return false;
    bool negative_number = text[0] == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789.")];
    return !negative_number;
}

void csv_put_text(csv_writer *csv, const char *text)
{
    begin_cell(csv);
    bool quoted = strpbrk(text, ",\";\t\r\n") || *text == '#'; /* Else a comment, when read. */
    if (quoted)
        putc_unlocked('"', csv->file);
    if (looks_like_formula(text))
        putc_unlocked('\'', csv->file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', csv->file);
        putc_unlocked(*text, csv->file);
    }
    if (quoted)
        putc_unlocked('"', csv->file);
}

void csv_put_number(csv_writer *csv, double value, int decimals)
{
    begin_cell(csv);
    char text[NUMBER_SIZE];
    size_t length = number_write(text, value, decimals);
    for (size_t i = 0; i < length; i++)
        putc_unlocked(text[i], csv->file);
}

void csv_end_row(csv_writer *csv)
{
    putc_unlocked('\n', csv->file);
    csv->in_row = false;
}

void csv_put_header(csv_writer *csv, const field *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        csv_put_text(csv, columns[i].name);
    csv_end_row(csv);
}

void csv_put_record(csv_writer *csv, const field *columns, size_t count, const void *record)
{
    for (const field *column = columns; column < columns + count; column++) {
        if (column->kind == FIELD_TEXT)
            csv_put_text(csv, field_text(column, record));
        else
            csv_put_number(csv, field_number(column, record), column->decimals);
    }
    csv_end_row(csv);
}
