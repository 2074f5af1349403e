#include "text/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "text/names.h"

#define SEPARATORS ",;\t|"

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static const char *skip_line_end(const char *at)
{
    while (at[0] == '\r' && at[1] == '\r') /* A CRLF that was converted twice. */
        at++;
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : *at != '\0');
}

static const char *skip_blanks(const char *at, char separator)
{
    for (;; at++) {
        if (at[0] == '\xc2' && at[1] == '\xa0') /* A no-break space. */
            at++;
        else if (*at != ' ' && (*at != '\t' || separator == '\t'))
            return at;
    }
}

static char *trim_end(const char *start, char *end)
{
    for (;; end--) {
        if (end - start >= 2 && end[-1] == '\xa0' && end[-2] == '\xc2')
            end--;
        else if (end == start || (end[-1] != ' ' && end[-1] != '\t'))
            return end;
    }
}

/* Where the row at `at` ends, past line ends inside quoted cells; NULL if a quote stays open. */
static const char *find_row_end(const char *at, char separator, size_t *inner_lines)
{
    for (const char *start = at;; at++) {
        at += strcspn(at, "\"\r\n");
        if (*at != '"')
            return at;
        const char *before = at;
        while (before > start && before[-1] == ' ')
            before--;
        if (before > start && before[-1] != separator)
            continue; /* As in 19" rack. */
        for (at++; *at != '"' || at[1] == '"'; at += *at == '"' ? 2 : 1) {
            if (!*at)
                return NULL;
            *inner_lines += *at == '\n';
        }
    }
}

/* Removes the quotes in place. Returns where the cell's text now ends, and moves *at past it. */
static char *unquote(char **at)
{
    char *to = *at, *from = *at + 1;
    while (*from && (*from != '"' || *++from == '"'))
        *to++ = *from++;
    *at = from;
    return to;
}

/* Cuts row->text into cells. Returns the fault, or NULL. */
static const char *split_cells(table_row *row, char separator)
{
    char other_separator = separator == ' ' ? '\t' : separator;
    char *at = row->text;
    for (bool more = true; more; at++) {
        char *start = at += skip_blanks(at, separator) - at, *end;
        if (*at == '"') {
            end = unquote(&at);
            at += separator == ' ' ? 0 : skip_blanks(at, separator) - at;
            if (*at && *at != separator)
                return "text follows a closing quote";
        } else {
            while (*at && *at != separator && *at != other_separator)
                at++;
            end = at;
        }
        more = *at;
        *trim_end(start, end) = '\0';
        if (row->count == TABLE_COLUMNS_MAX)
            return "the row has more than the limit of 200000 cells";
        if (row->count == row->cell_capacity)
            row->cells = must_grow(row->cells, &row->cell_capacity, row->count + 1, sizeof(char *));
        row->cells[row->count++] = skip_blanks(start, separator);
    }
    return NULL;
}

static size_t filled_count(const table_row *row)
{
    size_t count = row->count;
    while (count > 0 && !*row->cells[count - 1])
        count--;
    return count;
}

/* Reads the next row that has anything in it; at the end it has no cells. Returns the fault, or
 * NULL. */
static const char *read_row(table *t, table_row *row)
{
    for (row->count = 0; *t->next.at; row->count = 0) {
        const char *start = t->next.at, *first = skip_blanks(start, t->separator);
        bool comment = *first == '#' || (*first == ';' && t->separator == ' ');
        row->line = t->next.line++;
        const char *end = comment ? start + strcspn(start, "\r\n")
                                  : find_row_end(start, t->separator, &t->next.line);
        if (!end)
            return "a quote is never closed";
        t->next.at = skip_line_end(end);
        if (comment || ends_line(*first))
            continue;

        size_t length = (size_t)(end - start);
        if (length > (size_t)LINE_MIB_MAX << 20)
            return "the row is longer than the limit of 16 MiB";
        row->text = must_grow(row->text, &row->text_capacity, length + 1, 1);
        *(char *)mempcpy(row->text, start, length) = '\0';
        const char *fault = split_cells(row, t->separator);
        if (fault || filled_count(row) > 0)
            return fault;
    }
    return NULL;
}

void table_rewind(table *t)
{
    t->next = t->first;
    t->broken = false;
}

bool table_next_any(table *t)
{
    t->broken = read_row(t, &t->row) != NULL;
    t->row.count = t->broken ? 0 : t->row.count;
    return t->row.count > 0;
}

table table_copy_at_start(const table *t)
{
    return (table){t->file, t->separator, .first = t->first, .next = t->first};
}

static decimal_marks mark_shown_by(const char *cell, decimal_marks known)
{
    const char *sought = known == MARK_POINT ? "," : known == MARK_COMMA ? "." : ".,";
    if (!strpbrk(cell, sought))
        return MARK_NONE;
    double with_point, with_comma;
    decimal_marks marks = number_parse_local(cell, &with_point, &with_comma);
    amount_text amount;
    if (marks == MARK_NONE && amount_split(cell, &amount) &&
        number_parse_local(amount.number, &with_point, &with_comma) &&
        unit_parse(amount.unit).kind != UNIT_UNKNOWN)
        marks = number_parse_local(amount.number, &with_point, &with_comma);
    return marks == MARK_EITHER ? MARK_NONE : marks;
}

/* A number such as 0,5 shows which decimal mark the file uses, and so what 1,234 means in it. */
static void find_decimal_marks(table *t)
{
    bool commas_split_cells = t->separator == ',' || t->separator == ' ';
    if (commas_split_cells && !strchr(t->first.at, '"'))
        return;
    while (t->marks != MARK_EITHER && !read_row(t, &t->row) && t->row.count > 0)
        for (size_t i = 0; i < t->row.count; i++)
            t->marks |= mark_shown_by(t->row.cells[i], t->marks);
    table_rewind(t);
}

static void begin_rows(table *t, const char *const *columns, size_t column_count)
{
    t->columns = (column_names){t->file->path, t->header.line, columns, column_count};
    t->required_count = column_count;
    t->first = t->next;
    find_decimal_marks(t);
}

bool table_row_has_number(const table_row *row)
{
    double ignored;
    for (size_t i = 0; i < row->count; i++)
        if (number_parse_local(row->cells[i], &ignored, &ignored))
            return true;
    return false;
}

/* A unit may have a digit, as gCO2/kWh does, but never two together, as a date has. */
static bool holds_only_units(const table_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        for (const char *at = row->cells[i]; *at; at++)
            if (isdigit((unsigned char)at[0]) && isdigit((unsigned char)at[1]))
                return false;
    return !table_row_has_number(row);
}

/* Moves past a row of units, and reads the first row of data into t->row. */
static bool peek_below_header(table *t)
{
    table_position below = t->next;
    t->units.count = 0;
    const char *fault = read_row(t, &t->row);
    if (!fault && t->row.count >= 2 && holds_only_units(&t->row)) {
        table_position second = t->next;
        fault = read_row(t, &t->row);
        if (t->row.count > 0) {
            t->next = below;
            read_row(t, &t->units);
            below = second;
        }
    }
    t->next = below;
    return !fault;
}

bool table_open_where(table *t, const text_file *file, header_test is_header, const void *context)
{
    *t = (table){.file = file};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        t->separator = *separator;
        t->next = (table_position){file->text, 1};
        for (int i = 0; i < TABLE_HEADER_ROWS_MAX; i++) {
            const char *before = t->next.at, *fault = read_row(t, &t->header);
            if (t->next.at == before)
                break;
            if (fault || filled_count(&t->header) < 2)
                continue;
            table_position below = t->next;
            if (!peek_below_header(t))
                t->row.count = 0;
            if (is_header(&t->header, &t->row, context)) {
                begin_rows(t, t->header.cells, filled_count(&t->header));
                return true;
            }
            t->next = below;
        }
    }
    return false;
}

static bool holds_key(const table_row *row, const table_row *below, const void *keys)
{
    (void)below;
    for (const char *const *key = keys; *key; key++)
        for (size_t i = 0; i < row->count; i++)
            if (names_alike(row->cells[i], *key))
                return true;
    return false;
}

bool table_open(table *t, const text_file *file, const char *const *keys)
{
    return table_open_where(t, file, holds_key, keys);
}

/* Stops before the first row that has a number, as a title or an added header has none. */
static bool find_fixed_rows(table *t, size_t column_count)
{
    t->next = (table_position){t->file->text, 1};
    for (int i = 0; i < TABLE_HEADER_ROWS_MAX; i++) {
        t->first = t->next;
        if (read_row(t, &t->row) || t->row.count == 0)
            return false;
        if (table_row_has_number(&t->row)) {
            table_rewind(t);
            return t->row.count >= column_count && filled_count(&t->row) <= column_count;
        }
    }
    return false;
}

bool table_open_fixed(table *t, const text_file *file, char separator, const char *const *columns,
                      size_t column_count)
{
    *t = (table){.file = file};
    for (const char *tried = separator == ' ' ? " " : SEPARATORS; *tried; tried++) {
        t->separator = *tried;
        if (find_fixed_rows(t, column_count)) {
            begin_rows(t, columns, column_count);
            read_row(t, &t->row);
            table_rewind(t);
            return true;
        }
    }
    return false;
}

size_t table_row_limit(const table *t)
{
    size_t count = 1;
    for (const char *at = t->first.at; *(at += strcspn(at, "\r\n")); at += strspn(at, "\r\n"))
        count++;
    return count;
}

void table_close(table *t)
{
    free(t->header.cells);
    free(t->header.text);
    free(t->units.cells);
    free(t->units.text);
    free(t->row.cells);
    free(t->row.text);
    *t = (table){0};
}

/* Files that were joined end to end repeat it. */
bool table_row_repeats_header(const table *t)
{
    if (t->header.count == 0 || t->row.count < t->columns.count)
        return false;
    for (size_t i = 0; i < t->columns.count; i++)
        if (strcmp(t->row.cells[i], t->columns.names[i]) != 0)
            return false;
    return true;
}

static bool read_full_row(table *t, failure *why)
{
    table_row *row = &t->row;
    do {
        const char *fault = read_row(t, row);
        if (fault)
            return fail_row(why, t, "%s", fault);
    } while (table_row_repeats_header(t));
    if (row->count == 0)
        return true;

    if (row->count == 1 && t->required_count > 1)
        return fail_row(why, t,
                        "\"%.60s\" is not a row of the table; if it is a note, begin it with #",
                        row->cells[0]);
    bool too_long = filled_count(row) > t->columns.count;
    if (too_long || row->count < t->required_count)
        return fail_row(why, t, "the row has %zu cells, but the table has %zu columns%s",
                        too_long ? filled_count(row) : row->count, t->columns.count,
                        too_long && t->separator == ',' ? "; quote any cell that holds a comma"
                                                        : "");
    row->cells = must_grow(row->cells, &row->cell_capacity, t->columns.count, sizeof(char *));
    while (row->count < t->columns.count)
        row->cells[row->count++] = "";
    return true;
}

bool table_next(table *t, failure *why)
{
    t->broken = !read_full_row(t, why);
    return !t->broken && t->row.count > 0;
}

bool table_next_plain(table *t, double *numbers)
{
    const char *start = t->next.at, stops[] = {t->separator, '"', '\r', '\n', '\0'};
    if (!isdigit((unsigned char)*start) || !table_expects_point(t))
        return false;
    size_t length = strcspn(start, stops);
    const char *end = number_list(start + length, t->separator, numbers, t->columns.count - 1);
    if (!end || !ends_line(*end))
        return false;

    table_row *row = &t->row;
    row->text = must_grow(row->text, &row->text_capacity, length + 1, 1);
    *trim_end(row->text, mempcpy(row->text, start, length)) = '\0';
    row->cells = must_grow(row->cells, &row->cell_capacity, 1, sizeof(char *));
    row->cells[0] = row->text;
    row->count = 1;
    row->line = t->next.line++;
    t->next.at = skip_line_end(end);
    return true;
}

bool table_row_is_total(const table *t)
{
    static const char *const labels[] = {"Total", "Totals", "Grand total", "Sum"};
    const char *cell = t->row.cells[0];
    /* A pod could be named "total", but Kubernetes allows no capital. */
    for (size_t i = 0; isupper((unsigned char)*cell) && i < COUNT_OF(labels); i++)
        if (names_alike(cell, labels[i]))
            return !t->next.at[strspn(t->next.at, SEPARATORS " \r\n")];
    return false;
}

bool table_row_is_summary(const table *t)
{
    static const char *const labels[] = {"Total",  "Totals",  "Grand total", "Sum",  "Summe",
                                         "Gesamt", "Average", "Avg",         "Mean", "Min",
                                         "Max",    "Minimum", "Maximum"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (names_alike(t->row.cells[0], labels[i]))
            return true;
    return false;
}
