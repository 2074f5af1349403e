#include "report/provenance.h"
#include "books/node_meters.h"

#include <string.h>

#include <sunward/status.h>

#include "ledger/record_pods.h"
#include "report/scenario_keys.h"
#include "text/number_text.h"
#include "text/timestamp.h"

/* Beyond this share, a difference is worth a caveat. */
#define NOTABLE 0.01

typedef struct {
    const char *kind, *origin; /* As in the setup. A NULL origin stands for any. */
    const char *text, *quality;
} source_kind;

static const source_kind source_kinds[] = {
    {"feed", "prometheus", "The site's own meter, through Prometheus", "measured"},
    {"feed", "electricitymaps", "Electricity Maps", "published"},
    {"feed", "entsoe", "ENTSO-E", "published"},
    {"feed", "watttime", "WattTime", "published"},
    {"feed", "uk-carbon-intensity", "UK Carbon Intensity", "published"},
    {"feed", "open-meteo", "Weather from Open-Meteo", "modelled"},
    {"feed", "forecast-solar", "Forecast.Solar", "modelled"},
    {"feed", NULL, "Feed ", "modelled"},
    {"file", NULL, "File ", "supplied"},
    {"tariff", NULL, "Tariff", "supplied"},
    {"generate", NULL, "Generated ", "synthetic"},
};

/* A fallback's own fallback is not described. */
static source_kind describe(const record_part *part, const char *reference, bool with_fallback)
{
    if (strcmp(reference, LIMITS_BY_HAND) == 0)
        return (source_kind){.text = "Set by hand, with sunward limit", .quality = "supplied"};
    const cJSON *described = json_at(json_at(part->setup, "series"), reference);
    const char *origin = json_text_at(described, "origin");
    source_kind found = {.text = arena_format(part->whole->memory, "Constant %s", reference),
                         .quality = "assumed"};
    for (size_t i = 0; !found.kind && i < COUNT_OF(source_kinds); i++) {
        const source_kind *kind = &source_kinds[i];
        if (strcmp(kind->kind, json_text_at(described, "kind")) != 0 ||
            (kind->origin && strcmp(kind->origin, origin) != 0))
            continue;
        found = *kind;
        found.text =
            arena_format(part->whole->memory, "%s%s", kind->text, kind->origin ? "" : origin);
    }
    const char *fallback = json_text_at(described, "fallback");
    if (with_fallback && *fallback)
        found.text = arena_format(part->whole->memory, "%s; while that is silent: %s", found.text,
                                  describe(part, fallback, false).text);
    return found;
}

static void put_once(cJSON *array, const char *text)
{
    for (const cJSON *other = array->child; other; other = other->next)
        if (strcmp(other->valuestring, text) == 0)
            return;
    json_put_text(array, NULL, text);
}

/* Sites with the same source share a row. */
static void put_source(cJSON *sources, const cJSON *site, const char *quantity, source_kind source)
{
    cJSON *row = sources->child;
    while (row && (strcmp(json_text_at(row, "quantity"), quantity) != 0 ||
                   strcmp(json_text_at(row, "source"), source.text) != 0))
        row = row->next;
    if (!row) {
        row = json_put_object(sources, NULL);
        json_put_text(row, "quantity", quantity);
        json_put_text(row, "source", source.text);
        json_put_text(row, "quality", source.quality);
        json_put_array(row, "sites");
    }
    put_once(cJSON_GetObjectItemCaseSensitive(row, "sites"), json_text_at(site, "name"));
}

static void put_site_sources(const record_part *part, const cJSON *site, cJSON *sources)
{
    const cJSON *meters = json_at(site, "meters");
    const char *nodes = json_text_at(meters, "nodesW"),
               *charge = json_text_at(meters, "batterySoc");
    if (!written_signal(site, SIGNAL_CARBON))
        put_source(sources, site, recorded_signals[SIGNAL_CARBON].title,
                   describe(part, "0", false));
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        const char *reference = written_signal(site, i), *title = recorded_signals[i].title;
        if (reference && i >= SIGNAL_FIRST_GENERATOR)
            title = arena_format(part->whole->memory, "Generation: %s",
                                 written_generator(site, i - SIGNAL_FIRST_GENERATOR)->string);
        if (reference && !is_store_signal(i))
            put_source(sources, site, title, describe(part, reference, true));
    }
    put_source(sources, site, "Nodes' power",
               *nodes ? describe(part, nodes, true)
                      : (source_kind){.text = "Power models, at the use of the pods that ran",
                                      .quality = "modelled"});
    if (json_at(site, "pue"))
        put_source(sources, site, "Cooling and overhead (PUE)",
                   describe(part, json_text_at(site, "pue"), false));
    if (written_store(site, 0))
        put_source(sources, site, "Battery charge",
                   *charge ? describe(part, charge, true)
                           : (source_kind){.text = "Simulated", .quality = "modelled"});
}

static const char *basis_of(const record_part *part)
{
    const char *basis = json_text_at(part->setup, "basis");
    return *basis ? basis : "unstated";
}

void provenance_put(const record *r, cJSON *report)
{
    json_put_number(report, "version", 1);
    json_put_text(report, "sunward_version", SW_VERSION);
    json_put_text(report, "scenario", r->scenario_name);
    json_put_text(report, "from", timestamp_format(r->from_s).text);
    json_put_text(report, "to", timestamp_format(r->to_s).text);
    json_put_number(report, "duration_s", r->to_s - r->from_s);
    json_put_number(report, "step_s", r->step_s);
    json_put_text(report, "basis", basis_of(&r->parts[r->part_count - 1]));

    cJSON *sources = json_put_array(report, "sources");
    for (const record_part *part = r->parts; part < r->parts + r->part_count; part++)
        for (const cJSON *site = record_sites(part); site; site = site->next)
            put_site_sources(part, site, sources);
    record_put_gaps(r, json_put_array(report, "gaps"));
}

#define put_caveat(r, caveats, ...) put_once(caveats, arena_format((r)->memory, __VA_ARGS__))

static void put_setup_caveats(const record *r, const record_part *part, cJSON *caveats)
{
    if (cJSON_IsTrue(json_at(part->setup, "synthetic")))
        put_caveat(r, caveats, "The data is synthetic: it was measured at no real site.");
    else if (!cJSON_IsTrue(json_at(part->setup, "live")))
        put_caveat(r, caveats, "The sites ran on a simulated clock, not on live data.");
    if (strncmp(basis_of(part), "marginal", strlen("marginal")) == 0)
        put_caveat(r, caveats,
                   "The carbon intensities are marginal. They suit savings, but an inventory of "
                   "emissions needs average ones.");
    if (part > r->parts)
        put_caveat(r, caveats,
                   "The scenario was changed within the period. Each part of it was booked and "
                   "replayed with the one in force.");
    if (part > r->parts && strcmp(basis_of(part), basis_of(part - 1)) != 0)
        put_caveat(r, caveats, "Before %s, the carbon basis was %s.",
                   timestamp_format(part->from_s).text, basis_of(part - 1));
    for (const cJSON *site = part->silent_sites->child; site; site = site->next)
        put_caveat(r, caveats, "Site %s had no data in %sthe period, and is left out.",
                   json_text_at(site, "name"), r->part_count > 1 ? "a part of " : "");
}

static void put_node_caveats(const record *r, cJSON *caveats)
{
    size_t all = 0, estimated = 0, catalogued = 0, with_omitted_gpus = 0;
    for (const record_part *part = r->parts; part < r->parts + r->part_count; part++)
        for (size_t i = 0; i < part->node_count; i++) {
            const recorded_node *node = &part->nodes[i];
            const cJSON *type = json_at(json_at(part->setup, "nodeTypes"), node->type);
            all += !node->continued;
            bool is_listed = guess_hardware(node->type, node->cpu, 0, 0).provider != NULL;
            estimated += !node->continued && !type && !is_listed;
            catalogued += !node->continued && !type && is_listed;
            with_omitted_gpus += !node->continued && type_omits_gpus(type, node);
        }
    if (estimated)
        put_caveat(
            r, caveats,
            "The power model of %zu of %zu nodes is an estimate from their cores and memory.",
            estimated, all);
    if (catalogued)
        put_caveat(r, caveats,
                   "The power model of %zu of %zu nodes is the catalogue's for their instance "
                   "type, which is modelled from its processor's rating and not measured.",
                   catalogued, all);
    if (with_omitted_gpus)
        put_caveat(r, caveats,
                   "No draw is booked for the GPUs of %zu of %zu nodes, as their types state "
                   "neither gpu nor components.gpuFullW.",
                   with_omitted_gpus, all);
}

static void put_record_caveats(const record *r, cJSON *caveats)
{
    for (size_t i = 0; i < r->part_count; i++)
        put_setup_caveats(r, &r->parts[i], caveats);
    put_node_caveats(r, caveats);
    size_t unmetered = record_count(r).unmetered;
    if (unmetered > 0)
        put_caveat(r, caveats,
                   "Pods that are left out, as they ran at no known site or were reported too "
                   "late: %zu.",
                   unmetered);
}

static void put_figure_caveats(const record *r, const cJSON *report, cJSON *caveats)
{
    const cJSON *totals = json_at(report, "totals");
    double gap_s = 0;
    for (const cJSON *gap = json_at(report, "gaps")->child; gap; gap = gap->next)
        gap_s += json_number_at(gap, "to_s") - json_number_at(gap, "from_s");
    if (gap_s > 0)
        put_caveat(r, caveats, "Gaps: %s was booked without sure knowledge of pods or of a site.",
                   number_duration(fmin(gap_s, r->to_s - r->from_s)).text);
    if (json_number_at(totals, "unmet_wh") > 0)
        put_caveat(r, caveats,
                   "%s kWh of load was unmet: it was beyond what the sites' stated supply could "
                   "give. No carbon is booked for it, and it is never counted as a saving.",
                   number_grouped(json_number_at(totals, "unmet_wh") / 1e3, 2).text);

    const cJSON *savings = json_at(report, "savings");
    double booked_g = json_number_at(totals, "carbon_g");
    double error_g = json_number_at(report, "replayed_carbon_g") - booked_g;
    if (savings && savings->child && booked_g > 0 && fabs(error_g) > NOTABLE * booked_g)
        put_caveat(r, caveats,
                   "Replayed as it happened, the period emits %.1f%% %s than was booked. Savings "
                   "are differences between replays, and may be off by as large a share.",
                   100 * fabs(error_g) / booked_g, error_g > 0 ? "more" : "less");
    if (savings && savings->child && json_at(report, "replay_cuts"))
        put_caveat(r, caveats,
                   "To fit in memory, the period was replayed in %.0f pieces. Each begins with the "
                   "recorded charge, and places the running pods anew.",
                   json_number_at(report, "replay_cuts") + (double)r->part_count);
    if (json_at(report, "jobs_not_replayed"))
        put_caveat(
            r, caveats,
            "The replays claim nothing for the timing of jobs whose nodes came and went with "
            "them (%s here). sunward ledger --by job has those jobs' own savings.",
            number_grouped(json_number_at(report, "jobs_not_replayed"), 0).text);
    for (const cJSON *one = savings ? savings->child : NULL; one; one = one->next) {
        double without = json_number_at(one, "without_core_hours");
        double with =
            json_number_at(one, "with_core_hours") - json_number_at(one, "lost_core_hours");
        if (fabs(with - without) > NOTABLE * fmax(with, without))
            put_caveat(r, caveats,
                       "The replay under %s did %.1f%% less work, as pods waited past the period's "
                       "end. That makes it look cleaner than it is.",
                       json_text_at(one, "policy"),
                       100 * fabs(with - without) / fmax(with, without));
    }
}

void provenance_put_caveats(const record *r, double asked_from_s, double asked_to_s, cJSON *report)
{
    cJSON *caveats = json_put_array(report, "caveats");
    if ((isfinite(asked_from_s) && asked_from_s != r->from_s) ||
        (isfinite(asked_to_s) && asked_to_s != r->to_s))
        put_caveat(r, caveats,
                   "The period is not quite the one asked for: it is cut at whole hours, and to "
                   "what the ledger holds.");
    if (r->detail_from_s > fmax(r->began_s, asked_from_s))
        put_caveat(r, caveats,
                   "The ledger no longer has the hours before %s. They are only in the totals of "
                   "sunward ledger.",
                   timestamp_format(r->detail_from_s).text);
    failure gone;
    if (!record_has_pods(r, &gone))
        put_caveat(r, caveats, "The emissions are whole, but %s.", gone.message);
    put_record_caveats(r, caveats);
    put_figure_caveats(r, report, caveats);
}
