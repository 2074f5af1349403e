/* The `series` key, and giving each site its own values of a series. */
#include "base/units.h"
#include "scenario/series_source.h"

#include <string.h>

#include <sunward/forecast.h>

#include "series/tariff.h"

enum {
    GENERATED_INTERVAL_S = 600,
    GENERATED_BEFORE_S = SW_HISTORY_SLOTS * SW_SLOT_S,
    GENERATED_AFTER_S = 3 * DAY_S,
    GENERATED_VALUES_MAX = 50000000,
};

static bool read_generated_source(loader *l, const setting *map, const char *what,
                                  series_source *source, failure *why)
{
    const char *model = "";
    const key_rule rules[] = {
        {"generate", .text = &model},
        {"level", .any = &source->by_site},
        {"knownAhead", .duration_s = &source->shape.known_ahead_s},
    };
    if (!settings_read(map, what, rules, COUNT_OF(rules), why))
        return false;
    if (l->s->live)
        return fail_setting(why, map, "a generated series needs a start and a duration");
    source->model = synthetic_model_named(model);
    if (!source->model)
        return fail_setting(why, setting_at(map, "generate"),
                            "generate must be " SYNTHETIC_MODEL_NAMES ", not \"%.80s\"", model);

    series *shape = &source->shape;
    double first = floor((l->s->start_s - GENERATED_BEFORE_S) / GENERATED_INTERVAL_S);
    double end =
        ceil((l->s->start_s + l->s->duration_s + GENERATED_AFTER_S) / GENERATED_INTERVAL_S);
    shape->count = (size_t)(end - first);
    l->generated_count += shape->count * (l->listed_site_count + 1);
    if (l->generated_count > GENERATED_VALUES_MAX)
        return fail_setting(why, map,
                            "the generated series would hold more than the limit of %d values",
                            GENERATED_VALUES_MAX);
    double *time_s = arena_calloc(l->memory, shape->count, sizeof *time_s);
    for (size_t i = 0; i < shape->count; i++)
        time_s[i] = (first + (double)i) * GENERATED_INTERVAL_S;
    series_set_times(shape, time_s, shape->count, end * GENERATED_INTERVAL_S);
    l->s->synthetic = true;
    return true;
}

static bool read_tariff_source(loader *l, const setting *map, const char *what,
                               series_source *source, failure *why)
{
    const setting *rates = NULL;
    const key_rule rules[] = {
        {"tariff", .map = &rates},
        {"knownAhead", .duration_s = &source->shape.known_ahead_s},
        {"scale", .number = &source->scale, .range = &range_signed},
    };
    source->shape.known_ahead_s = INFINITY;
    source->states_scale = setting_given(map, "scale") != NULL;
    return settings_read(map, what, rules, COUNT_OF(rules), why) &&
           tariff_read(rates, source->scale, l->memory, &source->shape.tariff, why);
}

static bool read_feed_source(loader *l, const setting *map, const char *what, series_source *source,
                             failure *why)
{
    feed *described = arena_calloc(l->memory, 1, sizeof *described);
    source->feed = described;
    source->fallback = setting_given(map, "fallback");
    return read_feed(l, map, what, described, why);
}

static bool read_source(loader *l, const setting *map, series_source *source, failure *why)
{
    const char *what = arena_format(l->memory, "series %.80s", source->name);
    if (setting_given(map, "generate"))
        return read_generated_source(l, map, what, source, why);
    if (setting_given(map, "feed"))
        return read_feed_source(l, map, what, source, why);
    if (setting_given(map, "tariff"))
        return read_tariff_source(l, map, what, source, why);
    return read_file_source(l, map, what, source, why);
}

static const void **entry_memo(loader *l, const series_source *source, const char *place)
{
    return loader_memo(l, "entry %p %s", (const void *)source, place);
}

static size_t entry_count(const series_source *source)
{
    return source->by_site && source->by_site->kind == SETTING_MAP ? source->by_site->count : 0;
}

bool load_series(loader *l, const setting *definitions, failure *why)
{
    size_t count = l->source_count = definitions ? definitions->count : 0;
    l->sources = arena_calloc(l->memory, count, sizeof *l->sources);
    for (size_t i = 0; i < count; i++) {
        const setting_entry *entry = &definitions->entries[i];
        series_source *source = &l->sources[i];
        *source = (series_source){.name = entry->key->text, .scale = 1, .from_s = l->s->start_s};
        double number;
        if (number_parse_typed(source->name, &number))
            return fail_setting(why, entry->key, "a series cannot be named by a number");
        if (!read_source(l, entry->value, source, why))
            return false;
        *name_index_put(&l->source_indexes, source->name) = i;
        for (size_t k = 0; k < entry_count(source); k++)
            *entry_memo(l, source, source->by_site->entries[k].key->text) =
                source->by_site->entries[k].value;
    }
    return true;
}

bool check_series_use(loader *l, const setting *sites, failure *why)
{
    for (const series_source *source = l->sources; source < l->sources + l->source_count;
         source++) {
        if (!source->used)
            loader_notice(l, arena_format(l->memory, "series %.80s has no effect: nothing uses it",
                                          source->name));
        for (size_t i = 0; i < entry_count(source); i++) {
            const setting *place = source->by_site->entries[i].key;
            /* A --set that replaces the sites need not replace the file's entries for them. */
            bool left_over = sites->line == 0 && place->line > 0;
            if (!left_over && !name_index_find(&l->places, place->text))
                return fail_setting(why, place,
                                    "series %s has an entry for \"%.80s\", which is no site or "
                                    "zone; the nearest is \"%s\"",
                                    source->name, place->text,
                                    name_index_nearest(&l->places, place->text));
        }
    }
    return true;
}

bool use_allows(series_use use, double amount)
{
    if (use.range)
        return range_holds(use.range, amount);
    return sw_signal_check(use.signal, amount * use.factor) == SW_OK;
}

const char *use_fault(series_use use, double amount)
{
    if (use.range)
        return use.range->words;
    return amount < 0 && !use_allows(use, -1e-9) ? "cannot be negative" : "cannot be so large";
}

void note_small_values(loader *l, const series_source *source, double most, series_use use)
{
    bool is_price = use.quantity == FEED_PRICE;
    if ((is_price || use.quantity == FEED_CARBON) && !source->states_scale && most > 0 && most < 1)
        loader_notice(l, arena_format(l->memory,
                                      "series %s stays below 1, but %s reads it as %s; give it "
                                      "scale: 1000 if it is %s, or else scale: 1",
                                      source->name, use.key, is_price ? "money per MWh" : "g/kWh",
                                      is_price ? "money per kWh" : "kg/kWh"));
}

bool read_by_site(loader *l, const series_source *source, const site_identity *site, key_rule rule,
                  failure *why)
{
    const setting *given = source->by_site;
    if (given && given->kind == SETTING_MAP) {
        name_index_put(&l->places, site->name); /* A service reads a series as a site does. */
        given = *entry_memo(l, source, site->name);
        given = given ? given : *entry_memo(l, source, site->zone);
        if (!given)
            return fail_setting(why, source->by_site,
                                "the %s of series %s has no entry for site %s", rule.key,
                                source->name, site->name);
    }
    return !given || setting_read(given, &rule, why);
}

static bool bind_generated(loader *l, const series_source *source, const site_identity *site,
                           series_use use, series *out, failure *why)
{
    static const number_range range_level = {0, 1e6, "from 0 to 1000000"};
    double level = source->model->usual_level;
    const key_rule level_rule = {"level", .number = &level,
                                 .range =
                                     source->model->level_is_share ? &range_share : &range_level};
    if (isnan(site->latitude_deg) || isnan(site->longitude_deg))
        return fail_setting(why, site->written,
                            "site %s needs a latitude and a longitude for the generated series %s",
                            site->name, source->name);
    if (!read_by_site(l, source, site, level_rule, why))
        return false;
    synthetic_place place = {l->s->seed ^ name_hash(site->zone), site->latitude_deg,
                             site->longitude_deg};
    double *values = arena_calloc(l->memory, out->count, sizeof *values);
    for (size_t i = 0; i < out->count; i++) {
        values[i] = source->model->at(&place, level, out->time_s[i] + GENERATED_INTERVAL_S / 2.0);
        if (!use_allows(use, values[i]))
            return fail_setting(why, site->written, "series %s reaches %.10g at site %s, but %s %s",
                                source->name, values[i], site->name, use.key,
                                use_fault(use, values[i]));
    }
    out->values = values;
    return true;
}

static bool check_rates(loader *l, const series_source *source, const setting *reference,
                        series_use use, failure *why)
{
    const tariff *rates = source->shape.tariff;
    double most = 0;
    for (size_t i = 0; i < rates->rate_count; i++) {
        most = fmax(most, rates->rates[i]);
        if (!use_allows(use, rates->rates[i]))
            return fail_setting(why, reference, "series %s has a rate of %.10g, but %s %s",
                                reference->text, rates->rates[i], use.key,
                                use_fault(use, rates->rates[i]));
    }
    note_small_values(l, source, most, use);
    return true;
}

static bool check_basis(loader *l, const setting *reference, carbon_basis basis, failure *why)
{
    scenario *s = l->s;
    if (basis && s->basis && basis != s->basis)
        return fail_setting(why, reference,
                            "series %s is %s, but series %s is %s; carbon on different bases "
                            "cannot be compared",
                            reference->text, carbon_basis_name(basis), l->basis_series,
                            carbon_basis_name(s->basis));
    const char **first = basis ? &l->basis_series : &l->unstated_series;
    if (*first)
        return true;
    *first = reference->text;
    if (basis)
        s->basis = basis;
    if (l->basis_series && l->unstated_series)
        loader_notice(l, arena_format(l->memory, "series %s states no basis, and is taken to be %s",
                                      l->unstated_series, carbon_basis_name(s->basis)));
    return true;
}

bool bind_series(loader *l, const setting *reference, const site_identity *site, series_use use,
                 series *out, failure *why)
{
    if (!reference)
        return true;
    if (reference->kind != SETTING_TEXT)
        return fail_setting(why, reference, "%s takes a number or the name of a series", use.key);
    if (number_parse_typed(reference->text, &out->constant))
        return use_allows(use, out->constant) ||
               fail_setting(why, reference, "%s is %s, but %s", use.key, reference->text,
                            use_fault(use, out->constant));

    if (l->given.find && site->name &&
        l->given.find(l->given.context, reference->text, l->s->site_count - 1, out))
        return true;

    size_t index;
    if (!loader_look_up(&l->source_indexes, reference, "series", &index, why))
        return fail_input(why, "%s (%s takes a number or the name of a series)", why->message,
                          use.key);
    series_source *source = &l->sources[index];
    *out = source->shape;
    if (!site->name)
        return true;
    source->used = true;
    carbon_basis basis = source->basis;
    bool ok = out->tariff     ? check_rates(l, source, reference, use, why)
              : source->feed  ? bind_feed(l, source, site, use, out, &basis, why)
              : source->model ? bind_generated(l, source, site, use, out, why)
                              : bind_column(l, source, site, use, out, &basis, why);
    return ok && (use.quantity != FEED_CARBON || check_basis(l, reference, basis, why));
}

bool bind_optional_series(loader *l, const setting *reference, const site_identity *site,
                          series_use use, const series **out, failure *why)
{
    if (!reference)
        return true;
    series *bound = arena_calloc(l->memory, 1, sizeof *bound);
    *out = bound;
    return bind_series(l, reference, site, use, bound, why);
}
