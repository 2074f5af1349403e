#include "text/text_table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void print_plain(FILE *to, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fputc(*c < ' ' || *c == 0x7f ? '?' : *c, to);
}

void text_table_add(text_table *table, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    table->cells =
        must_grow(table->cells, &table->capacity, table->cell_count + 1, sizeof *table->cells);
    table->cells[table->cell_count++] = must_strdup(text);
}

void text_table_finish(text_table *table, FILE *to)
{
    size_t *widths = must_calloc(table->column_count, sizeof *widths);
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t *width = &widths[i % table->column_count], length = strlen(table->cells[i]);
        *width = length > *width ? length : *width;
    }

    int pending_spaces = 0; /* Held back, so that no line ends in spaces. */
    for (size_t i = 0; i < table->cell_count; i++) {
        char *cell = table->cells[i];
        size_t column = i % table->column_count;
        int padding = (int)(widths[column] - strlen(cell));
        bool left = column < table->label_count;
        pending_spaces += left ? 0 : padding;
        if (*cell) {
            fprintf(to, "%*s", pending_spaces, "");
            print_plain(to, cell);
            pending_spaces = 0;
        }
        pending_spaces += 2 + (left ? padding : 0);
        if (column + 1 == table->column_count) {
            fputc('\n', to);
            pending_spaces = 0;
        }
        free(cell);
    }
    free(widths);
    free(table->cells);
}
