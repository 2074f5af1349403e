#include "report/delays.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash_table.h"
#include "base/units.h"
#include "engine/run.h"
#include "engine/unmet.h"
#include "ledger/record_pieces.h"
#include "text/number_text.h"

/* Beyond this share of the work, what a replay left undone is worth a note. */
#define NOTABLE 0.01

typedef enum { AT_ONCE, WITH_DELAY, WITH_PAUSES, REPLAY_COUNT } replay_kind;

typedef struct {
    UT_hash_handle hh;
    const char *name;
    double pods, core_hours, batch_carbon_g; /* Of the work that is tried, when started at once. */
    double carbon_g[REPLAY_COUNT];           /* Pieces overlap, so only differences count. */
} outcome;

typedef struct {
    const record *record;
    const char *policy;
    const delay_terms *terms;
    batch_counts counts;
    outcome whole, *namespaces;
    double money[REPLAY_COUNT], core_hours[REPLAY_COUNT];
    run_totals at_once; /* Of the piece at hand. */
} trial;

static outcome *namespace_named(trial *t, const char *name)
{
    outcome *found;
    HASH_FIND_STR(t->namespaces, name, found);
    if (!found) {
        found = arena_calloc(t->record->memory, 1, sizeof *found);
        found->name = arena_strdup(t->record->memory, name);
        HASH_ADD_KEYPTR(hh, t->namespaces, found->name, strlen(name), found);
    }
    return found;
}

static void add_tried(outcome *sum, const trace_pod *row, const run_stay *stay)
{
    sum->pods++;
    sum->core_hours += row->cpu * row->duration_s / HOUR_S;
    sum->batch_carbon_g += stay->usage.carbon_g;
}

static void add_run(trial *t, replay_kind kind, const scenario *s, const run_result *run)
{
    if (kind == AT_ONCE)
        t->at_once = run->totals;
    sw_usage unearned = unmet_false_saving(&run->totals, &t->at_once);
    t->whole.carbon_g[kind] += run->totals.carbon_g + unearned.carbon_g;
    t->money[kind] += run->totals.money + unearned.money;
    t->core_hours[kind] += run->totals.core_hours;
    for (const run_stay *stay = run->stays; stay < run->stays + run->stay_count; stay++) {
        const trace_pod *row = &s->workload.pods[stay->pod];
        outcome *sum = namespace_named(t, row->namespace_name);
        sum->carbon_g[kind] += stay->usage.carbon_g;
        if (kind == AT_ONCE && delay_is_tried(row)) {
            add_tried(sum, row, stay);
            add_tried(&t->whole, row, stay);
        }
    }
}

/* Adds one replay to each kind from `first` to `last`. */
static bool replay(trial *t, const scenario *s, replay_kind first, replay_kind last, failure *why)
{
    run_result run = {0};
    bool ok = run_policy(s, t->policy, &(run_options){0}, &run, why);
    for (replay_kind kind = first; ok && kind <= last; kind++)
        add_run(t, kind, s, &run);
    result_release(&run);
    return ok;
}

static bool try_part(trial *t, const record_part *part, double own_until_s, failure *why)
{
    if (!record_sites(part))
        return true;
    const batch_counts before = t->counts;
    scenario *s;
    bool ok = delay_scenario(part, own_until_s, t->terms, &t->counts, &s, why);
    bool may_pause = t->counts.pausable_pods > before.pausable_pods;
    if (ok && t->counts.pods[BATCH_TRIED] > before.pods[BATCH_TRIED]) {
        ok = replay(t, s, AT_ONCE, AT_ONCE, why);
        delay_allow_waits(s, t->terms);
        ok = ok && replay(t, s, WITH_DELAY, may_pause ? WITH_DELAY : WITH_PAUSES, why);
        delay_allow_pauses(s, t->terms);
        ok = ok && (!may_pause || replay(t, s, WITH_PAUSES, WITH_PAUSES, why));
    }
    scenario_free(s);
    return ok;
}

/* Each piece is two cuts long, so that the work of its first may wait into the second. */
static bool try_in_pieces(trial *t, const record_part *part, failure *why)
{
    size_t count;
    record_cut *cuts = record_cuts(part, t->record->piece_pods / 2, &count);
    bool ok = count > 2 || try_part(t, part, part->to_s, why);
    for (size_t i = 0; ok && count > 2 && i + 1 < count; i++) {
        record_part piece = record_piece_open(
            part, (record_cut){cuts[i].from_s, cuts[i + 1].to_s, cuts[i + 1].last_stay});
        ok = try_part(t, &piece, i + 2 == count ? piece.to_s : cuts[i].to_s, why);
        record_piece_close(&piece);
    }
    free(cuts);
    return ok;
}

static double saved(const double *by_replay, replay_kind kind)
{
    return by_replay[AT_ONCE] - by_replay[kind];
}

static void put_outcome(cJSON *row, const outcome *sum)
{
    json_put_number(row, "pods", sum->pods);
    json_put_number(row, "core_hours", sum->core_hours);
    json_put_number(row, "at_once_carbon_g", sum->batch_carbon_g);
    json_put_number(row, "delay_saved_carbon_g", saved(sum->carbon_g, WITH_DELAY));
    json_put_number(row, "pauses_saved_carbon_g", saved(sum->carbon_g, WITH_PAUSES));
}

static int by_saving(const outcome *a, const outcome *b)
{
    double a_g = saved(a->carbon_g, WITH_DELAY), b_g = saved(b->carbon_g, WITH_DELAY);
    return a_g != b_g ? (a_g > b_g ? -1 : 1) : strcmp(a->name, b->name);
}

/* The last row has what changed for idle nodes, other load, and namespaces with nothing to hold. */
static void put_namespaces(trial *t, cJSON *array)
{
    outcome rest = {.name = "(idle, other)"};
    memcpy(rest.carbon_g, t->whole.carbon_g, sizeof rest.carbon_g);
    HASH_SORT(t->namespaces, by_saving);
    for (const outcome *one = t->namespaces; one; one = one->hh.next) {
        if (one->pods == 0)
            continue;
        cJSON *row = json_put_object(array, NULL);
        json_put_text(row, "name", one->name);
        put_outcome(row, one);
        for (replay_kind kind = AT_ONCE; kind < REPLAY_COUNT; kind++)
            rest.carbon_g[kind] -= one->carbon_g[kind];
    }
    if (t->whole.pods == 0)
        return;
    cJSON *row = json_put_object(array, NULL);
    json_put_text(row, "name", rest.name);
    put_outcome(row, &rest);
}

static void put_left_out(const trial *t, cJSON *left_out, cJSON *notes)
{
    static const struct {
        const char *key, *text;
    } fates[BATCH_FATE_COUNT] = {
        [BATCH_PROMPT] = {"prompt", "a delay on their namespace would not hold them, or they are a "
                                    "workflow's steps"},
        [BATCH_HAD_DELAY] = {"had_delay", "they have a delay already"},
        [BATCH_STAGGERED] = {"staggered", "their job's pods did not start together"},
        [BATCH_NEAR_END] = {"near_end", "they might have waited past the end of the replay"},
        [BATCH_NODE_LEFT] =
            {"node_left",
             "their nodes came and went; if an autoscaler did that, give --autoscaled"},
    };
    for (batch_fate fate = BATCH_TRIED + 1; fate < BATCH_FATE_COUNT; fate++) {
        double pods = (double)t->counts.pods[fate];
        json_put_number(left_out, fates[fate].key, pods);
        if (pods > 0)
            json_put_text(notes, NULL,
                          arena_format(t->record->memory,
                                       "Batch pods that are not tried, as %s: %s.",
                                       fates[fate].text, number_grouped(pods, 0).text));
    }
    if (t->counts.inferred_autoscaler)
        json_put_text(
            notes, NULL,
            "A site in a cloud is taken to be autoscaled, as its number of nodes rose and "
            "fell on most days. If it is not, state autoscaled: false.");
}

static void put_trial(trial *t, cJSON *object)
{
    json_put_text(object, "policy", t->policy);
    json_put_text(object, "quality", "modelled");
    json_put_number(object, "max_delay_s", t->terms->max_delay_s);
    json_put_number(object, "resume_s", t->terms->resume_s);
    put_outcome(object, &t->whole);
    json_put_number(object, "pausable_pods", (double)t->counts.pausable_pods);
    json_put_number(object, "delay_saved_money", saved(t->money, WITH_DELAY));
    json_put_number(object, "pauses_saved_money", saved(t->money, WITH_PAUSES));
    put_namespaces(t, json_put_array(object, "namespaces"));
    cJSON *left_out = json_put_object(object, "left_out"), *notes = json_put_array(object, "notes");
    put_left_out(t, left_out, notes);
    double undone = fmax(saved(t->core_hours, WITH_DELAY), saved(t->core_hours, WITH_PAUSES));
    if (undone > NOTABLE * t->whole.core_hours)
        json_put_text(notes, NULL,
                      arena_format(t->record->memory,
                                   "With the delay, %s core-hours queued past the end of the "
                                   "replay. That makes the saving look larger than it is.",
                                   number_grouped(undone, 1).text));
}

bool delays_put(const record *r, const char *policy, const delay_terms *terms, cJSON *report,
                failure *why)
{
    trial t = {r, policy, terms};
    bool ok = true;
    for (const record_part *part = r->parts; ok && part < r->parts + r->part_count; part++)
        ok = try_in_pieces(&t, part, why);
    if (ok)
        put_trial(&t, json_put_object(report, "delays"));
    HASH_CLEAR(hh, t.namespaces);
    return ok && database_ok(r->ledger, why);
}
