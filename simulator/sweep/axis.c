#include "sweep/axis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <sunward/clock.h>

#include "base/memory.h"
#include "base/units.h"
#include "text/number_text.h"
#include "text/timestamp.h"

static bool read_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value);
}

static bool read_duration(const char *text, double *duration_s)
{
    return sw_duration_parse(text, duration_s) == SW_OK;
}

static char *spell_number(double value)
{
    char text[NUMBER_SIZE];
    number_write(text, value, NUMBER_DECIMALS_MAX);
    return must_strdup(text);
}

static char *spell_duration(double duration_s)
{
    static const struct {
        char suffix;
        double seconds;
    } units[] = {{'d', DAY_S}, {'h', HOUR_S}, {'m', MINUTE_S}, {'s', 1}};

    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && fmod(duration_s, units[unit].seconds) != 0)
        unit++;
    char text[NUMBER_SIZE];
    number_write(text, duration_s / units[unit].seconds, 3);
    return must_format("%s%c", text, units[unit].suffix);
}

static char *spell_time(double time_s)
{
    return must_strdup(timestamp_format(time_s).text);
}

typedef struct {
    bool (*read)(const char *text, double *value);
    bool (*read_step)(const char *text, double *step);
    char *(*spell)(double value);
    double usual_step; /* 0 if one must be given. */
} range_kind;

static const range_kind range_kinds[] = {
    {read_number, read_number, spell_number, 1},
    {read_duration, read_duration, spell_duration, 0},
    {timestamp_parse, read_duration, spell_time, 0},
};

typedef struct {
    const range_kind *kind;
    double from, to, step;
} range;

/* A time has colons of its own, so the last one starts a step only if a step follows it. */
static bool read_range_as(const range_kind *kind, const char *item, range *out)
{
    char *from = must_strdup(item), *dots = strstr(from, ".."), *to = dots + 2;
    char *colon = strrchr(to, ':');
    *dots = '\0';
    *out = (range){.kind = kind, .step = kind->usual_step};
    double step;
    if (colon && kind->read_step(colon + 1, &step)) {
        *colon = '\0';
        out->step = step;
    }
    bool ok = kind->read(from, &out->from) && kind->read(to, &out->to);
    free(from);
    return ok;
}

/* Takes the value, even on failure. */
static bool add_value(sweep_axis *axis, char *value, failure *why)
{
    axis->values = must_grow(axis->values, &axis->capacity, axis->count + 1, sizeof value);
    axis->values[axis->count++] = value;
    if (axis->count > AXIS_VALUES_MAX)
        return fail_input(why, "there are more than %d values", AXIS_VALUES_MAX);
    for (size_t i = 0; i + 1 < axis->count; i++)
        if (strcmp(axis->values[i], value) == 0)
            return fail_input(why, "%s comes twice", value);
    return true;
}

static bool add_range(sweep_axis *axis, const char *item, failure *why)
{
    range r;
    size_t kind = 0;
    while (kind < COUNT_OF(range_kinds) && !read_range_as(&range_kinds[kind], item, &r))
        kind++;
    if (kind == COUNT_OF(range_kinds))
        return fail_input(
            why, "\"%s\" is not a range such as 0..100:25, 1h..4h:30m or 2024-01-01..2024-12-01:7d",
            item);
    if (!(r.step > 0))
        return fail_input(why, "\"%s\" needs a step above 0, as in FROM..TO:STEP", item);
    if (r.to < r.from)
        return fail_input(why, "\"%s\" ends before it begins", item);

    /* The slack keeps 0.3 in 0..0.3:0.1. */
    double last = floor((r.to - r.from) / r.step + 1e-9);
    if (!(last < AXIS_VALUES_MAX))
        return fail_input(why, "there are more than %d values", AXIS_VALUES_MAX);
    for (size_t i = 0; i <= (size_t)last; i++)
        if (!add_value(axis, r.kind->spell(r.from + i * r.step), why))
            return false;
    return true;
}

/* Up to the next comma that is outside YAML's brackets and quotes. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    int depth = 0;
    for (char quote = 0; text[length] && (text[length] != ',' || depth > 0 || quote); length++) {
        char c = text[length];
        if (quote)
            quote = c == quote ? '\0' : quote;
        else if ((c == '"' || c == '\'') && (length == 0 || depth > 0))
            quote = c;
        else
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    }
    return length;
}

static bool add_item(sweep_axis *axis, const char *text, size_t length, failure *why)
{
    if (length == 0)
        return fail_input(why, "a value is missing");
    char *item = must_have(strndup(text, length));
    bool is_range = strstr(item, "..") && !strstr(item, "../") && !strchr("[{\"'", item[0]);
    if (!is_range)
        return add_value(axis, item, why);
    bool ok = add_range(axis, item, why);
    free(item);
    return ok;
}

bool axis_read(const char *text, sweep_axis *out, failure *why)
{
    *out = (sweep_axis){0};
    const char *item = strchr(text, '=');
    if (!item || item == text)
        return fail_input(why, "\"%s\" is not KEY=A,B,C or KEY=FROM..TO:STEP", text);
    out->key = must_have(strndup(text, (size_t)(item - text)));
    do {
        size_t length = item_length(++item);
        if (!add_item(out, item, length, why))
            return fail_input(why, "%s: %s", out->key, why->message);
        item += length;
    } while (*item);
    return true;
}

void axis_release(sweep_axis *axis)
{
    for (size_t i = 0; i < axis->count; i++)
        free(axis->values[i]);
    free(axis->values);
    free(axis->key);
}
