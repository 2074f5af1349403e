#include "scenario/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sunward/redis.h>

enum { FORMAT_VERSION = 1, STEPS_MAX = 100000000, DEFAULT_STEP_S = 600, LIVE_STEP_S = 60 };
#define DURATION_MAX_S (36600 * 86400.0)

static const unsigned char built_in[] = {
#include "built-in.yaml.inc"
};

/* The top-level keys that have a reader of their own. */
typedef struct {
    const setting *series, *node_types, *sites, *site_defaults, *workload, *policies, *baselines;
    const setting *services, *data_sets;
} sections;

/* Checked first, as a later version's keys would only confuse. */
static bool check_version(const setting *root, failure *why)
{
    const setting *version = setting_at(root, "version");
    double number = FORMAT_VERSION;
    if (version && (!number_parse(version->text, &number) || number != FORMAT_VERSION))
        return fail_setting(why, version,
                            "version must be %d, the one that this Sunward reads, not \"%.40s\"",
                            FORMAT_VERSION, version->text);
    return true;
}

static bool choose_clock(loader *l, const setting *root, failure *why)
{
    scenario *s = l->s;
    s->live = l->may_be_live && !setting_given(root, "start") && !setting_given(root, "duration");
    s->step_s = s->live ? LIVE_STEP_S : DEFAULT_STEP_S;
    const setting *all = setting_at(root, "series");
    for (size_t i = 0; !s->live && all && all->kind == SETTING_MAP && i < all->count; i++)
        if (setting_given(all->entries[i].value, "feed"))
            return fail_setting(
                why, all->entries[i].key, "series %.80s is a live feed, %s",
                all->entries[i].key->text,
                l->may_be_live ? "which runs on wall time; remove start and duration"
                               : "which cannot be simulated or replayed; only sunward serve "
                                 "and quote read feeds, so give this command a series from a file");
    return true;
}

/* Steps fall on round times, as prices and intensities change on those. */
static void start_now(scenario *s)
{
    s->start_s = floor(sw_wall_s() / s->step_s) * s->step_s;
    s->duration_s = s->step_s;
}

static void never_end(scenario *s)
{
    s->step_count = (size_t)(DURATION_MAX_S / s->step_s);
    s->duration_s = (double)s->step_count * s->step_s;
}

static bool read_top_level(scenario *s, const setting *root, sections *parts, failure *why)
{
    static const number_range range_step = {1, 366 * 86400.0, "from 1s to 366d"};
    static const number_range range_duration = {1, DURATION_MAX_S, "from 1s to 36600d"};
    const setting *version;
    const key_rule rules[] = {
        {"version", .any = &version},
        {"name", .text = &s->name},
        {"synthetic", .on = &s->synthetic},
        {"start", .required = !s->live, .time_s = &s->start_s},
        {"duration", .required = !s->live, .duration_s = &s->duration_s, .range = &range_duration},
        {"step", .duration_s = &s->step_s, .range = &range_step},
        {"seed", .seed = &s->seed},
        {"series", .map = &parts->series},
        {"nodeTypes", .map = &parts->node_types},
        {"sites", .required = true, .list = &parts->sites},
        {"siteDefaults", .map = &parts->site_defaults},
        {"workload", .map = &parts->workload},
        {"services", .list = &parts->services},
        {"dataSets", .list = &parts->data_sets},
        {"policies", .map = &parts->policies},
        {"baselines", .map = &parts->baselines},
    };
    if (!settings_read(root, "the scenario", rules, COUNT_OF(rules), why))
        return false;

    /* Until all is loaded a live run has one step, so that files need only cover the present. */
    if (s->live)
        start_now(s);

    /* Rounding must not add a last step of no length. */
    double steps = ceil(s->duration_s / s->step_s * (1 - 1e-14));
    if (steps > STEPS_MAX)
        return fail_setting(why, setting_at(root, "duration"),
                            "the run has %.0f steps, more than the limit of %d", steps, STEPS_MAX);
    s->step_count = (size_t)steps;
    return true;
}

static bool load_keys(loader *l, const setting *root, failure *why)
{
    l->s->written = root;
    sections parts = {0};
    if (!check_version(root, why) || !choose_clock(l, root, why) ||
        !read_top_level(l->s, root, &parts, why))
        return false;
    l->listed_site_count = parts.sites->count;
    if (l->s->live && parts.workload) {
        loader_notice(l, "the workload is ignored, as the scenario is live");
        parts.workload = NULL;
    }
    return load_policies(l, parts.policies, why) && load_baselines(l, parts.baselines, why) &&
           load_node_types(l, parts.node_types, why) && load_series(l, parts.series, why) &&
           load_sites(l, parts.sites, parts.site_defaults, why) &&
           load_workload(l, parts.workload, why) && load_services(l, parts.services, why) &&
           load_data_sets(l, parts.data_sets, why) && check_series_use(l, parts.sites, why);
}

static bool load(loader *l, const text_file *file, const char *const *overrides,
                 size_t override_count, failure *why)
{
    const char *path = arena_strdup(l->memory, file->path), *slash = strrchr(path, '/');
    const char *base_name = slash ? slash + 1 : path, *dot = strrchr(base_name, '.');
    l->folder = arena_format(l->memory, "%.*s", (int)(base_name - path), path);
    l->s->name = dot && dot > base_name
                     ? arena_format(l->memory, "%.*s", (int)(dot - base_name), base_name)
                     : base_name;
    loader_list_input(l, base_name, file);

    const setting *root;
    if (!document_parse(file->text, path, true, l->memory, &root, why))
        return false;
    if (root->kind != SETTING_MAP)
        return fail_setting(why, root,
                            "%s; a scenario is a YAML mapping with start, duration and sites",
                            root->kind == SETTING_NULL ? "is empty" : "is not a scenario");
    for (size_t i = 0; i < override_count; i++)
        if (!document_override(&root, overrides[i], l->memory, why))
            return false;

    return load_keys(l, root, why);
}

static loader loader_new(arena *memory)
{
    scenario *s = arena_calloc(memory, 1, sizeof *s);
    *s = (scenario){.memory = memory, .seed = 1};
    return (loader){.s = s, .memory = memory};
}

static bool finish(loader *l, bool ok, scenario **out)
{
    scenario *s = l->s;
    if (ok && s->live)
        never_end(s);

    arena_adopt(l->memory, s->inputs);
    arena_adopt(l->memory, s->notices);
    arena_adopt(l->memory, s->node_types);
    arena_adopt(l->memory, s->nodes);
    arena_adopt(l->memory, s->parameters);
    name_index_release(&l->source_indexes);
    name_index_release(&l->node_type_indexes);
    name_index_release(&l->node_sites);
    name_index_release(&l->places);
    name_index_release(&l->memo_indexes);
    free(l->memos);
    *out = ok ? s : NULL;
    if (!ok)
        scenario_free(s);
    return ok;
}

static bool from_file(const text_file *file, bool may_be_live, const char *const *overrides,
                      size_t override_count, scenario **out, failure *why)
{
    *out = NULL;
    if (file->size > (size_t)SCENARIO_MIB_MAX << 20)
        return fail_at(why, file->path, 0, "holds more than a scenario's limit of %d MiB",
                       SCENARIO_MIB_MAX);
    loader l = loader_new(arena_new());
    l.may_be_live = may_be_live;
    return finish(&l, load(&l, file, overrides, override_count, why), out);
}

bool scenario_from_settings(const setting *root, given_series given, arena *memory, scenario **out,
                            failure *why)
{
    loader l = loader_new(memory);
    l.folder = "";
    l.given = given;
    return finish(&l, load_keys(&l, root, why), out);
}

static bool from_path(const char *path, bool may_be_live, const char *const *overrides,
                      size_t override_count, scenario **out, failure *why)
{
    *out = NULL;
    text_file file;
    bool ok =
        (path ? text_file_read(path, SCENARIO_MIB_MAX, &file, why)
              : text_file_from_memory("built-in.yaml", built_in, sizeof built_in, &file, why)) &&
        from_file(&file, may_be_live, overrides, override_count, out, why);
    text_file_release(&file);
    return ok;
}

bool scenario_load(const char *path, const char *const *overrides, size_t override_count,
                   scenario **out, failure *why)
{
    return from_path(path, false, overrides, override_count, out, why);
}

bool scenario_load_live(const char *path, const char *const *overrides, size_t override_count,
                        scenario **out, failure *why)
{
    return from_path(path, true, overrides, override_count, out, why);
}

bool scenario_from_file(const text_file *file, const char *const *overrides, size_t override_count,
                        scenario **out, failure *why)
{
    return from_file(file, true, overrides, override_count, out, why);
}

void scenario_free(scenario *s)
{
    if (s)
        arena_free(s->memory);
}

const scenario_site *scenario_site_named(const scenario *s, const char *name)
{
    for (size_t i = 0; i < s->site_count; i++)
        if (strcmp(s->sites[i].name, name) == 0)
            return &s->sites[i];
    return NULL;
}

void scenario_print_notices(const scenario *s)
{
    for (size_t i = 0; i < s->notice_count; i++)
        fprintf(stderr, "sunward: note: %s\n", s->notices[i]);
}
