#include "fit/fitted_types.h"

#include <ctype.h>
#include <string.h>

#include "text/names.h"

/* Leaves room in a label value for a number that tells twins apart. */
enum { NAME_LENGTH_MAX = 54 };

static const char *name_from_title(const char *title, arena *memory)
{
    if (*title && is_label_value(title))
        return title;
    char *name = arena_calloc(memory, NAME_LENGTH_MAX + 1, 1);
    size_t length = 0;
    for (const char *c = title; *c && length < NAME_LENGTH_MAX; c++) {
        if (isalnum((unsigned char)*c))
            name[length++] = (char)tolower((unsigned char)*c);
        else if (length > 0 && name[length - 1] != '-')
            name[length++] = '-';
    }
    if (length > 0 && name[length - 1] == '-')
        name[length - 1] = '\0';
    return *name ? name : "fitted";
}

static void name_types(fitted_types *types, const char *only_name)
{
    arena *memory = types->samples->memory;
    name_index taken = {0};
    for (fitted_type *type = types->items; type < types->items + types->count; type++) {
        const char *wish = only_name ? only_name : name_from_title(type->samples->title, memory);
        type->name = wish;
        for (size_t twin = 2; name_index_find(&taken, type->name); twin++)
            type->name = arena_format(memory, "%.*s-%zu", NAME_LENGTH_MAX, wish, twin);
        name_index_put(&taken, type->name);
    }
    name_index_release(&taken);
}

static bool fit_type(const sample_sets *all, const fit_options *options, fitted_type *type,
                     failure *why)
{
    const sample_set *set = type->samples;
    const char *of_type = *set->title ? arena_format(all->memory, " of \"%.80s\"", set->title) : "";
    if (set->count < FIT_ROWS_MIN)
        return fail_input(why, "a fit needs %d complete samples, but there are %zu%s%s%s",
                          FIT_ROWS_MIN, set->count, of_type,
                          all->incomplete ? "; others lack a value for " : "",
                          all->incomplete ? sample_sets_most_lacking(all) : "");
    type->extent = extent_of(set->items, set->count);
    if (!extent_spans(&type->extent, MEASURE_CPU))
        return fail_input(why,
                          "the CPU use%s stays between %.1f%% and %.1f%%, which shows no curve; "
                          "measure under more kinds of load",
                          of_type, 100 * type->extent.least.of[MEASURE_CPU],
                          100 * type->extent.most.of[MEASURE_CPU]);
    type->cpu = options->cpu > 0 ? options->cpu : set->cpu;
    type->memory_gib = options->memory_gib > 0 ? options->memory_gib : set->memory_gib;
    fit_select(set->items, set->count, options->method, &type->outcome);
    return true;
}

bool fit_types(const sample_sets *samples, const fit_options *options, fitted_types *out,
               failure *why)
{
    size_t count = samples->set_count;
    if (count > 1 && (options->name || options->cpu > 0 || options->memory_gib > 0))
        return fail_input(why,
                          "--name, --cpu and --memory describe one type, but there are %zu, such "
                          "as \"%.120s\" and \"%.120s\"; choose one with --match",
                          count, samples->sets[0].title, samples->sets[1].title);
    *out = (fitted_types){samples, arena_calloc(samples->memory, count, sizeof *out->items), count};
    for (size_t i = 0; i < count; i++) {
        out->items[i].samples = &samples->sets[i];
        if (!fit_type(samples, options, &out->items[i], why))
            return false;
    }
    name_types(out, options->name);
    return true;
}
