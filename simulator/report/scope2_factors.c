#include "report/scope2_factors.h"

#include <string.h>

#include "base/units.h"
#include "report/recorded_scenario.h"

/* A site that was removed within an hour is in an earlier part than that hour. */
static const cJSON *written_terms(const record_part *part, const char *name)
{
    while (part > part->whole->parts && !record_site(part, name))
        part--;
    return cJSON_GetObjectItem(record_site(part, name), "scope2");
}

static void set_key(setting *map, setting_entry entry)
{
    size_t at = 0;
    while (at < map->count && strcasecmp(map->entries[at].key->text, entry.key->text) != 0)
        at++;
    map->entries[at] = entry;
    map->count += at == map->count;
}

static bool read_terms(const record_part *part, const char *site, const scope2_changes *changes,
                       scope2_terms *out, failure *why)
{
    arena *memory = part->whole->memory;
    const setting *written = recorded_setting(written_terms(part, site), memory);
    setting all = {SETTING_MAP, "",
                   arena_calloc(memory, written->count + changes->count, sizeof(setting_entry)),
                   .origin = "--scope2"};
    for (size_t i = 0; written->kind == SETTING_MAP && i < written->count; i++)
        set_key(&all, written->entries[i]);
    for (size_t i = 0; i < changes->count; i++)
        if (!changes->items[i].site || strcmp(changes->items[i].site, site) == 0)
            set_key(&all, changes->items[i].entry);
    *out = SCOPE2_TERMS_NONE;
    return scope2_terms_read(&all, out, why);
}

static const setting *text_of(const char *text, const char *flag_text, arena *memory)
{
    setting *one = arena_calloc(memory, 1, sizeof *one);
    *one =
        (setting){SETTING_TEXT, text, .origin = arena_format(memory, "--scope2 %.80s", flag_text)};
    return one;
}

static bool read_change(const record *r, const char *text, struct scope2_change *out, failure *why)
{
    char *key = arena_strdup(r->memory, text), *value = strchr(key, '=');
    if (!value)
        return fail_input(why,
                          "--scope2 takes [SITE:]KEY=VALUE, such as office:contractGPerKwh=0, "
                          "not \"%.80s\"",
                          text);
    *value++ = '\0';
    char *colon = strchr(key, ':');
    *out = (struct scope2_change){
        colon ? key : NULL,
        {text_of(colon ? colon + 1 : key, text, r->memory), text_of(value, text, r->memory)}};
    if (!colon)
        return true;
    *colon = '\0';
    for (size_t i = 0; i < r->part_count; i++)
        if (record_site(&r->parts[i], out->site))
            return true;
    return fail_input(why, "--scope2: no site \"%.80s\" was booked in the period", out->site);
}

bool scope2_changes_read(const record *r, const text_list *flags, scope2_changes *out, failure *why)
{
    for (out->count = 0; out->count < flags->count; out->count++)
        if (!read_change(r, flags->items[out->count], &out->items[out->count], why))
            return false;
    for (const record_part *part = r->parts; part < r->parts + r->part_count; part++)
        for (const cJSON *site = record_sites(part); site; site = site->next)
            if (!read_terms(part, json_text_at(site, "name"), out, &(scope2_terms){0}, why))
                return false;
    return true;
}

const record_part *scope2_part_at(const record *r, double hour_s)
{
    const record_part *part = &r->parts[r->part_count - 1];
    while (part > r->parts && part->from_s >= hour_s + HOUR_S)
        part--;
    return part;
}

scope2_terms scope2_terms_in(const record_part *part, const char *site,
                             const scope2_changes *changes)
{
    scope2_terms terms;
    read_terms(part, site, changes, &terms, &(failure){0}); /* They were checked with the flags. */
    return terms;
}

double scope2_location_g(const scope2_terms *terms, double import_wh, double booked_g)
{
    return isnan(terms->grid_g_per_kwh) ? booked_g : import_wh / 1e3 * terms->grid_g_per_kwh;
}

double scope2_contract_share(const scope2_terms *terms)
{
    return isnan(terms->contract_g_per_kwh) ? 0 : terms->contract_share;
}

double scope2_market_g(const scope2_terms *terms, double import_wh, double booked_g)
{
    double share = scope2_contract_share(terms), import_kwh = import_wh / 1e3;
    double uncovered_g = isnan(terms->residual_g_per_kwh)
                             ? scope2_location_g(terms, import_wh, booked_g)
                             : import_kwh * terms->residual_g_per_kwh;
    return (share > 0 ? share * import_kwh * terms->contract_g_per_kwh : 0) +
           (1 - share) * uncovered_g;
}
