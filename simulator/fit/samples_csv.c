/* A table has a row for each measurement or, like SPECpower's results, for each server. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "fit/samples.h"
#include "text/names.h"
#include "text/table.h"

enum { LOAD_LEVELS = 11, SPELLINGS_MAX = 6 };

/* Other names that people give a column. */
static const char *const spellings[MEASURE_COUNT][SPELLINGS_MAX] = {
    [MEASURE_WATTS] = {"power_w", "power_watts", "power", "power_kw"},
    [MEASURE_CPU] = {"cpu_percent", "cpu_share", "cpu_use", "cpu_usage", "utilization"},
    [MEASURE_INLET_C] = {"inlet", "inlet_temp", "inlet_temperature", "temperature_c", "temp_c",
                         "temperature"},
};

typedef struct {
    const csv_source *source;
    sample_sets *all;
    table rows;
    size_t title_column;
    name_index set_numbers; /* One more than the index of each title's set. */
} reader;

static bool is_wanted(const reader *r, const char *title)
{
    /* A spreadsheet's sums. A node may be named "max", but Kubernetes allows it no capital. */
    const char *first = r->rows.row.cells[0];
    if (names_alike(title, "total") || names_alike(first, "total") ||
        (isupper((unsigned char)*first) && table_row_is_summary(&r->rows)))
        return false;
    return !r->source->match || strcasestr(title, r->source->match);
}

static const char *row_title(const reader *r)
{
    return r->title_column == NO_COLUMN ? "" : r->rows.row.cells[r->title_column];
}

static sample_set *set_of_row(reader *r)
{
    const size_t *number = name_index_find(&r->set_numbers, row_title(r));
    if (number)
        return &r->all->sets[*number - 1];
    sample_set *set = sample_sets_open(r->all, row_title(r));
    *name_index_put(&r->set_numbers, set->title) = r->all->set_count;
    return set;
}

static bool is_gap(const char *cell)
{
    return !*cell || cell_marks_missing(cell);
}

static bool find_column(const reader *r, measure m, size_t *column, failure *why)
{
    const column_names *columns = &r->rows.columns;
    if (r->source->columns[m])
        return columns_require(columns, r->source->columns[m], column, why);
    bool ok = columns_find(columns, measure_kinds[m].name, column, why);
    for (size_t i = 0; ok && *column == NO_COLUMN && i < SPELLINGS_MAX && spellings[m][i]; i++)
        ok = columns_find(columns, spellings[m][i], column, why);
    if (ok && *column == NO_COLUMN && m <= MEASURE_CPU)
        return fail_at(why, columns->path, columns->line,
                       "there is no column \"%s\"; name the one to use with --column %s=NAME",
                       measure_kinds[m].name, measure_kinds[m].name);
    return ok;
}

/* As a row of units says, or else the column's name. */
static unit unit_of_column(const table *t, size_t column)
{
    unit below = unit_of_name(column < t->units.count ? t->units.cells[column] : "");
    const char *name = t->columns.names[column];
    if (unit_is_known(below))
        return below;
    return strcasestr(name, "percent") || strcasestr(name, "pct") ? unit_parse("%")
                                                                  : unit_of_name(name);
}

/* Monitoring leaves gaps, which give NaN. */
static bool read_measure(const table *t, measure m, size_t column, unit labelled, double *value,
                         failure *why)
{
    static const unit_kind kinds[MEASURE_COUNT] = {[MEASURE_WATTS] = UNIT_POWER,
                                                   [MEASURE_CPU] = UNIT_SHARE,
                                                   [MEASURE_INLET_C] = UNIT_TEMPERATURE};
    char text[AMOUNT_PART_SIZE];
    *value = NAN;
    if (is_gap(t->row.cells[column]))
        return true;
    if (!table_amount(t, column, value, text, why))
        return false;
    unit given = *text ? unit_parse(text) : labelled;
    if (given.kind == kinds[m])
        *value = *value * given.factor + given.offset;
    else if (*text || (kinds[m] != UNIT_NONE && unit_is_known(given)))
        return fail_row(why, t, "%s is \"%.60s\", in a unit that does not suit %s",
                        t->columns.names[column], t->row.cells[column], measure_kinds[m].name);
    return true;
}

static bool check_ranges(const table *t, const size_t *columns, const sample *read, failure *why)
{
    for (measure m = 0; m < MEASURE_COUNT; m++) {
        const number_range *range = &measure_kinds[m].range;
        if (!isnan(read->of[m]) && !range_holds(range, read->of[m]))
            return fail_row(why, t, "%s must be %s, not %.60s", t->columns.names[columns[m]],
                            m == MEASURE_CPU ? "a share from 0 to 1, or up to 100 with \"percent\" "
                                               "or % in its name"
                                             : range->words,
                            t->row.cells[columns[m]]);
    }
    return true;
}

/* A misspelt inlet_c must not pass unseen. Columns that only say where a row is from may. */
static void list_ignored(const reader *r, const size_t columns[MEASURE_COUNT])
{
    enum { LISTED_MAX = 12 };
    static const char *const origins[] = {"time", "timestamp", "node", "instance", "type", ""};
    sample_sets *all = r->all;
    for (size_t i = 0, listed = 0; i < r->rows.columns.count && listed < LISTED_MAX; i++) {
        const char *name = r->rows.columns.names[i];
        bool known = false;
        for (measure m = 0; m < MEASURE_COUNT; m++)
            known = known || columns[m] == i;
        for (size_t k = 0; k < COUNT_OF(origins); k++)
            known = known || names_alike(name, origins[k]);
        if (!known)
            all->ignored = listed++ ? arena_format(all->memory, "%s, %.60s", all->ignored, name)
                                    : arena_format(all->memory, "%.60s", name);
    }
}

static bool read_measurements(reader *r, failure *why)
{
    size_t columns[MEASURE_COUNT];
    unit units[MEASURE_COUNT] = {0};
    for (measure m = 0; m < MEASURE_COUNT; m++) {
        if (!find_column(r, m, &columns[m], why))
            return false;
        r->all->has[m] = columns[m] != NO_COLUMN;
        if (r->all->has[m])
            units[m] = unit_of_column(&r->rows, columns[m]);
    }
    if (!columns_find(&r->rows.columns, "type", &r->title_column, why))
        return false;
    list_ignored(r, columns);
    if (units[MEASURE_WATTS].kind == UNIT_UNKNOWN)
        r->all->unknown_unit =
            arena_format(r->all->memory, "%.60s", r->rows.columns.names[columns[MEASURE_WATTS]]);

    while (table_next(&r->rows, why)) {
        if (!is_wanted(r, row_title(r)))
            continue;
        sample row = {0};
        for (measure m = 0; m < MEASURE_COUNT; m++)
            if (r->all->has[m] && !read_measure(&r->rows, m, columns[m], units[m], &row.of[m], why))
                return false;
        if (check_ranges(&r->rows, columns, &row, why))
            sample_sets_add(r->all, set_of_row(r), row);
        else
            sample_sets_reject(r->all, why);
    }
    return !r->rows.broken && sample_sets_leave_out_impossible(r->all, why);
}

static bool read_size(const reader *r, const char *name, double *size, failure *why)
{
    static const number_range range_size = {0.001, 1e6, "from 0.001 to 1000000"};
    size_t column;
    return columns_find(&r->rows.columns, name, &column, why) &&
           (column == NO_COLUMN || !*r->rows.row.cells[column] ||
            table_number(&r->rows, column, &range_size, size, why));
}

static bool read_server(reader *r, const size_t columns[LOAD_LEVELS], failure *why)
{
    sample_set *set = set_of_row(r);
    for (size_t level = 0; level < LOAD_LEVELS; level++) {
        sample point = {.of[MEASURE_CPU] = (double)level / (LOAD_LEVELS - 1)};
        point.of[MEASURE_WATTS] = NAN;
        if (!is_gap(r->rows.row.cells[columns[level]]) &&
            !table_number(&r->rows, columns[level], &measure_kinds[MEASURE_WATTS].range,
                          &point.of[MEASURE_WATTS], why))
            return false;
        sample_sets_add(r->all, set, point);
    }
    /* Kubernetes counts threads as CPUs, and a memory module's GB are GiB. */
    return read_size(r, "cores", &set->cpu, why) && read_size(r, "threads", &set->cpu, why) &&
           read_size(r, "memory_gb", &set->memory_gib, why);
}

static bool read_servers(reader *r, failure *why)
{
    size_t columns[LOAD_LEVELS];
    for (size_t level = 0; level < LOAD_LEVELS; level++) {
        char name[8];
        snprintf(name, sizeof name, "w%zu", level * 100 / (LOAD_LEVELS - 1));
        if (!columns_require(&r->rows.columns, name, &columns[level], why))
            return false;
    }
    if (!columns_require(&r->rows.columns, "name", &r->title_column, why))
        return false;
    r->all->has[MEASURE_WATTS] = r->all->has[MEASURE_CPU] = true;
    while (table_next(&r->rows, why))
        if (is_wanted(r, row_title(r)) && !read_server(r, columns, why))
            return false;
    return !r->rows.broken;
}

static bool read_table(reader *r, const text_file *file, failure *why)
{
    const char *keys[2 + SPELLINGS_MAX + 1] = {r->source->columns[MEASURE_WATTS]};
    if (!keys[0]) {
        keys[0] = measure_kinds[MEASURE_WATTS].name;
        keys[1] = "w100";
        memcpy(&keys[2], spellings[MEASURE_WATTS], sizeof spellings[MEASURE_WATTS]);
    }
    if (!table_open(&r->rows, file, keys))
        return fail_at(why, file->path, 0,
                       "there is no header with a column \"%s\" beside one of CPU use; "
                       "name the column of watts with --column watts=NAME",
                       keys[0]);
    size_t full_load;
    if (!columns_find(&r->rows.columns, "w100", &full_load, why) ||
        !(full_load == NO_COLUMN ? read_measurements(r, why) : read_servers(r, why)))
        return false;
    if (r->all->set_count == 0 && r->source->match)
        return fail_at(why, file->path, 0, "no type or server has \"%s\" in its name",
                       r->source->match);
    return r->all->set_count > 0 || fail_at(why, file->path, 0, "the table has no rows");
}

bool samples_from_csv(const csv_source *source, sample_sets *all, failure *why)
{
    reader r = {.source = source, .all = all};
    text_file file;
    bool ok = text_file_read(source->path, DATA_MIB_MAX, &file, why) && read_table(&r, &file, why);
    name_index_release(&r.set_numbers);
    table_close(&r.rows);
    text_file_release(&file);
    return ok;
}
