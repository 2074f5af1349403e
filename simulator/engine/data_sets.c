/* Moves data sets as libscore advises. Readers use the old site until the step after the copy. */
#include <stdlib.h>

#include "base/memory.h"
#include "engine/engine.h"

static bool report_all(engine *e)
{
    sw_data_set *sets = transfers_data_sets(e->books.keeper.transfers);
    sw_status status = sw_cluster_set_data_sets(e->cluster, sets, e->scenario->data_set_count);
    free(sets);
    return engine_check(e, status, "dataSets");
}

bool data_sets_add(engine *e)
{
    const scenario *s = e->scenario;
    if (!e->books.keeper.transfers)
        return true;
    e->copies = must_calloc(s->data_set_count, sizeof *e->copies);
    e->books.result.best_data_sites = must_calloc(s->data_set_count, sizeof(uint32_t));
    for (size_t i = 0; i < s->data_set_count; i++)
        e->books.result.best_data_sites[i] = s->data_sets[i].site;
    return report_all(e);
}

static bool finish_copies(engine *e)
{
    bool any = false;
    for (size_t i = 0; i < e->scenario->data_set_count; i++) {
        engine_copy *copy = &e->copies[i];
        if (!copy->under_way || copy->left_gb > 0)
            continue;
        run_data_move *move = &e->books.result.data_moves[copy->move];
        move->end_s = e->now_s;
        e->books.keeper.transfers->data[i].site = move->to;
        copy->under_way = false;
        any = true;
    }
    return !any || report_all(e);
}

static void begin_copy(engine *e, uint32_t set, uint32_t to)
{
    run_result *result = &e->books.result;
    result->data_moves = must_grow(result->data_moves, &e->data_move_capacity,
                                   result->data_move_count + 1, sizeof *result->data_moves);
    result->data_moves[result->data_move_count] =
        (run_data_move){set, e->books.keeper.transfers->data[set].site, to, e->now_s, NAN};
    e->copies[set] =
        (engine_copy){true, result->data_move_count++, e->scenario->data_sets[set].size_gb};
}

static bool review(engine *e, uint32_t set)
{
    const char *name = e->scenario->data_sets[set].name;
    sw_data_advice advice;
    if (!engine_check(
            e, sw_cluster_review_data_set(e->cluster, e->policy, name, engine_wall_s(e), &advice),
            name))
        return false;
    uint32_t best = engine_site_named(e, advice.site);
    e->books.result.best_data_sites[set] = best;
    if (advice.move)
        begin_copy(e, set, best);
    return true;
}

static void copy_for_a_step(engine *e, size_t set)
{
    engine_copy *copy = &e->copies[set];
    const run_data_move *move = &e->books.result.data_moves[copy->move];
    double step_s = books_step_end_s(&e->books) - e->now_s;
    double gb = fmin(copy->left_gb, e->scenario->data_sets[set].copy_mb_per_s * step_s / 1e3);
    copy->left_gb -= gb;
    e->books.keeper.transfers->copied_gb[move->from] += gb;
    e->books.keeper.transfers->copied_gb[move->to] += gb;
    e->books.result.copied_gb += gb;
}

bool data_sets_begin_step(engine *e)
{
    e->now_s = (double)books_step(&e->books) * e->scenario->step_s;
    bool due = e->now_s >= e->next_data_review_s && e->scenario->data_set_count > 0;
    if (!finish_copies(e) || (due && !engine_feed_sites(e)))
        return false;
    if (due)
        e->next_data_review_s = e->now_s + SW_DATA_REVIEW_INTERVAL_S;
    for (uint32_t i = 0; i < e->scenario->data_set_count; i++) {
        if (due && !e->copies[i].under_way && !review(e, i))
            return false;
        if (e->copies[i].under_way)
            copy_for_a_step(e, i);
    }
    return true;
}
