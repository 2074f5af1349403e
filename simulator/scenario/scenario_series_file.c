/* A series that is read from files, and each site's column of it. */
#include "base/units.h"
#include "scenario/series_source.h"

#include <string.h>

/* A file as one series uses it. */
typedef struct {
    const series_file *file;
    bool is_download;
    series shape;
    size_t first_row, last_row; /* Those that the run's steps read. */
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
        loader_memo(l, "file %d %s %s", times.order, times.zone_name ? times.zone_name : "", path);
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
    const char *path, *order = NULL;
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
    const time_zone *zone;
    if (source->times.zone_name && !time_zone_load(source->times.zone_name, l->memory, &zone, why))
        return fail_setting(why, setting_at(map, "timeZone"), "%s", why->message);
    source->path = setting_at(map, "file");
    const series_file *file;
    return is_per_site(source) || read_file_once(l, source, path, &file, why);
}

static bool check_gap(const series_source *source, const series_file *file, size_t row,
                      failure *why)
{
    double gap_s = file->time_s[row + 1] - file->time_s[row];
    bool may_be_local = file->assumed_utc && gap_s == file->interval_s + HOUR_S;
    return gap_s <= source->max_gap_s ||
           fail_at(why, file->names.path, file->lines[row + 1],
                   "series %s has a gap between %s and %s; fill it, or set maxGap to let a value "
                   "hold that long%s",
                   source->name, timestamp_format(file->time_s[row]).text,
                   timestamp_format(file->time_s[row + 1]).text,
                   may_be_local ? ". If local clocks skip that hour, set timeZone" : "");
}

/* Times in these messages are the file's own. */
static bool check_coverage(const scenario *s, const series_source *source, file_in_run *in_run,
                           failure *why)
{
    const series_file *file = in_run->file;
    const char *path = file->names.path;
    size_t last = file->row_count - 1;
    double last_step_s = source->from_s + (double)(s->step_count - 1) * s->step_s;
    double end_s = file->time_s[last] + file->interval_s;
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

    size_t row = 0;
    while (row < last && file->time_s[row + 1] <= source->from_s)
        row++;
    for (in_run->first_row = row; row <= last && file->time_s[row] <= last_step_s; row++) {
        in_run->last_row = row;
        if (series_file_gap_after(file, row) &&
            file->time_s[row] + file->interval_s <= last_step_s &&
            !check_gap(source, file, row, why))
            return false;
    }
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
                     time_s[file->row_count - 1] + file->interval_s);
    return shape;
}

static bool open_for_site(loader *l, const series_source *source, const site_identity *site,
                          const file_in_run **out, failure *why)
{
    const char *path = filled_in(l->memory, source->path->text, site);
    const void **known = loader_memo(l, "run %p %s", (const void *)source, path);
    if (!*known) {
        file_in_run *in_run = arena_calloc(l->memory, 1, sizeof *in_run);
        if (!read_file_once(l, source, path, &in_run->file, why) ||
            !check_coverage(l->s, source, in_run, why))
            return false;
        in_run->is_download = is_carbon_download(in_run->file);
        in_run->shape = shape_of(l, source, in_run->file);
        if (in_run->file->assumed_utc)
            loader_notice(l, arena_format(l->memory,
                                          "series %s has times without an offset, which are taken "
                                          "as UTC; its timeZone can say otherwise",
                                          source->name));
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

static bool find_column(loader *l, const series_source *source, const file_in_run *in_run,
                        const site_identity *site, series_use use, size_t *column, failure *why)
{
    const series_file *file = in_run->file;
    if (source->column) {
        const char *name = filled_in(l->memory, source->column, site);
        return series_file_find(file, name, column, why) &&
               (*column != NO_COLUMN || columns_require(&file->names, name, column, why));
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
    return *column != NO_COLUMN || columns_require(&file->names, site->zone, column, why) ||
           fail_input(why,
                      "%s (site %s reads series %s by its name, else its zone, unless the series "
                      "names a column)",
                      why->message, site->name, source->name);
}

static bool check_extremes(const series_file *file, size_t index, double scale, series_use use,
                           failure *why)
{
    const series_column *column = &file->columns[index];
    const double extremes[] = {column->least, column->most};
    for (size_t i = 0; i < COUNT_OF(extremes); i++) {
        double amount = extremes[i] * scale;
        if (use_allows(use, amount))
            continue;
        size_t row = 0;
        while (column->values[row] != extremes[i])
            row++;
        return fail_at(why, file->names.path, file->lines[row], "%s is %.10g, but %s %s",
                       file->names.names[index], amount, use.key, use_fault(use, amount));
    }
    return true;
}

/* Watts or percentages where a share is meant are valid numbers, and would spoil every result. */
static void note_doubtful_unit(loader *l, const series_source *source, double most, series_use use)
{
    bool of_peak = use.signal == SW_GENERATION_W && use.peak_w > 1 && most > 2;
    if (of_peak || (use.quantity == FEED_RENEWABLE_SHARE && most > 10))
        loader_notice(l,
                      arena_format(l->memory, "series %s goes far above 1, but %s reads it as %s",
                                   source->name, use.key,
                                   of_peak ? "a share of peakW; give the series its `peak`"
                                           : "a fraction; for percentages, set scale: 0.01"));
}

static void note_other_unit(loader *l, const series_source *source, const char *unit,
                            series_use use)
{
    static const struct {
        feed_quantity quantity;
        const char *first, *later, *wanted; /* The unit has these two parts. */
        double scale;
    } others[] = {
        {FEED_CARBON, "kg", "kWh", "g/kWh", 1e3},
        {FEED_CARBON, "lb", "kWh", "g/kWh", 453.592},
        {FEED_CARBON, "lb", "MWh", "g/kWh", 0.453592},
        {FEED_PRICE, "ct", "kWh", "money per MWh", 10},
        {FEED_PRICE, "cent", "kWh", "money per MWh", 10},
        {FEED_PRICE, "/", "kWh", "money per MWh", 1e3},
        {FEED_LOAD, "kW", "", "W", 1e3},
        {FEED_LOAD, "MW", "", "W", 1e6},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const char *first = strcasestr(unit, others[i].first);
        if (others[i].quantity != use.quantity || !first || !strcasestr(first, others[i].later))
            continue;
        loader_notice(
            l, arena_format(
                   l->memory,
                   "series %s is in %.40s, but %s reads it as %s; it probably needs scale: %g",
                   source->name, unit, use.key, others[i].wanted, others[i].scale));
        return;
    }
}

/* A value holds over the empty cells after it, for up to maxGap. */
static const double *scaled_and_filled(arena *memory, const series_file *file, size_t index,
                                       double scale, double max_gap_s)
{
    const series_column *column = &file->columns[index];
    if (scale == 1 && (column->empty_count == 0 || max_gap_s == 0))
        return column->values;
    double *values = arena_calloc(memory, file->row_count, sizeof *values);
    for (size_t row = 0, held = 0; row < file->row_count; row++) {
        held = isnan(column->values[row]) ? held : row;
        double end_s = row + 1 < file->row_count ? file->time_s[row + 1]
                                                 : file->time_s[row] + file->interval_s;
        bool holds = held == row || end_s - file->time_s[held] <= max_gap_s;
        values[row] = holds ? column->values[held] * scale : NAN;
    }
    return values;
}

static bool prepare_column(loader *l, const series_source *source, const file_in_run *in_run,
                           size_t index, double scale, series *out, failure *why)
{
    const series_file *file = in_run->file;
    const series_column *column = &file->columns[index];
    if (column->fault || (column->first_mark && source->max_gap_s == 0))
        return fail_input(why, "%s", column->fault ? column->fault : column->first_mark);
    *out = in_run->shape;
    out->values = scaled_and_filled(l->memory, file, index, scale, source->max_gap_s);
    for (size_t row = in_run->first_row; column->empty_count && row <= in_run->last_row; row++)
        if (isnan(out->values[row]))
            return fail_at(why, file->names.path, file->lines[row],
                           "%s is empty within the run; fill it, or let the value before it hold "
                           "by a longer maxGap",
                           file->names.names[index]);
    if (l->s->live)
        make_live(l, source, file, out);
    return true;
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
    if (!open_for_site(l, source, site, &in_run, why) ||
        !find_column(l, source, in_run, site, use, &column, why) ||
        !read_by_site(l, source, site, peak_rule, why) ||
        !take_basis(source, in_run->file->names.names[column], basis, why))
        return false;
    bool in_percent = !source->column && in_run->is_download && use.quantity != FEED_CARBON;
    double scale = source->scale / peak / (in_percent ? 100 : 1);

    const void **known = loader_memo(l, "column %p %zu %a", (const void *)in_run, column, scale);
    if (!*known) {
        series *prepared = arena_calloc(l->memory, 1, sizeof *prepared);
        if (!prepare_column(l, source, in_run, column, scale, prepared, why))
            return false;
        *known = prepared;
    }
    *out = *(const series *)*known;
    if (scale == 1)
        note_other_unit(l, source, in_run->file->columns[column].unit, use);
    note_doubtful_unit(l, source, in_run->file->columns[column].most * scale, use);
    return check_extremes(in_run->file, column, scale, use, why);
}
