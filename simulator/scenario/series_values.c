#include "scenario/series_values.h"

#include <string.h>

#include "base/units.h"

/* A generator's series is a share of its peak, but its file may well be in watts. */
static bool is_generator(series_use use)
{
    return use.quantity == FEED_SOLAR || use.quantity == FEED_WIND ||
           use.quantity == FEED_OTHER_GENERATION;
}

static unit_kind kind_of(series_use use)
{
    switch (use.quantity) {
    case FEED_CARBON:
        return UNIT_INTENSITY;
    case FEED_PRICE:
        return UNIT_PRICE;
    case FEED_INLET:
        return UNIT_TEMPERATURE;
    case FEED_LOAD:
    case FEED_IMPORT_LIMIT:
        return use.is_count ? UNIT_NONE : UNIT_POWER;
    default:
        return UNIT_SHARE;
    }
}

static bool takes_power(series_use use)
{
    return kind_of(use) == UNIT_POWER || is_generator(use);
}

/* A column that is named after its site is in no megawatts, even if that site is MW. */
static unit unit_of(const column_use *c)
{
    const series_column *column = &c->file->columns[c->index];
    const char *name = c->file->names.names[c->index];
    bool is_place = names_alike(name, c->site->name) || names_alike(name, c->site->zone);
    return column->unit_is_in_name && is_place ? (unit){UNIT_NONE, 1} : column->unit;
}

/* One that starts again each day also falls, but seldom. */
static bool looks_like_counter(const column_use *c, size_t rises_min)
{
    const double *values = c->file->columns[c->index].values;
    size_t rises = 0, falls = 0;
    double before = NAN;
    for (size_t row = 0; row < c->file->row_count; row++) {
        rises += values[row] > before;
        falls += values[row] < before;
        before = isnan(values[row]) ? before : values[row];
    }
    return rises >= rises_min && rises >= 10 * falls;
}

static bool check_counter(const column_use *c, unit given, failure *why)
{
    const series_source *source = c->source;
    const column_names *columns = &c->file->names;
    const char *name = columns->names[c->index];
    if (source->is_counter && !takes_power(c->use))
        return fail_setting(why, source->path,
                            "series %s is a counter of energy, but %s takes no power", source->name,
                            c->use.key);
    if (source->is_counter && unit_is_known(given) && given.kind != UNIT_ENERGY)
        return fail_at(why, columns->path, columns->line,
                       "series %s is a counter, but \"%.60s\" is in no unit of energy",
                       source->name, name);
    if (!source->states_counter && given.kind == UNIT_ENERGY && takes_power(c->use) &&
        looks_like_counter(c, 2))
        return fail_at(why, columns->path, columns->line,
                       "\"%.60s\" keeps rising, as a meter's running total does; give series %s "
                       "counter: true if it is one, or counter: false if each row is the energy "
                       "of its own interval",
                       name, source->name);
    return true;
}

/* What the numbers are taken for, if nothing converts them. */
static const char *unit_assumed(const column_use *c)
{
    static const char *const wanted[] = {[UNIT_POWER] = "W",
                                         [UNIT_PRICE] = "money per MWh",
                                         [UNIT_INTENSITY] = "g/kWh",
                                         [UNIT_SHARE] = "a fraction",
                                         [UNIT_TEMPERATURE] = "degrees Celsius"};
    return c->source->is_counter  ? "Wh"
           : is_generator(c->use) ? "a share of peakW"
                                  : wanted[kind_of(c->use)];
}

static void ask_for_scale(loader *l, const column_use *c)
{
    static const char *const examples[] = {[UNIT_PRICE] = "(ct/kWh)",
                                           [UNIT_INTENSITY] = "(kg/MWh)",
                                           [UNIT_SHARE] = "(%)",
                                           [UNIT_TEMPERATURE] = "(degF)"};
    const char *text = c->file->columns[c->index].unit_text;
    loader_notice(l,
                  arena_format(l->memory,
                               "series %s has no unit that %s can convert%s%.40s%s, so it is "
                               "read as %s; give it a scale, which is 1 if that is right, or put a "
                               "unit such as %s in the column's name",
                               c->source->name, c->use.key, *text ? " in \"" : "", text,
                               *text ? "\"" : "", unit_assumed(c),
                               takes_power(c->use) ? "(kW) or (kWh)" : examples[kind_of(c->use)]));
}

static bool would_change_values(unit hinted, series_use use)
{
    if (hinted.kind == kind_of(use))
        return hinted.factor != 1;
    return hinted.kind == UNIT_UNKNOWN ||
           (takes_power(use) && (hinted.kind == UNIT_POWER || hinted.kind == UNIT_ENERGY));
}

/* For a column that states no unit. A unit elsewhere in the file may be about something else, so it
 * is pointed out and not applied. */
static void doubt_plain_numbers(loader *l, const column_use *c)
{
    enum { RISES_MIN = 10 }; /* With no unit of energy to go by, it takes more to be sure. */
    const series_file *file = c->file;
    for (const unit_hint *hint = file->hints; hint < file->hints + file->hint_count; hint++) {
        if (!would_change_values(hint->unit, c->use))
            continue;
        loader_notice(l, arena_format(l->memory,
                                      "series %s is read as %s, as its column states no unit, but "
                                      "line %zu says \"%s\"; put the unit in the column's name, or "
                                      "give the series a scale, which is 1 if that is right",
                                      c->source->name, unit_assumed(c), hint->line, hint->text));
        break;
    }
    if (takes_power(c->use) && !c->source->states_counter && looks_like_counter(c, RISES_MIN))
        loader_notice(l, arena_format(l->memory,
                                      "series %s keeps rising, as a meter's running total does, "
                                      "but is read as %s; give it counter: true or counter: false",
                                      c->source->name, unit_assumed(c)));
}

/* A scale from kWh to Wh gives watts only where the rows are hours. */
static void doubt_scale(loader *l, const column_use *c, unit given, double scale)
{
    if (given.kind == UNIT_ENERGY && kind_of(c->use) == UNIT_POWER && !c->source->is_counter &&
        scale == given.factor && c->file->interval_s != HOUR_S)
        loader_notice(l, arena_format(l->memory,
                                      "series %s is energy for intervals that are not an hour, but "
                                      "its scale treats it as power; leave out the scale to have "
                                      "it converted",
                                      c->source->name));
}

bool choose_conversion(loader *l, const column_use *c, double scale, conversion *out, failure *why)
{
    unit given = unit_of(c);
    *out = (conversion){isnan(scale) ? 1 : scale};
    if (!check_counter(c, given, why))
        return false;
    if (!isnan(scale) || c->use.is_count) {
        doubt_scale(l, c, given, scale);
        return true;
    }
    if (c->source->is_counter && !unit_is_known(given)) {
        ask_for_scale(l, c);
        given = (unit){UNIT_ENERGY, 1};
    }
    bool is_output = takes_power(c->use) && (given.kind == UNIT_POWER || given.kind == UNIT_ENERGY);
    if (is_output || given.kind == kind_of(c->use))
        *out = (conversion){given.factor, given.offset,
                            given.kind == UNIT_ENERGY && !c->source->is_counter};
    else if (given.kind != UNIT_NONE)
        ask_for_scale(l, c);
    else
        doubt_plain_numbers(l, c);
    if (is_output && is_generator(c->use)) {
        out->factor = c->use.peak_w > 0 ? out->factor / c->use.peak_w : 0;
        loader_notice(l, arena_format(l->memory,
                                      "series %s is read as the output itself, whatever peakW is; "
                                      "to try other sizes, give it the measured plant's peak, "
                                      "in the column's own unit",
                                      c->source->name));
    }
    return !out->per_hour || isfinite(c->file->until_s[0]) ||
           fail_at(why, c->file->names.path, c->file->lines[0],
                   "\"%.60s\" is energy, but one row does not show for how long",
                   c->file->names.names[c->index]);
}

/* The values stay so low that they would make sense if the peak were meant in watts. */
static bool peak_looks_like_watts(const column_use *c, double most)
{
    unit given = unit_of(c);
    if (!is_generator(c->use) || !c->source->by_site || c->source->scale != 1 ||
        (given.kind != UNIT_POWER && given.kind != UNIT_ENERGY))
        return false;
    bool per_row = given.kind == UNIT_ENERGY && !c->source->is_counter;
    double watts_each = given.factor * (per_row ? HOUR_S / c->file->interval_s : 1);
    return watts_each > 1.5 && most > 0 && most * watts_each <= 1;
}

void note_doubtful_values(loader *l, const column_use *c, double most)
{
    const char *name = c->source->name;
    bool of_peak = c->use.signal == SW_GENERATION_W && c->use.peak_w > 1 && most > 2;
    if (of_peak || (c->use.quantity == FEED_RENEWABLE_SHARE && most > 10))
        loader_notice(l,
                      arena_format(l->memory, "series %s goes far above 1, but %s reads it as %s",
                                   name, c->use.key,
                                   of_peak ? "a share of peakW; give the series its `peak`"
                                           : "a fraction; for percentages, set scale: 0.01"));
    if (peak_looks_like_watts(c, most))
        loader_notice(l, arena_format(l->memory,
                                      "series %s reaches only %.2g%% of its peak; a peak is not in "
                                      "watts, but in the unit of the column's cells: %.40s",
                                      name, 100 * most, c->file->columns[c->index].unit_text));
    if (unit_of(c).kind == UNIT_NONE)
        note_small_values(l, c->source, most, c->use);
}

/* A logger may write 0 while it cannot reach the meter. Unlike after a reset, the count then goes
 * on from about where it was. Returns the row that it goes on in, or else `row`. */
static size_t skip_dropout(const double *counts, size_t row_count, size_t row, double before)
{
    if (counts[row] != 0 || !(before > 0))
        return row;
    size_t next = row;
    while (next < row_count && !(counts[next] > 0))
        next++;
    return next < row_count && counts[next] >= before && counts[next] <= 1.1 * before ? next : row;
}

/* What the meter counted between two readings is spread over the rows between them. A fall says
 * nothing of that time, as the meter was reset. */
static void put_rates(const column_use *c, double *values)
{
    const series_file *file = c->file;
    const double *counts = file->columns[c->index].values;
    for (size_t row = 0, known = 0; row < file->row_count; row++) {
        values[row] = NAN;
        if (isnan(counts[row]))
            continue;
        for (size_t end = skip_dropout(counts, file->row_count, row, counts[known]); row < end;)
            values[++row] = NAN;
        double span_s = file->time_s[row] - file->time_s[known];
        if (counts[row] >= counts[known] && (row == known + 1 || span_s <= c->source->max_gap_s))
            for (size_t between = known; between < row; between++)
                values[between] = (counts[row] - counts[known]) * HOUR_S / span_s;
        known = row;
    }
}

/* A value holds over the empty cells after it, for up to maxGap. */
static void fill_empty(const series_file *file, double max_gap_s, double *values)
{
    for (size_t row = 0, held = 0; row < file->row_count; row++) {
        double end_s = row + 1 < file->row_count ? file->time_s[row + 1] : file->until_s[row];
        if (!isnan(values[row]))
            held = row;
        else if (end_s - file->time_s[held] <= max_gap_s)
            values[row] = values[held];
    }
}

series_column converted_column(arena *memory, const column_use *c, conversion by)
{
    const series_file *file = c->file;
    series_column column = file->columns[c->index];
    if (by.factor == 1 && by.offset == 0 && !by.per_hour && !c->source->is_counter &&
        (column.empty_count == 0 || c->source->max_gap_s == 0))
        return column;
    double *values = arena_calloc(memory, file->row_count, sizeof *values);
    if (c->source->is_counter)
        put_rates(c, values);
    else
        memcpy(values, column.values, file->row_count * sizeof *values);
    for (size_t row = 0; row < file->row_count; row++) {
        double hours = by.per_hour ? (file->until_s[row] - file->time_s[row]) / HOUR_S : 1;
        values[row] = values[row] * by.factor / hours + by.offset;
    }
    fill_empty(file, c->source->max_gap_s, values);
    column.values = values;
    series_column_summarise(&column, file->row_count);
    return column;
}
