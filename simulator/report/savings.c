#include "report/savings.h"

#include <stdlib.h>

#include "engine/run.h"
#include "engine/unmet.h"
#include "ledger/record_pieces.h"
#include "report/level_guesses.h"
#include "report/recorded_scenario.h"
#include "text/names.h"

/* The stock scheduler breaks its many ties at random, so one replay of it would be a lucky draw. */
enum { STOCK_REPLAYS = 5 };

enum { REALISED, POTENTIAL, QUESTIONS };

typedef enum { WITHOUT, WITH } side;

/* Each side is a replay, or the mean of several. */
typedef struct {
    const char *name;
    run_totals sides[2];
} compared;

/* By name, as the parts of a record need not have the same sites or namespaces. */
typedef struct {
    name_index indexes;
    compared *rows;
    size_t capacity;
} compared_list;

typedef struct {
    const char *kind, *policy;
    free_pods pods;
    size_t free_count;
    bool asked;
    side replayed; /* The other is what happened. */
    int replays;
    replayed_jobs jobs;

    compared whole;
    compared_list sites, namespaces;
    double replay_carbon_g[STOCK_REPLAYS];
} what_if;

static compared *row_named(compared_list *list, const char *name, arena *memory)
{
    const size_t *known = name_index_find(&list->indexes, name);
    if (known)
        return &list->rows[*known];
    size_t at = list->indexes.count;
    list->rows = must_grow(list->rows, &list->capacity, at + 1, sizeof *list->rows);
    list->rows[at] = (compared){arena_strdup(memory, name)};
    *name_index_put(&list->indexes, list->rows[at].name) = at;
    return &list->rows[at];
}

static void list_release(compared_list *list)
{
    name_index_release(&list->indexes);
    free(list->rows);
}

static void add_totals(run_totals *sum, const run_totals *part, double weight)
{
    sum->load_wh += weight * part->load_wh;
    sum->import_wh += weight * part->import_wh;
    sum->carbon_g += weight * part->carbon_g;
    sum->money += weight * part->money;
    sum->core_hours += weight * part->core_hours;
    sum->unmet_wh += weight * part->unmet_wh;
    unmet_add_run(&sum->unmet, &part->unmet, weight);
}

static void add_run(what_if *question, side to, const scenario *s, const run_result *run,
                    arena *memory)
{
    double weight = to == question->replayed ? 1.0 / question->replays : 1;
    add_totals(&question->whole.sides[to], &run->totals, weight);
    for (size_t i = 0; i < s->site_count; i++)
        add_totals(&row_named(&question->sites, s->sites[i].name, memory)->sides[to],
                   &run->sites[i], weight);
    for (const run_stay *stay = run->stays; stay < run->stays + run->stay_count; stay++) {
        run_totals *row =
            &row_named(&question->namespaces, s->workload.pods[stay->pod].namespace_name, memory)
                 ->sides[to];
        row->carbon_g += weight * stay->usage.carbon_g;
        row->load_wh += weight * stay->usage.energy_wh;
    }
}

static bool replay_what_if(const record_part *part, what_if *question, failure *why)
{
    scenario *s;
    bool ok = recorded_scenario(part, question->pods, question->pods == FREE_WATCHED, &s, why);
    if (ok)
        level_guesses(s);
    /* The stock scheduler switches no node off, and neither does Sunward's by itself. */
    for (size_t i = 0; ok && i < s->node_type_count; i++)
        s->node_types[i].model.sleeps = false;
    for (int i = 0; ok && i < question->replays; i++, s->seed++) {
        run_result run = {0};
        ok = run_policy(s, question->policy, &(run_options){0}, &run, why);
        if (ok)
            add_run(question, question->replayed, s, &run, part->whole->memory);
        question->replay_carbon_g[i] += run.totals.carbon_g;
        result_release(&run);
    }
    scenario_free(s);
    return ok;
}

/* Adds what happened to both questions, and its carbon to *carbon_g. */
static bool replay_as_recorded(const record_part *part, what_if *realised, what_if *potential,
                               double *carbon_g, failure *why)
{
    scenario *s;
    run_result run = {0};
    bool ok = recorded_scenario(part, FREE_NONE, false, &s, why) &&
              recorded_result(part, s, true, &run, why);
    *carbon_g += run.totals.carbon_g;
    if (ok && level_guesses(s)) {
        result_release(&run);
        ok = recorded_result(part, s, true, &run, why);
    }
    if (ok && realised->asked)
        add_run(realised, WITH, s, &run, part->whole->memory);
    /* What sleep has saved is realised, and must not count against what placing could add. */
    if (ok && potential->asked && run.node_change_count > 0) {
        result_release(&run);
        ok = recorded_result(part, s, false, &run, why);
    }
    if (ok && potential->asked)
        add_run(potential, WITHOUT, s, &run, part->whole->memory);
    result_release(&run);
    scenario_free(s);
    return ok;
}

static bool replay(const record_part *part, what_if *questions, double *carbon_g, failure *why)
{
    if (!record_sites(part))
        return true;
    bool ok = replay_as_recorded(part, &questions[REALISED], &questions[POTENTIAL], carbon_g, why);
    for (size_t i = 0; ok && i < QUESTIONS; i++)
        ok = !questions[i].asked || replay_what_if(part, &questions[i], why);
    return ok;
}

/* Adds to *cut_count if the part is too large for one replay. */
static bool replay_in_pieces(const record_part *part, what_if *questions, double *carbon_g,
                             size_t *cut_count, failure *why)
{
    size_t count;
    record_cut *cuts = record_cuts(part, part->whole->piece_pods, &count);
    bool ok = count > 1 || replay(part, questions, carbon_g, why);
    for (size_t i = 0; ok && count > 1 && i < count; i++) {
        record_part piece = record_piece_open(part, cuts[i]);
        ok = replay(&piece, questions, carbon_g, why);
        record_piece_close(&piece);
    }
    *cut_count += count - 1;
    free(cuts);
    return ok;
}

/* That share of what unmet load can account for, of the question's whole saving. */
static sw_usage unearned(const what_if *question, double part, double whole)
{
    const run_totals *sides = question->whole.sides;
    sw_usage all = unmet_false_saving(&sides[WITH], &sides[WITHOUT]);
    double share = whole > 0 ? part / whole : 0;
    return (sw_usage){0, share * all.import_wh, share * all.carbon_g, share * all.money};
}

static void put_difference(cJSON *object, const what_if *question, const compared *row)
{
    const run_totals *without = &row->sides[WITHOUT], *with = &row->sides[WITH];
    sw_usage less = unearned(question, with->unmet_wh, question->whole.sides[WITH].unmet_wh);
    json_put_number(object, "without_carbon_g", without->carbon_g);
    json_put_number(object, "with_carbon_g", with->carbon_g);
    json_put_number(object, "saved_carbon_g", without->carbon_g - with->carbon_g - less.carbon_g);
    json_put_number(object, "saved_energy_wh", without->load_wh - with->load_wh);
    json_put_number(object, "saved_import_wh",
                    without->import_wh - with->import_wh - less.import_wh);
    json_put_number(object, "saved_money", without->money - with->money - less.money);
    json_put_number(object, "without_core_hours", without->core_hours);
    json_put_number(object, "with_core_hours", with->core_hours);
}

static void put_range(cJSON *object, const what_if *question)
{
    double least_g = INFINITY, most_g = -INFINITY;
    for (int i = 0; i < question->replays; i++) {
        double sides_g[] = {question->whole.sides[WITHOUT].carbon_g,
                            question->whole.sides[WITH].carbon_g};
        sides_g[question->replayed] = question->replay_carbon_g[i];
        least_g = fmin(least_g, sides_g[WITHOUT] - sides_g[WITH]);
        most_g = fmax(most_g, sides_g[WITHOUT] - sides_g[WITH]);
    }
    json_put_number(object, "least_saved_carbon_g", least_g - unearned(question, 1, 1).carbon_g);
    json_put_number(object, "most_saved_carbon_g", most_g - unearned(question, 1, 1).carbon_g);
}

static void put_answer(cJSON *object, const what_if *question, const record_counts *counts)
{
    json_put_text(object, "kind", question->kind);
    json_put_text(object, "policy", question->policy);
    json_put_text(object, "quality", "modelled");
    json_put_number(object, "replays", question->replays);
    json_put_number(object, "pods", (double)counts->pods);
    json_put_number(object, "free_pods", (double)question->free_count);
    json_put_number(object, "sleeps", (double)counts->sleeps);
    json_put_number(object, "jobs_at_once", (double)question->jobs.at_once);
    json_put_number(object, "lost_core_hours", question->jobs.lost_core_hours);
    put_difference(object, question, &question->whole);
    put_range(object, question);

    cJSON *sites = json_put_array(object, "sites");
    for (size_t i = 0; i < question->sites.indexes.count; i++) {
        cJSON *site = json_put_object(sites, NULL);
        json_put_text(site, "name", question->sites.rows[i].name);
        put_difference(site, question, &question->sites.rows[i]);
    }
    double pods_wh = 0;
    for (size_t i = 0; i < question->namespaces.indexes.count; i++)
        pods_wh += question->namespaces.rows[i].sides[WITH].load_wh;
    cJSON *namespaces = json_put_array(object, "namespaces");
    for (size_t i = 0; i < question->namespaces.indexes.count; i++) {
        const compared *one = &question->namespaces.rows[i];
        double without_g = one->sides[WITHOUT].carbon_g, with_g = one->sides[WITH].carbon_g;
        cJSON *row = json_put_object(namespaces, NULL);
        json_put_text(row, "name", one->name);
        json_put_number(row, "without_carbon_g", without_g);
        json_put_number(row, "with_carbon_g", with_g);
        json_put_number(row, "saved_carbon_g",
                        without_g - with_g -
                            unearned(question, one->sides[WITH].load_wh, pods_wh).carbon_g);
    }
}

bool savings_put(const record *r, const char *policy, cJSON *report, failure *why)
{
    if (!record_has_pods(r, why))
        return false;
    const record_counts counts = record_count(r);
    const replayed_jobs jobs = record_replayed_jobs(r);
    what_if questions[QUESTIONS] = {
        {"realised", "default", FREE_PLACED, counts.placed,
         counts.placed + counts.sleeps + jobs.at_once > 0, WITHOUT, STOCK_REPLAYS, jobs},
        {"potential", policy, FREE_WATCHED, counts.watched, counts.watched > 0, WITH, 1},
    };
    double replayed_carbon_g = 0;
    bool ok = true;
    size_t cuts = 0;
    for (const record_part *part = r->parts; ok && part < r->parts + r->part_count; part++)
        ok = replay_in_pieces(part, questions, &replayed_carbon_g, &cuts, why);
    if (cuts > 0)
        json_put_number(report, "replay_cuts", (double)cuts);
    if (jobs.as_they_ran > 0)
        json_put_number(report, "jobs_not_replayed", (double)jobs.as_they_ran);
    json_put_number(report, "replayed_carbon_g", replayed_carbon_g);
    json_put_number(report, "confined_pods", (double)record_count_confined(r));
    cJSON *list = json_put_array(report, "savings");
    for (what_if *question = questions; question < questions + COUNT_OF(questions); question++) {
        if (ok && question->asked)
            put_answer(json_put_object(list, NULL), question, &counts);
        list_release(&question->sites);
        list_release(&question->namespaces);
    }
    return ok && database_ok(r->ledger, why);
}
