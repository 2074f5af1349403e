/* Finds a table's columns by name, and reads its cells as numbers. */
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "text/names.h"
#include "text/table.h"

bool cell_marks_missing(const char *cell)
{
    static const char *const marks[] = {"-",  "--",  "n/a",  "n/e",         "#N/A",
                                        "NA", "NaN", "null", "unavailable", "unknown"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasecmp(cell, marks[i]) == 0)
            return true;
    return false;
}

bool columns_find(const column_names *columns, const char *name, size_t *column, failure *why)
{
    *column = NO_COLUMN;
    for (int exactly = 1; exactly >= 0 && *column == NO_COLUMN; exactly--) {
        for (size_t i = 0; i < columns->count; i++) {
            const char *other = columns->names[i];
            if (exactly ? strcmp(other, name) != 0 : !names_alike(other, name))
                continue;
            if (*column != NO_COLUMN)
                return fail_at(why, columns->path, columns->line,
                               "columns %zu and %zu are both named \"%s\"", *column + 1, i + 1,
                               name);
            *column = i;
        }
    }
    return true;
}

bool columns_require(const column_names *columns, const char *name, size_t *column, failure *why)
{
    if (!columns_find(columns, name, column, why))
        return false;
    if (*column != NO_COLUMN)
        return true;
    nearest_name nearest = {.wanted = name};
    for (size_t i = 0; i < columns->count; i++)
        nearest_name_offer(&nearest, columns->names[i]);
    return fail_at(why, columns->path, columns->line,
                   "there is no column \"%s\"; the nearest is \"%s\"", name, nearest.best);
}

/* `digits` is the cell, or the part of it before its unit. */
static bool read_number(const table *t, size_t column, const char *digits, double *value,
                        failure *why)
{
    const char *name = t->columns.names[column], *cell = t->row.cells[column];
    if (table_expects_point(t) && number_parse(digits, value))
        return true;
    if (!*cell)
        return fail_row(why, t, "%s is empty", name);

    double with_point = 0, with_comma = 0;
    decimal_marks marks = number_parse_local(digits, &with_point, &with_comma);
    if (marks == MARK_NONE)
        return fail_row(why, t, "%s is \"%.60s\", which is not a number", name, cell);
    if (marks == MARK_EITHER && with_point != with_comma) {
        marks = t->marks;
        if (marks != MARK_POINT && marks != MARK_COMMA)
            return fail_row(why, t,
                            "%s is \"%s\", which could be %.10g or %.10g, and the file's other "
                            "numbers do not settle it; drop the thousands separator, or add a "
                            "decimal",
                            name, cell, with_point, with_comma);
    }
    *value = marks == MARK_COMMA ? with_comma : with_point;
    return true;
}

static bool read_percentage(const char *cell, double *share)
{
    amount_text amount;
    if (!amount_split(cell, &amount) || strcmp(amount.unit, "%") != 0 ||
        !number_parse_typed(amount.number, share))
        return false;
    *share /= 100;
    return true;
}

bool table_number(const table *t, size_t column, const number_range *range, double *value,
                  failure *why)
{
    bool in_percent = range == &range_share && strchr(t->row.cells[column], '%') &&
                      read_percentage(t->row.cells[column], value);
    if (!in_percent && !read_number(t, column, t->row.cells[column], value, why))
        return false;
    if (range && !range_holds(range, *value))
        return fail_row(why, t, "%s must be %s, not %s", t->columns.names[column], range->words,
                        t->row.cells[column]);
    return true;
}

/* Any word may be a unit that we do not know, but a date or a sentence is none. */
static bool may_be_unit(const char *text)
{
    return !text[strcspn(text, " 01456789")] || unit_is_known(unit_parse(text));
}

bool table_amount(const table *t, size_t column, double *value, char unit_text[AMOUNT_PART_SIZE],
                  failure *why)
{
    const char *cell = t->row.cells[column];
    *unit_text = '\0';
    if (table_expects_point(t) && number_parse(cell, value))
        return true;
    amount_text amount;
    if (!amount_split(cell, &amount) || !may_be_unit(amount.unit))
        return read_number(t, column, cell, value, why);
    memcpy(unit_text, amount.unit, sizeof amount.unit);
    return read_number(t, column, amount.number, value, why);
}
