/* A series that is read from files, and each site's column of it. */
#include "base/units.h"
#include "scenario/series_values.h"

#include <string.h>

#include <sunward/forecast.h>

#include "text/number_text.h"

/* A typical year is laid over what forecasts read too, and a day more for any zone. */
enum {
    LAID_BEFORE_S = SW_HISTORY_SLOTS * SW_SLOT_S + DAY_S,
    LAID_AFTER_S = SW_HORIZON_SLOTS * SW_SLOT_S + DAY_S,
    LAID_LIVE_S = 5 * 366 * DAY_S,
};

/* A file as one series uses it. */
typedef struct {
    const series_file *file;
    bool is_download;
    series shape;
    size_t first_row, end_row; /* Those that the run's steps read. */
} file_in_run;

static const char *filled_in(arena *memory, const char *text, const site_identity *site)
{
    const char *by_site = strstr(text, "{site}"), *by_zone = strstr(text, "{zone}");
    const char *at = by_site && (!by_zone || by_site < by_zone) ? by_site : by_zone;
    if (!at)
        return text;
    return arena_format(memory, "%.*s%s%s", (int)(at - text), text,
                        at == by_site ? site->name : site->zone,
                        filled_in(memory, at + strlen("{site}"), site));
}

static bool is_per_site(const series_source *source)
{
    return strstr(source->path->text, "{site}") || strstr(source->path->text, "{zone}");
}

static bool read_file_once(loader *l, const series_source *source, const char *path,
                           const series_file **out, failure *why)
{
    const time_options times = source->times;
    const void **known =
        loader_memo(l, "file %d %d %d %a %s\n%s\n%s", times.order, times.stamps, times.are_instants,
                    times.first_s, times.zone_name ? times.zone_name : "",
                    times.column ? times.column : "", path);
    if (!*known) {
        setting written = *source->path;
        written.text = path;
        series_file *file = arena_calloc(l->memory, 1, sizeof *file);
        text_file text;
        bool ok = loader_read_file(l, &written, &text, why) &&
                  series_file_read(&text, times, l->memory, file, why);
        text_file_release(&text);
        if (!ok)
            return false;
        *known = file;
    }
    *out = *known;
    return true;
}

bool read_file_source(loader *l, const setting *map, const char *what, series_source *source,
                      failure *why)
{
    const char *path, *order = NULL, *stamps = NULL;
    const setting *basis = NULL, *absent;
    const key_rule rules[] = {
        {"file", .required = true, .text = &path},
        {"column", .text = &source->column},
        {"from", .time_s = &source->from_s},
        {"knownAhead", .duration_s = &source->shape.known_ahead_s},
        {"scale", .number = &source->scale, .range = &range_signed},
        {"peak", .any = &source->by_site},
        {"maxGap", .duration_s = &source->max_gap_s},
        {"dateOrder", .text = &order},
        {"timeZone", .text = &source->times.zone_name},
        {"timeColumn", .text = &source->times.column},
        {"stamps", .text = &stamps},
        {"counter", .on = &source->is_counter},
        {"basis", .any = &basis},
        /* Null here, but worth suggesting. */
        {"generate", .any = &absent},
        {"tariff", .any = &absent},
        {"feed", .any = &absent},
    };
    if (!settings_read(map, what, rules, COUNT_OF(rules), why) ||
        !carbon_basis_read(basis, &source->basis, why))
        return false;
    if (l->s->live && setting_given(map, "from"))
        return fail_setting(why, setting_at(map, "from"),
                            "a live scenario reads files on wall time, so it takes no \"from\"");
    if (!date_order_parse(order, &source->times.order, why))
        return fail_setting(why, setting_at(map, "dateOrder"), "%s", why->message);
    if (!stamps_parse(stamps, &source->times.stamps, why))
        return fail_setting(why, setting_at(map, "stamps"), "%s", why->message);
    const time_zone *zone;
    if (source->times.zone_name && !time_zone_load(source->times.zone_name, l->memory, &zone, why))
        return fail_setting(why, setting_at(map, "timeZone"), "%s", why->message);
    source->path = setting_at(map, "file");
    source->states_scale = setting_given(map, "scale") || source->by_site;
    source->states_counter = setting_given(map, "counter") != NULL;
    source->times.are_instants = source->is_counter;
    source->times.first_s = source->from_s - LAID_BEFORE_S;
    source->times.last_s =
        source->from_s + (l->s->live ? LAID_LIVE_S : l->s->duration_s) + LAID_AFTER_S;
    const series_file *file;
    return is_per_site(source) || read_file_once(l, source, path, &file, why);
}

bool row_holds_to_next(const series_source *source, const series_file *file, size_t row)
{
    return row + 1 < file->row_count &&
           (!series_file_gap_after(file, row) ||
            file->time_s[row + 1] - file->time_s[row] <= source->max_gap_s);
}

static bool refuse_gap(const series_source *source, const series_file *file, size_t row,
                       failure *why)
{
    bool may_be_local = file->assumed_utc && file->time_s[row + 1] - file->until_s[row] == HOUR_S;
    return fail_at(why, file->names.path, file->lines[row + 1],
                   "series %s has a gap between %s and %s; fill it, or set maxGap to let a value "
                   "hold that long%s",
                   source->name, timestamp_format(file->time_s[row]).text,
                   timestamp_format(file->time_s[row + 1]).text,
                   may_be_local ? ". If local clocks skip that hour, set timeZone" : "");
}

/* An inverter that writes nothing at night looks the same as a list of changes. */
static void note_long_row(loader *l, const series_source *source, const file_in_run *in_run)
{
    const series_file *file = in_run->file;
    for (size_t row = in_run->first_row; file->common_s > 0 && row < in_run->end_row; row++) {
        double length_s = file->until_s[row] - file->time_s[row];
        if (length_s <= fmax(1.5 * file->common_s, source->max_gap_s))
            continue;
        loader_notice(l, arena_format(l->memory,
                                      "series %s mostly has a row every %s, but line %zu holds for "
                                      "%s; fill in any missing rows, or set maxGap to allow that",
                                      source->name, number_duration(file->common_s).text,
                                      file->lines[row], number_duration(length_s).text));
        return;
    }
}

/* Times in these messages are the file's own. */
static bool check_coverage(loader *l, const series_source *source, file_in_run *in_run,
                           failure *why)
{
    const scenario *s = l->s;
    const series_file *file = in_run->file;
    const char *path = file->names.path;
    size_t last = file->row_count - 1;
    double last_step_s = source->from_s + (double)(s->step_count - 1) * s->step_s;
    /* A live scenario's files need only cover the present. */
    double run_end_s = s->live ? nextafter(last_step_s, INFINITY) : source->from_s + s->duration_s;
    double end_s = file->until_s[last];
    if (file->time_s[0] > source->from_s)
        return fail_at(why, path, file->lines[0],
                       "series %s starts at %s, but the run needs it from %s; change start, or "
                       "give the series a \"from\"",
                       source->name, timestamp_format(file->time_s[0]).text,
                       timestamp_format(source->from_s).text);
    if (end_s <= last_step_s)
        return fail_at(why, path, file->lines[last],
                       "series %s ends at %s, but the run needs it until %s", source->name,
                       timestamp_format(end_s).text,
                       timestamp_format(source->from_s + s->duration_s).text);
    if (end_s < run_end_s)
        loader_notice(l, arena_format(l->memory,
                                      "series %s ends within the last step, which uses the mean of "
                                      "the part that it covers",
                                      source->name));

    size_t row = 0;
    while (row < last && file->time_s[row + 1] <= source->from_s)
        row++;
    for (in_run->first_row = row; row <= last && file->time_s[row] < fmin(run_end_s, end_s); row++)
        if (row < last && file->until_s[row] < run_end_s && !row_holds_to_next(source, file, row))
            return refuse_gap(source, file, row, why);
    in_run->end_row = row;
    note_long_row(l, source, in_run);
    return true;
}

static series shape_of(loader *l, const series_source *source, const series_file *file)
{
    series shape = source->shape;
    const double *time_s = file->time_s;
    if (source->from_s != l->s->start_s) {
        double *moved_s = arena_calloc(l->memory, file->row_count, sizeof *moved_s);
        for (size_t row = 0; row < file->row_count; row++)
            moved_s[row] = file->time_s[row] - source->from_s + l->s->start_s;
        time_s = moved_s;
    }
    series_set_times(&shape, time_s, file->row_count,
                     file->until_s[file->row_count - 1] + (l->s->start_s - source->from_s));
    return shape;
}

/* A time for which a file has no limit is a time without one. */
static bool may_have_gaps(series_use use)
{
    return use.quantity == FEED_IMPORT_LIMIT;
}

static bool open_for_site(loader *l, const series_source *source, const site_identity *site,
                          series_use use, const file_in_run **out, failure *why)
{
    const char *path = filled_in(l->memory, source->path->text, site);
    const void **known =
        loader_memo(l, "run %p %d %s", (const void *)source, may_have_gaps(use), path);
    if (!*known) {
        file_in_run *in_run = arena_calloc(l->memory, 1, sizeof *in_run);
        if (!read_file_once(l, source, path, &in_run->file, why) ||
            (!may_have_gaps(use) && !check_coverage(l, source, in_run, why)))
            return false;
        in_run->is_download = is_carbon_download(in_run->file);
        in_run->shape = shape_of(l, source, in_run->file);
        if (in_run->file->assumed_utc)
            loader_notice(l, arena_format(l->memory,
                                          "series %s has times without an offset, which are taken "
                                          "as UTC; its timeZone can say otherwise",
                                          source->name));
        if (in_run->file->mixed_note)
            loader_notice(l, arena_format(l->memory, "series %s may mix several quantities: %s",
                                          source->name, in_run->file->mixed_note));
        *known = in_run;
    }
    *out = *known;
    return true;
}

/* NO_COLUMN unless just one has numbers. */
static size_t only_column(const series_file *file)
{
    size_t found = NO_COLUMN;
    for (size_t i = 0; i < file->names.count; i++) {
        if (file->columns[i].has_numbers && found != NO_COLUMN)
            return NO_COLUMN;
        found = file->columns[i].has_numbers ? i : found;
    }
    return found;
}

static bool is_named(const series_file *file, size_t column, const char *name)
{
    return column != NO_COLUMN && strcmp(file->names.names[column], name) == 0;
}

static bool require_column(const series_file *file, const char *name, size_t *column, failure *why)
{
    if (columns_require(&file->names, name, column, why))
        return true;
    return file->names.line > 1 &&
           fail_input(why,
                      "%s. This line is taken as the header, and those above it as titles; of a "
                      "header with several rows, keep only the names and the units",
                      why->message);
}

static bool find_column(loader *l, const series_source *source, const file_in_run *in_run,
                        const site_identity *site, series_use use, size_t *column, failure *why)
{
    const series_file *file = in_run->file;
    if (source->column) {
        const char *name = filled_in(l->memory, source->column, site);
        return series_file_find(file, name, column, why) &&
               (*column != NO_COLUMN || require_column(file, name, column, why));
    }
    if (in_run->is_download)
        return download_column(source, file, use, column, why);
    if (!series_file_find(file, site->name, column, why))
        return false;
    if (is_named(file, *column, site->name))
        return true;

    /* A zone that is spelt exactly beats a name that is only alike. */
    size_t by_zone;
    if (!series_file_find(file, site->zone, &by_zone, why))
        return false;
    if (*column == NO_COLUMN || is_named(file, by_zone, site->zone))
        *column = by_zone;
    if (*column == NO_COLUMN && is_per_site(source))
        *column = only_column(file);
    return *column != NO_COLUMN || require_column(file, site->zone, column, why) ||
           fail_input(why,
                      "%s (site %s reads series %s by its name, else its zone, unless the series "
                      "names a column)",
                      why->message, site->name, source->name);
}

static bool check_extremes(const column_use *c, const series_column *column, failure *why)
{
    const series_file *file = c->file;
    const double extremes[] = {column->least, column->most};
    for (size_t i = 0; i < COUNT_OF(extremes); i++) {
        if (isnan(extremes[i]) || use_allows(c->use, extremes[i]))
            continue;
        size_t row = 0;
        while (column->values[row] != extremes[i])
            row++;
        return fail_at(why, file->names.path, file->lines[row], "%s is %.10g, but %s %s",
                       file->names.names[c->index], extremes[i], c->use.key,
                       use_fault(c->use, extremes[i]));
    }
    return true;
}

static bool refuse_empty(const column_use *c, size_t row, failure *why)
{
    const series_file *file = c->file;
    const double *read = file->columns[c->index].values;
    bool is_next = c->source->is_counter && !isnan(read[row]) && row + 1 < file->row_count;
    return fail_at(
        why, file->names.path, file->lines[row + is_next],
        "%s %s let the value before it hold by a longer maxGap", file->names.names[c->index],
        is_next && read[row + 1] < read[row] ? "falls within the run; if the counter was reset,"
                                             : "is empty within the run; fill it, or");
}

/* Gives each gap a row without a value. */
static void open_gaps(loader *l, const series_source *source, const series_file *file, series *s)
{
    double *time_s = arena_calloc(l->memory, 2 * s->count, sizeof *time_s);
    double *values = arena_calloc(l->memory, 2 * s->count, sizeof *values);
    size_t count = 0;
    for (size_t row = 0; row < s->count; row++) {
        time_s[count] = s->time_s[row];
        values[count++] = s->values[row];
        if (row + 1 < s->count && !row_holds_to_next(source, file, row)) {
            time_s[count] = s->time_s[row] + (file->until_s[row] - file->time_s[row]);
            values[count++] = NAN;
        }
    }
    s->values = values;
    series_set_times(s, time_s, count, s->end_s);
}

/* What the sites that read a column alike share. */
typedef struct {
    series_column column;
    series over_time;
} prepared_column;

static bool prepare_column(loader *l, const column_use *c, const file_in_run *in_run, conversion by,
                           prepared_column *out, failure *why)
{
    out->column = converted_column(l->memory, c, by);
    for (size_t row = in_run->first_row; out->column.empty_count && row < in_run->end_row; row++)
        if (isnan(out->column.values[row]))
            return refuse_empty(c, row, why);
    out->over_time = in_run->shape;
    out->over_time.values = out->column.values;
    if (l->s->live)
        make_live(l, c->source, c->file, &out->over_time);
    else if (may_have_gaps(c->use))
        open_gaps(l, c->source, c->file, &out->over_time);
    return true;
}

static bool check_cells(const series_source *source, const series_column *column, failure *why)
{
    const char *fault = column->fault || source->max_gap_s > 0 ? column->fault : column->first_mark;
    return !fault || fail_input(why, "%s", fault);
}

static bool take_basis(const series_source *source, const char *column_name, carbon_basis *basis,
                       failure *why)
{
    carbon_basis named = download_basis(column_name);
    if (named && source->basis && named != source->basis)
        return fail_setting(why, source->path, "series %s is said to be %s, but its column is %s",
                            source->name, carbon_basis_name(source->basis),
                            carbon_basis_name(named));
    *basis = named ? named : *basis;
    return true;
}

bool bind_column(loader *l, const series_source *source, const site_identity *site, series_use use,
                 series *out, carbon_basis *basis, failure *why)
{
    const file_in_run *in_run;
    size_t column;
    double peak = 1;
    const key_rule peak_rule = {"peak", .number = &peak, .range = &range_positive};
    if (!open_for_site(l, source, site, use, &in_run, why) ||
        !find_column(l, source, in_run, site, use, &column, why) ||
        !read_by_site(l, source, site, peak_rule, why) ||
        !take_basis(source, in_run->file->names.names[column], basis, why) ||
        !check_cells(source, &in_run->file->columns[column], why))
        return false;
    bool in_percent = !source->column && in_run->is_download && use.quantity != FEED_CARBON;
    double scale =
        source->states_scale || in_percent ? source->scale / peak / (in_percent ? 100 : 1) : NAN;
    const column_use c = {source, in_run->file, column, site, use};
    conversion by;
    if (!choose_conversion(l, &c, scale, &by, why))
        return false;

    const void **known = loader_memo(l, "column %p %zu %a %a %d", (const void *)in_run, column,
                                     by.factor, by.offset, by.per_hour);
    if (!*known) {
        prepared_column *added = arena_calloc(l->memory, 1, sizeof *added);
        if (!prepare_column(l, &c, in_run, by, added, why))
            return false;
        *known = added;
    }
    const prepared_column *prepared = *known;
    *out = prepared->over_time;
    note_doubtful_values(l, &c, prepared->column.most);
    return check_extremes(&c, &prepared->column, why);
}
