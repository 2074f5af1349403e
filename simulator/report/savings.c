#include "report/savings.h"

#include <stdlib.h>
#include <string.h>

#include "engine/run.h"
#include "report/export.h"
#include "text/names.h"

/* The stock scheduler breaks its many ties at random, so one replay of it would be a lucky draw. */
enum { STOCK_REPLAYS = 5 };

typedef struct {
    scenario *scenario;
    run_result result;
    run_result all_on; /* Without its sleeps. Only if it had any. */
    size_t sleep_count;
} as_recorded;

static int by_time(const void *left, const void *right)
{
    const run_node_change *a = left, *b = right;
    if (a->time_s != b->time_s)
        return a->time_s < b->time_s ? -1 : 1;
    return a->state != b->state ? (int)a->state - (int)b->state : (int)a->node - (int)b->node;
}

/* The caller frees them. */
static run_node_change *recorded_sleeps(const record *r, const scenario *s, size_t *count)
{
    name_index indexes = {0};
    for (size_t i = 0; i < s->node_count; i++)
        *name_index_put(&indexes, s->nodes[i].name) = i;
    size_t capacity = 0;
    run_node_change *changes = must_grow(NULL, &capacity, 1, sizeof *changes);
    sqlite3_stmt *row =
        record_query(r, "SELECT node, max(from_s, ?1), min(coalesce(to_s, ?2), ?2) FROM sleeps"
                        " WHERE from_s < ?2 AND (to_s IS NULL OR to_s > max(from_s, ?1))");
    for (*count = 0; database_next(r->ledger, row);) {
        double from_s = column_number(row, 1, 0), to_s = column_number(row, 2, 0);
        const recorded_node *node = record_node_at(r, column_text(row, 0), from_s);
        const size_t *index = node ? name_index_find(&indexes, node->unique_name) : NULL;
        if (!index)
            continue;
        changes = must_grow(changes, &capacity, *count + 2, sizeof *changes);
        changes[(*count)++] = (run_node_change){from_s - r->from_s, (uint32_t)*index, SW_ASLEEP};
        changes[(*count)++] = (run_node_change){to_s - r->from_s, (uint32_t)*index, SW_AWAKE};
    }
    qsort(changes, *count, sizeof *changes, by_time);
    name_index_release(&indexes);
    return changes;
}

static bool replay_as_recorded(const record *r, as_recorded *out, failure *why)
{
    if (!export_as_scenario(r, FREE_NONE, false, &out->scenario, why))
        return false;
    const trace *workload = &out->scenario->workload;
    run_stay *stays = must_calloc(workload->count, sizeof *stays);
    for (uint32_t i = 0; i < workload->count; i++) {
        const trace_pod *pod = &workload->pods[i];
        stays[i] = (run_stay){.pod = i,
                              .node = pod->pinned_node - 1,
                              .start_s = pod->arrival_s,
                              .end_s = pod->arrival_s + pod->duration_s};
    }
    size_t change_count;
    run_node_change *changes = recorded_sleeps(r, out->scenario, &change_count);
    out->sleep_count = change_count / 2;
    bool ok = result_from_history(out->scenario, "recorded", stays, workload->count, changes,
                                  change_count, false, &out->result, why);
    if (ok && change_count)
        ok = result_from_stays(out->scenario, "recorded", stays, workload->count, false,
                               &out->all_on, why);
    free(stays);
    free(changes);
    return ok;
}

/* One side of a comparison: a replay, or the mean of several. */
typedef struct {
    run_totals totals;
    double least_carbon_g, most_carbon_g;
    run_totals *sites;
    double *namespace_carbon_g;
} side;

typedef struct {
    const as_recorded *real;
    name_index namespaces;
    const char **namespace_names;
    side without, with;
} comparison;

static side side_new(const comparison *c)
{
    return (side){.least_carbon_g = INFINITY,
                  .most_carbon_g = -INFINITY,
                  .sites = must_calloc(c->real->scenario->site_count, sizeof(run_totals)),
                  .namespace_carbon_g = must_calloc(c->namespaces.count, sizeof(double))};
}

static comparison comparison_new(const as_recorded *real)
{
    const trace *workload = &real->scenario->workload;
    comparison c = {.real = real, .namespace_names = must_calloc(workload->count, sizeof(char *))};
    for (const trace_pod *pod = workload->pods; pod < workload->pods + workload->count; pod++) {
        size_t next = c.namespaces.count;
        if (!name_index_find(&c.namespaces, pod->namespace_name))
            *name_index_put(&c.namespaces, c.namespace_names[next] = pod->namespace_name) = next;
    }
    c.without = side_new(&c);
    c.with = side_new(&c);
    return c;
}

static void comparison_release(comparison *c)
{
    name_index_release(&c->namespaces);
    free((void *)c->namespace_names);
    free(c->without.sites);
    free(c->without.namespace_carbon_g);
    free(c->with.sites);
    free(c->with.namespace_carbon_g);
}

static void add_totals(run_totals *sum, const run_totals *part, double weight)
{
    sum->load_wh += weight * part->load_wh;
    sum->import_wh += weight * part->import_wh;
    sum->carbon_g += weight * part->carbon_g;
    sum->money += weight * part->money;
    sum->core_hours += weight * part->core_hours;
}

static void add_replay(const comparison *c, side *to, const scenario *s, const run_result *run,
                       double weight)
{
    add_totals(&to->totals, &run->totals, weight);
    to->least_carbon_g = fmin(to->least_carbon_g, run->totals.carbon_g);
    to->most_carbon_g = fmax(to->most_carbon_g, run->totals.carbon_g);
    for (size_t i = 0; i < s->site_count; i++)
        add_totals(&to->sites[i], &run->sites[i], weight);
    for (const run_stay *stay = run->stays; stay < run->stays + run->stay_count; stay++) {
        const size_t *index =
            name_index_find(&c->namespaces, s->workload.pods[stay->pod].namespace_name);
        if (index)
            to->namespace_carbon_g[*index] += weight * stay->usage.carbon_g;
    }
}

typedef struct {
    const char *kind, *policy;
    free_pods pods;
    int replays;
} what_if;

static bool replay_what_if(const record *r, const what_if *question, comparison *c, side *to,
                           failure *why)
{
    scenario *s;
    bool ok = export_as_scenario(r, question->pods, question->pods == FREE_WATCHED, &s, why);
    /* The stock scheduler switches no node off, and neither does Sunward's by itself. */
    for (size_t i = 0; ok && i < s->node_type_count; i++)
        s->node_types[i].model.sleeps = false;
    for (int i = 0; ok && i < question->replays; i++, s->seed++) {
        run_result run = {0};
        ok = run_policy(s, question->policy, &(run_options){0}, &run, why);
        if (ok)
            add_replay(c, to, s, &run, 1.0 / question->replays);
        result_release(&run);
    }
    scenario_free(s);
    return ok;
}

static void put_difference(cJSON *object, const run_totals *without, const run_totals *with)
{
    json_put_number(object, "without_carbon_g", without->carbon_g);
    json_put_number(object, "with_carbon_g", with->carbon_g);
    json_put_number(object, "saved_carbon_g", without->carbon_g - with->carbon_g);
    json_put_number(object, "saved_energy_wh", without->load_wh - with->load_wh);
    json_put_number(object, "saved_import_wh", without->import_wh - with->import_wh);
    json_put_number(object, "saved_money", without->money - with->money);
    json_put_number(object, "without_core_hours", without->core_hours);
    json_put_number(object, "with_core_hours", with->core_hours);
}

static void put_comparison(const comparison *c, cJSON *object)
{
    const scenario *s = c->real->scenario;
    put_difference(object, &c->without.totals, &c->with.totals);
    json_put_number(object, "least_saved_carbon_g",
                    c->without.least_carbon_g - c->with.most_carbon_g);
    json_put_number(object, "most_saved_carbon_g",
                    c->without.most_carbon_g - c->with.least_carbon_g);
    cJSON *sites = json_put_array(object, "sites");
    for (size_t i = 0; i < s->site_count; i++) {
        cJSON *site = json_put_object(sites, NULL);
        json_put_text(site, "name", s->sites[i].name);
        put_difference(site, &c->without.sites[i], &c->with.sites[i]);
    }
    cJSON *namespaces = json_put_array(object, "namespaces");
    for (size_t i = 0; i < c->namespaces.count; i++) {
        double without_g = c->without.namespace_carbon_g[i], with_g = c->with.namespace_carbon_g[i];
        cJSON *row = json_put_object(namespaces, NULL);
        json_put_text(row, "name", c->namespace_names[i]);
        json_put_number(row, "without_carbon_g", without_g);
        json_put_number(row, "with_carbon_g", with_g);
        json_put_number(row, "saved_carbon_g", without_g - with_g);
    }
}

static bool put_what_if(const record *r, const as_recorded *real, const what_if *question,
                        cJSON *list, failure *why)
{
    size_t free_count = export_pods_count(r, question->pods);
    bool realised = question->pods == FREE_PLACED;
    if (free_count == 0 && !(realised && real->sleep_count > 0))
        return true;
    comparison c = comparison_new(real);
    /* What sleep has saved is realised, and must not count against what placing could add. */
    const run_result *recorded = realised || real->sleep_count == 0 ? &real->result : &real->all_on;
    add_replay(&c, realised ? &c.with : &c.without, real->scenario, recorded, 1);
    bool ok = replay_what_if(r, question, &c, realised ? &c.without : &c.with, why);
    if (ok) {
        cJSON *object = json_put_object(list, NULL);
        json_put_text(object, "kind", question->kind);
        json_put_text(object, "policy", question->policy);
        json_put_text(object, "quality", "modelled");
        json_put_number(object, "replays", question->replays);
        json_put_number(object, "pods", (double)real->scenario->workload.count);
        json_put_number(object, "free_pods", (double)free_count);
        json_put_number(object, "sleeps", (double)real->sleep_count);
        put_comparison(&c, object);
    }
    comparison_release(&c);
    return ok;
}

bool savings_put(const record *r, const char *policy, cJSON *report, failure *why)
{
    const what_if questions[] = {{"realised", "default", FREE_PLACED, STOCK_REPLAYS},
                                 {"potential", policy, FREE_WATCHED, 1}};
    as_recorded real = {0};
    bool ok = replay_as_recorded(r, &real, why);
    json_put_number(report, "replayed_carbon_g", real.result.totals.carbon_g);
    cJSON *list = json_put_array(report, "savings");
    for (size_t i = 0; ok && i < COUNT_OF(questions); i++)
        ok = put_what_if(r, &real, &questions[i], list, why);
    result_release(&real.result);
    result_release(&real.all_on);
    scenario_free(real.scenario);
    return ok && database_ok(r->ledger, why);
}
