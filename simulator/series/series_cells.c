#include "series/series_cells.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void cell_reader_start(cell_reader *r)
{
    const table *t = r->table;
    series_column *column = r->column;
    const char *name = t->columns.names[r->cell];
    const char *below = r->cell < t->units.count ? t->units.cells[r->cell] : "";
    unit named = unit_of_name(name), stated = unit_of_name(below);
    bool has_row = *below && !cell_marks_missing(below);
    column->unit_is_in_name = !unit_is_known(stated) && (!has_row || unit_is_known(named));
    if (!column->unit_is_in_name && stated.kind == UNIT_NONE)
        stated.kind = UNIT_UNKNOWN;
    column->unit = r->labelled = column->unit_is_in_name ? named : stated;
    const char *bracket = name + strcspn(name, "([");
    column->unit_text = arena_strdup(r->memory, !column->unit_is_in_name  ? below
                                                : named.kind == UNIT_NONE ? ""
                                                : *bracket                ? bracket
                                                                          : name);
}

bool cell_reader_is_plain(const cell_reader *r)
{
    return !*r->last_text && r->layout->weather.format == WEATHER_NONE;
}

static bool has_only_zeros(const series_column *column, size_t row_count)
{
    for (size_t row = 0; row < row_count; row++)
        if (fabs(column->values[row]) > 0)
            return false;
    return true;
}

static void set_unit(cell_reader *r, unit given, const char *text)
{
    r->column->unit = given;
    r->column->unit_text = arena_strdup(r->memory, text);
    r->column->unit_is_in_name = false;
}

/* A chart's export may change from W to kW and back. All its cells then go to the base unit. */
static bool join_units(cell_reader *r, unit given, const char *text, size_t row, double *value)
{
    series_column *column = r->column;
    unit had = column->unit;
    if (given.kind != had.kind || given.offset != had.offset)
        return false;
    if (!unit_is_known(given))
        return strcmp(text, column->unit_text) == 0;
    if (given.factor == had.factor)
        return true;
    if (had.factor != 1) {
        for (size_t earlier = 0; earlier < row; earlier++)
            column->values[earlier] *= had.factor;
        set_unit(r, (unit){had.kind, 1}, "several units");
    }
    *value *= given.factor;
    return isfinite(*value);
}

/* Takes the unit beside the number, which may be empty. False if the column has another. */
static bool take_unit(cell_reader *r, const char *text, size_t row, double *value)
{
    if (!*text)
        return !*r->last_text || *value == 0 || join_units(r, r->labelled, "", row, value);
    bool is_first = !*r->last_text;
    if (strcmp(text, r->last_text) != 0) {
        snprintf(r->last_text, sizeof r->last_text, "%s", text);
        r->last = unit_parse(text);
    }
    /* "$0.24" says nothing against a header's $/kWh. */
    bool is_in_cents = r->labelled.factor == 10;
    if (r->last.kind == UNIT_MONEY && r->labelled.kind == UNIT_PRICE && !is_in_cents)
        return join_units(r, r->labelled, "", row, value);
    if (is_first && has_only_zeros(r->column, row))
        set_unit(r, r->last, text);
    return join_units(r, r->last, text, row, value);
}

/* What a column of units says of a plain number. */
static const char *unit_of_row(const cell_reader *r)
{
    if (r->layout->unit_column == NO_COLUMN || unit_is_known(r->labelled))
        return "";
    const char *text = r->table->row.cells[r->layout->unit_column];
    return strcmp(text, r->last_text) == 0 || unit_is_known(unit_parse(text)) ? text : "";
}

static void note_mark(cell_reader *r, const char *text)
{
    const table *t = r->table;
    series_column *column = r->column;
    column->has_nan |= strcasecmp(text, "NaN") == 0;
    if (!column->first_mark)
        column->first_mark =
            arena_format(r->memory,
                         "%s:%zu: %s is \"%.60s\", which is not a number; with the "
                         "series' maxGap, it counts as a missing value",
                         t->file->path, t->row.line, t->columns.names[r->cell], text);
}

static bool read_value(cell_reader *r, size_t row, double *value, failure *why)
{
    const table *t = r->table;
    char text[AMOUNT_PART_SIZE];
    if (!table_amount(t, r->cell, value, text, why))
        return false;
    bool fits = take_unit(r, *text ? text : unit_of_row(r), row, value);
    double ignored;
    if (*text && !unit_is_known(r->last) && !r->as_no_number &&
        !table_number(t, r->cell, NULL, &ignored, why))
        r->as_no_number = arena_strdup(r->memory, why->message);
    if (fits)
        return true;
    /* An unknown unit that is not in every cell is a slip of the pen, or the cells are names. */
    if (r->as_no_number)
        return fail_input(why, "%s", r->as_no_number);
    return fail_row(why, t, "%s is \"%.60s\", but the cells above it are in %.40s",
                    t->columns.names[r->cell], t->row.cells[r->cell],
                    *r->column->unit_text ? r->column->unit_text : "no stated unit");
}

void cell_reader_read(cell_reader *r, size_t row)
{
    series_column *column = r->column;
    const char *text = r->table->row.cells[r->cell];
    double value, ignored;
    failure why;
    column->values[row] = NAN;
    if (column->fault) {
        column->has_numbers = column->has_numbers || number_parse_local(text, &ignored, &ignored);
    } else if (!*text) {
        return;
    } else if (read_value(r, row, &value, &why)) {
        bool is_mark = weather_marks_missing(&r->layout->weather, r->cell, value);
        column->values[row] = is_mark ? NAN : value;
    } else if (cell_marks_missing(text)) {
        note_mark(r, text);
    } else {
        column->fault = arena_strdup(r->memory, why.message);
        column->has_numbers = number_parse_local(text, &ignored, &ignored);
        for (size_t i = 0; column->unit.kind == UNIT_UNKNOWN && *r->last_text && i < row; i++)
            column->values[i] = NAN;
    }
    if ((column->fault || isalpha((unsigned char)*text)) && *text && !cell_marks_missing(text))
        row_labels_add(&r->labels, text, r->table->row.line, r->memory);
}
