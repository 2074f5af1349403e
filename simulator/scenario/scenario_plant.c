/* A site's `generators`, `stores` and `dispatch` keys. */
#include "scenario/loader.h"

#include <string.h>

typedef struct {
    loader *loader;
    const site_identity *identity;
    scenario_site *site;
    scenario_plant *out;
} plant_reader;

/* A matrix in siteDefaults may name these at a site that lacks them. */
static bool is_built_in(const char *name)
{
    return !strcmp(name, "solar") || !strcmp(name, "wind") || !strcmp(name, "battery") ||
           !strcmp(name, "grid");
}

/* SW_ELEMENT_COUNT if there is none. */
static uint8_t element_named(const scenario_plant *p, const char *name)
{
    uint8_t element = 0;
    while (element < SW_ELEMENT_COUNT && !(p->names[element] && !strcmp(p->names[element], name)))
        element++;
    return element;
}

static bool check_new_name(const scenario_plant *p, const setting *name, failure *why)
{
    if (!is_label_value(name->text))
        return fail_setting(why, name, "a generator or store needs a name of " LABEL_VALUE_RULE);
    if (is_built_in(name->text) || element_named(p, name->text) < SW_ELEMENT_COUNT)
        return fail_setting(why, name, "the name \"%s\" is taken", name->text);
    return true;
}

static void add_generator(scenario_plant *p, const char *name, scenario_generator generator)
{
    size_t index = p->plant.generator_count++;
    p->names[SW_FIRST_GENERATOR + index] = name;
    p->generators[index] = generator;
}

static void add_store(scenario_plant *p, const char *name, sw_battery store, double stored_wh)
{
    size_t index = p->plant.store_count++;
    p->names[SW_FIRST_STORE + index] = name;
    p->plant.stores[index] = store;
    p->initial.stored_wh[index] = stored_wh;
}

static bool read_generators(const plant_reader *r, const setting *map, failure *why)
{
    for (size_t i = 0; map && i < map->count; i++) {
        const setting *name = map->entries[i].key, *keys = map->entries[i].value;
        if (keys->kind == SETTING_NULL)
            continue;
        if (r->out->plant.generator_count == SW_GENERATORS_MAX)
            return fail_setting(why, name,
                                "a site has at most %d generators, solar and wind included",
                                SW_GENERATORS_MAX);
        scenario_generator generator = {0};
        if (!check_new_name(r->out, name, why) ||
            !read_generator(r->loader, r->identity, keys, name->text, &generator, why))
            return false;
        add_generator(r->out, name->text, generator);
    }
    return true;
}

static bool read_stores(const plant_reader *r, const setting *map, failure *why)
{
    for (size_t i = 0; map && i < map->count; i++) {
        const setting *name = map->entries[i].key, *keys = map->entries[i].value;
        if (keys->kind == SETTING_NULL)
            continue;
        if (r->out->plant.store_count == SW_STORES_MAX)
            return fail_setting(why, name, "a site has at most %d stores, its battery included",
                                SW_STORES_MAX);
        sw_battery store = ((sw_microgrid)SW_MICROGRID_INIT).battery;
        double stored_wh = 0;
        if (!check_new_name(r->out, name, why) ||
            !read_battery(keys, name->text, &store, &stored_wh, why))
            return false;
        add_store(r->out, name->text, store, stored_wh);
    }
    return true;
}

static bool ranks(const sw_ranking *ranking, uint8_t element)
{
    return memchr(ranking->elements, element, ranking->count) != NULL;
}

static bool fail_unknown_element(const scenario_plant *p, const setting *name, failure *why)
{
    nearest_name nearest = {.wanted = name->text};
    for (size_t element = 0; element < SW_ELEMENT_COUNT; element++)
        if (p->names[element])
            nearest_name_offer(&nearest, p->names[element]);
    return fail_setting(why, name,
                        "the site has no generator or store \"%.80s\"; the nearest known name is "
                        "\"%s\"",
                        name->text, nearest.best);
}

static bool read_ranking(const plant_reader *r, const setting *list, sw_role role, sw_ranking *out,
                         failure *why)
{
    out->count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const setting *name = list->entries[i].value;
        if (name->kind != SETTING_TEXT)
            return fail_setting(why, name, "%s must list names", sw_role_name(role));
        uint8_t element = element_named(r->out, name->text);
        /* siteDefaults may name what only the sites define. */
        if (element == SW_ELEMENT_COUNT && (is_built_in(name->text) || !r->identity->name))
            continue;
        if (element == SW_ELEMENT_COUNT)
            return fail_unknown_element(r->out, name, why);
        if (ranks(out, element))
            return fail_setting(why, name, "%s names \"%s\" twice", sw_role_name(role), name->text);
        out->elements[out->count++] = element;
    }
    return true;
}

static void leave_out(sw_ranking *ranking, const sw_ranking *unwanted)
{
    uint8_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++)
        if (!ranks(unwanted, ranking->elements[i]))
            ranking->elements[kept++] = ranking->elements[i];
    ranking->count = kept;
}

static bool read_condition(const setting *map, sw_matrix *matrix, failure *why)
{
    const key_rule rules[] = {
        {"carbonAbove", .number = &matrix->carbon_g_per_kwh.above},
        {"carbonBelow", .number = &matrix->carbon_g_per_kwh.below},
        {"priceAbove", .number = &matrix->price_per_mwh.above, .range = &range_signed},
        {"priceBelow", .number = &matrix->price_per_mwh.below, .range = &range_signed},
    };
    return settings_read(map, "when", rules, COUNT_OF(rules), why);
}

static bool always_applies(const sw_matrix *matrix)
{
    return isinf(matrix->carbon_g_per_kwh.above) && isinf(matrix->carbon_g_per_kwh.below) &&
           isinf(matrix->price_per_mwh.above) && isinf(matrix->price_per_mwh.below);
}

static bool read_matrix(const plant_reader *r, const setting *map, sw_matrix *matrix, failure *why)
{
    const setting *when = NULL, *columns[SW_ROLE_COUNT] = {0};
    key_rule rules[SW_ROLE_COUNT + 1] = {[SW_ROLE_COUNT] = {"when", .map = &when}};
    for (sw_role role = 0; role < SW_ROLE_COUNT; role++)
        rules[role] = (key_rule){sw_role_name(role), .list = &columns[role]};
    if (!settings_read(map, "a dispatch matrix", rules, COUNT_OF(rules), why) ||
        !read_condition(when, matrix, why))
        return false;
    sw_ranking *roles = matrix->roles;
    for (sw_role role = 0; role < SW_ROLE_COUNT; role++)
        if (columns[role] && !read_ranking(r, columns[role], role, &roles[role], why))
            return false;

    /* A column that is left out must not undo one that is given. */
    if (!columns[SW_SOURCE])
        leave_out(&roles[SW_SOURCE], &roles[SW_BACKUP]);
    if (!columns[SW_BACKUP])
        leave_out(&roles[SW_BACKUP], &roles[SW_DESTINATION]);
    if (!columns[SW_OVERFLOW])
        leave_out(&roles[SW_OVERFLOW], &roles[SW_SOURCE]);

    /* siteDefaults may leave the grid's limits to the sites. */
    const char *fault =
        r->identity->name ? sw_matrix_fault(matrix, &r->out->plant, &r->site->microgrid) : NULL;
    return !fault || fail_setting(why, map, "dispatch at site %s: %s", r->identity->name, fault);
}

/* A plan, one matrix or a list of them, ended by the default unless the last has no condition. */
static bool read_dispatch(const plant_reader *r, const setting *dispatch, failure *why)
{
    sw_plant *plant = &r->out->plant;
    const sw_matrix usual = sw_matrix_default(plant->generator_count, plant->store_count);
    if (asks_for_plan(dispatch)) {
        plant->matrices[plant->matrix_count++] = usual;
        return read_store_plan(r->loader, r->identity, dispatch, r->site, r->out, why);
    }
    bool listed = dispatch && dispatch->kind == SETTING_LIST, complete = false;
    size_t count = listed ? dispatch->count : dispatch != NULL;
    for (size_t i = 0; i < count; i++) {
        const setting *map = listed ? dispatch->entries[i].value : dispatch;
        if (asks_for_plan(map))
            return fail_setting(why, map,
                                "a plan cannot be one of a list: write dispatch: {plan: money}");
        if (complete)
            return fail_setting(why, map,
                                "this matrix never applies: the one before has no `when`");
        sw_matrix *matrix = &plant->matrices[plant->matrix_count++];
        *matrix = usual;
        if (!read_matrix(r, map, matrix, why))
            return false;
        complete = always_applies(matrix);
        if (!complete && plant->matrix_count == SW_MATRICES_MAX)
            return fail_setting(why, map, "dispatch takes at most %d matrices with a `when`",
                                SW_MATRICES_MAX - 1);
    }
    if (!complete)
        plant->matrices[plant->matrix_count++] = usual;
    return true;
}

bool read_plant(loader *l, const site_identity *identity, const plant_keys *keys,
                scenario_site *site, failure *why)
{
    if (!keys->generators && !keys->stores && !keys->dispatch)
        return true;
    scenario_plant *p = arena_calloc(l->memory, 1, sizeof *p);
    p->names[SW_GRID] = "grid";
    if (keys->solar)
        add_generator(p, "solar", site->solar);
    if (keys->wind)
        add_generator(p, "wind", site->wind);
    if (keys->battery)
        add_store(p, "battery", site->microgrid.battery, site->initial_stored_wh);
    const plant_reader r = {l, identity, site, p};
    if (!read_generators(&r, keys->generators, why) || !read_stores(&r, keys->stores, why))
        return false;
    site->plant = p;
    /* More generators alone need no matrix, which keeps the site on the fast path. */
    if (!keys->stores && !keys->dispatch)
        return true;

    site->microgrid.battery = sw_plant_battery(&p->plant);
    site->initial_stored_wh = sw_plant_stored_wh(&p->plant, &p->initial);
    if (keys->stores && site->microgrid.battery.capacity_wh > SW_QUANTITY_MAX)
        return fail_setting(why, keys->stores, "the stores hold more than the limit of %g Wh",
                            SW_QUANTITY_MAX);
    return read_dispatch(&r, keys->dispatch, why);
}

const scenario_generator *site_generator(const scenario_site *site, size_t index)
{
    static const scenario_generator none = {0};
    if (site->plant)
        return &site->plant->generators[index];
    return index == 0 ? &site->solar : index == 1 ? &site->wind : &none;
}
