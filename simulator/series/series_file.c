#include "series/series_file.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/large_buffer.h"
#include "series/series_cells.h"
#include "series/series_rows.h"

enum { SERIES_CELLS_MAX = 250000000 };

typedef struct {
    table table;
    series_layout layout;
    time_reader times;
    cell_reader *cells; /* For each column of values. */
    stamp_list stamps;
    arena *memory;
    series_file *out;
} file_reader;

bool series_file_recognise(const text_file *file)
{
    table t;
    series_layout layout;
    bool found = series_table_open(&t, file, NULL, &layout);
    table_close(&t);
    return found;
}

static bool check_size(const table *t, size_t rows, failure *why)
{
    return rows <= SERIES_CELLS_MAX / t->columns.count ||
           fail_at(why, t->file->path, 0, "holds more than the limit of %d cells",
                   SERIES_CELLS_MAX);
}

static void index_name(name_index *index, char *name, size_t column)
{
    size_t *known = name_index_put(index, name_fold(name));
    *known = *known ? NO_COLUMN : column + 1;
}

static void add_column(file_reader *r, size_t cell, double *values, const char **names)
{
    series_file *out = r->out;
    size_t i = out->names.count++;
    const char *name = names[i] = arena_strdup(r->memory, r->table.columns.names[cell]);
    out->columns[i].values = values;
    r->cells[i] = (cell_reader){&r->table, &r->layout, cell, &out->columns[i], r->memory};
    cell_reader_start(&r->cells[i]);
    index_name(&out->folded_names, arena_strdup(r->memory, name), i);
    int stem_length = (int)strcspn(name, "([");
    if (name[stem_length])
        index_name(&out->folded_stems, arena_format(r->memory, "%.*s", stem_length, name), i);
}

static bool allocate_columns(file_reader *r, failure *why)
{
    const table *t = &r->table;
    size_t rows = table_row_limit(t), count = 0;
    for (size_t cell = 0; cell < t->columns.count; cell++)
        count += layout_has_values_in(&r->layout, t, cell);
    if (count == 0)
        return fail_at(why, t->file->path, t->columns.line, "there is no column of values");
    if (!check_size(t, rows, why))
        return false;
    const char **names = arena_calloc(r->memory, count, sizeof *names);
    double *values = arena_adopt(r->memory, large_buffer(count * rows * sizeof *values));
    series_file *out = r->out;
    *out = (series_file){
        .names = {arena_strdup(r->memory, t->file->path), t->columns.line, names},
        .columns = arena_calloc(r->memory, count, sizeof *out->columns),
        .time_column = arena_strdup(r->memory, t->columns.names[layout_date_column(&r->layout)]),
        .zone_name = r->times.zone_name,
        .lines = arena_calloc(r->memory, rows, sizeof *out->lines),
    };
    r->cells = must_calloc(count, sizeof *r->cells);
    r->stamps.items = must_calloc(rows, sizeof *r->stamps.items);
    for (size_t cell = 0; cell < t->columns.count; cell++)
        if (layout_has_values_in(&r->layout, t, cell))
            add_column(r, cell, values + out->names.count * rows, names);
    arena_adopt(r->memory, out->folded_names.slots);
    arena_adopt(r->memory, out->folded_stems.slots);
    return true;
}

static void add_hint(file_reader *r, const char *text, size_t length, size_t line, bool is_unit)
{
    char plain[100];
    snprintf(plain, sizeof plain, "%.*s", (int)length, text);
    for (char *at = plain; (at = strpbrk(at, "\"\t|"));)
        *at = ' ';
    unit named = is_unit ? unit_parse(plain) : unit_of_name(plain);
    series_file *out = r->out;
    if ((is_unit ? named.kind == UNIT_UNKNOWN : unit_is_known(named)) &&
        out->hint_count < UNIT_HINTS_MAX)
        out->hints[out->hint_count++] = (unit_hint){arena_strdup(r->memory, plain), line, named};
}

/* Looks at the words in the first row of data, and at the titles. */
static void find_unit_hints(file_reader *r)
{
    table *t = &r->table;
    table_next_any(t);
    for (size_t i = 0; i < t->row.count; i++) {
        const char *cell = t->row.cells[i];
        if (isalpha((unsigned char)*cell) && !cell_marks_missing(cell))
            add_hint(r, cell, strlen(cell), t->row.line, i == r->layout.unit_column);
    }
    table_rewind(t);

    const char *at = t->file->text;
    for (size_t line = 1; line < t->header.line && *at; line++) {
        size_t length = strcspn(at, "\r\n");
        add_hint(r, at, length, line, false);
        at += length + (strncmp(at + length, "\r\n", 2) == 0 ? 2 : at[length] != '\0');
    }
}

static bool read_rows(file_reader *r, failure *why)
{
    table *t = &r->table;
    series_file *out = r->out;
    size_t count = out->names.count;
    double *numbers = arena_calloc(r->memory, count, sizeof *numbers);
    bool may_hurry = r->layout.columns[TIME_DATE] == 0 && count + 1 == t->columns.count &&
                     cell_reader_is_plain(&r->cells[0]);
    for (size_t row = 0;; r->stamps.count = ++row) {
        table_position before = t->next;
        bool plain = may_hurry && table_next_plain(t, numbers);
        if (!plain && !table_next(t, why) && !t->broken)
            return row > 0 || fail_at(why, t->file->path, t->columns.line,
                                      "there are no rows below the header");
        if (t->broken || !time_reader_read(&r->times, &r->stamps.items[row], why))
            return row > 0 && layout_legend_follows(&r->layout, t, before, out->lines[row - 1]);
        r->stamps.items[row].row = (uint32_t)row;
        out->lines[row] = t->row.line;
        for (size_t i = 0; plain && i < count; i++)
            out->columns[i].values[row] = numbers[i];
        for (size_t i = 0; !plain && i < count; i++) {
            cell_reader_read(&r->cells[i], row);
            may_hurry = may_hurry && cell_reader_is_plain(&r->cells[i]);
        }
    }
}

/* Gives the file the rows that the stamps name. */
static void gather_rows(file_reader *r)
{
    series_file *out = r->out;
    const row_stamp *stamps = r->stamps.items;
    size_t count = out->row_count = r->stamps.count, in_place = 0;
    while (in_place < count && stamps[in_place].row == in_place)
        in_place++;
    if (in_place == count)
        return;
    size_t *lines = arena_calloc(r->memory, count, sizeof *lines);
    for (size_t row = 0; row < count; row++)
        lines[row] = out->lines[stamps[row].row];
    out->lines = lines;
    for (series_column *column = out->columns; column < out->columns + out->names.count; column++) {
        double *values = arena_calloc(r->memory, count, sizeof *values);
        for (size_t row = 0; row < count; row++)
            values[row] = column->values[stamps[row].row];
        column->values = values;
    }
}

void series_column_summarise(series_column *column, size_t row_count)
{
    double least = INFINITY, most = -INFINITY;
    size_t empty_count = 0;
    for (const double *value = column->values; value < column->values + row_count; value++) {
        empty_count += isnan(*value) != 0;
        least = *value < least ? *value : least;
        most = *value > most ? *value : most;
    }
    column->empty_count = empty_count;
    column->has_numbers |= least <= most;
    column->least = least <= most ? least : NAN;
    column->most = least <= most ? most : NAN;
}

/* Even rows are those of one series, whatever flags or tariff periods stand beside them, unless a
 * column's name says otherwise. */
static const char *note_mixing(const file_reader *r, bool is_uneven)
{
    const series_file *out = r->out;
    for (size_t i = 0; i < out->names.count; i++) {
        const row_labels *labels = &r->cells[i].labels;
        bool is_words = out->columns[i].fault && r->cells[i].cell != r->layout.unit_column;
        if (labels->second && (label_names_quantity(out->names.names[i]) ||
                               (is_uneven && is_words && !out->columns[i].has_numbers &&
                                row_labels_take_turns(labels, out->row_count))))
            return arena_format(r->memory,
                                "column \"%.40s\" has both \"%.60s\" and, on line %zu, "
                                "\"%.60s\", but all rows are read as one series; keep only the "
                                "rows of one quantity, or remove that column if they all are",
                                out->names.names[i], labels->first, labels->second_line,
                                labels->second);
    }
    return NULL;
}

static bool settle_times(file_reader *r, time_options options, failure *why)
{
    if (rows_settle_times(&r->times, options, &r->stamps, r->out, why))
        return true;
    const char *note = note_mixing(r, false);
    return note && fail_input(why, "%s. Also, %s", why->message, note);
}

static bool read_table(file_reader *r, time_options options, failure *why)
{
    series_file *out = r->out;
    if (!time_reader_start(&r->times, &r->table, &r->layout, options, r->memory, why) ||
        !allocate_columns(r, why) || !read_rows(r, why) || !settle_times(r, options, why) ||
        !check_size(&r->table, r->stamps.count, why))
        return false;
    gather_rows(r);
    table_rewind(&r->table);
    find_unit_hints(r);
    for (size_t i = 0; i < out->names.count; i++)
        series_column_summarise(&out->columns[i], out->row_count);
    if (!rows_find_intervals(&r->stamps, options.are_instants, r->memory, out, why))
        return false;
    out->mixed_note = note_mixing(r, !out->evenly_spaced);
    return true;
}

bool series_file_read(const text_file *file, time_options options, arena *memory, series_file *out,
                      failure *why)
{
    file_reader r = {.memory = memory, .out = out};
    bool ok =
        series_table_open(&r.table, file, options.column, &r.layout)
            ? read_table(&r, options, why)
            : fail_at(why, file->path, 1,
                      "a series needs a header with a \"%.80s\" column and a column of values",
                      options.column ? options.column : "time");
    free(r.cells);
    free(r.stamps.items);
    table_close(&r.table);
    return ok;
}

bool series_file_find(const series_file *file, const char *name, size_t *column, failure *why)
{
    char *folded = name_fold(must_strdup(name));
    const size_t *known = name_index_find(&file->folded_names, folded);
    const size_t *by_stem = known ? NULL : name_index_find(&file->folded_stems, folded);
    free(folded);
    if (known && *known == NO_COLUMN)
        return columns_find(&file->names, name, column, why);
    *column = known ? *known - 1 : by_stem && *by_stem != NO_COLUMN ? *by_stem - 1 : NO_COLUMN;
    return true;
}

bool series_file_gap_after(const series_file *file, size_t row)
{
    return row + 1 < file->row_count && file->until_s[row] < file->time_s[row + 1];
}
