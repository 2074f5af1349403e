/* Moves pods as libscore advises. A moving pod loads both nodes, and its end does not change. */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/engine.h"

/* What stays behind on the old node is a pod of its own. No trace has a name with a newline. */
static sw_pod as_remnant(sw_pod pod, uint32_t index, char uid[static 32])
{
    snprintf(uid, 32, "moving\n%u", index);
    pod.uid = uid;
    pod.talks_to = pod.service = NULL;
    return pod;
}

void moves_depart(engine *e, uint32_t index)
{
    char uid[32];
    sw_cluster_vacate(e->cluster, as_remnant((sw_pod){0}, index, uid).uid, engine_wall_s(e));
    e->pods[index].moving = false;
    nodes_note_room(e, e->pods[index].left_node);
}

static bool begin(engine *e, engine_move move)
{
    const scenario *s = e->scenario;
    engine_pod *moving = &e->pods[move.pod];
    sw_pod pod = pod_as_declared(&s->workload.pods[move.pod]);
    sw_cluster_drop_claim(e->cluster, pod.uid);
    moving->moving = moving->stay && !e->nodes[move.to].report.closed;
    if (!moving->moving) {
        nodes_note_room(e, move.to);
        return true;
    }

    run_stay old = e->books.result.stays[moving->stay->id];
    double departure_s = fmin(e->now_s + s->move_s, old.end_s);
    books_cut_stay(&e->books, moving->stay, departure_s);
    agenda_add(&e->departures, departure_s, move.pod);
    moving->left_node = moving->node;
    moving->node = move.to;
    moving->moved_s = e->now_s;
    moving->stay = books_add_stay(
        &e->books,
        (run_stay){.pod = move.pod, .node = move.to, .start_s = e->now_s, .end_s = old.end_s});

    char uid[32];
    sw_pod remnant = as_remnant(pod, move.pod, uid);
    double start_wall_s = s->start_s + old.start_s;
    return engine_check(
               e, sw_cluster_set_pod(e->cluster, &remnant, s->nodes[old.node].name, start_wall_s),
               pod.uid) &&
           engine_check(e,
                        sw_cluster_set_pod(e->cluster, &pod, s->nodes[move.to].name, start_wall_s),
                        pod.uid);
}

bool moves_begin_ready(engine *e)
{
    size_t kept = 0;
    for (size_t i = 0; i < e->planned_count; i++) {
        const sw_node *target = &e->nodes[e->planned[i].to].report;
        if (target->state != SW_AWAKE && !target->closed)
            e->planned[kept++] = e->planned[i];
        else if (!begin(e, e->planned[i]))
            return false;
    }
    e->planned_count = kept;
    return true;
}

static bool settle(engine *e, uint32_t node, double until_wall_s)
{
    sw_node *report = &e->nodes[node].report;
    report->settled_wall_s = fmax(report->settled_wall_s, until_wall_s);
    return nodes_report(e, node);
}

static bool announce(engine *e, const sw_move *move, const sw_pod *pod, uint32_t index)
{
    uint32_t to = e->node_of_id[move->to];
    e->planned =
        must_grow(e->planned, &e->planned_capacity, e->planned_count + 1, sizeof *e->planned);
    e->planned[e->planned_count++] = (engine_move){index, to};
    e->pods[index].moving = true;
    sw_claim claim = {.size = sizeof claim,
                      .key = pod->uid,
                      .node = e->scenario->nodes[to].name,
                      .cpu = pod->cpu,
                      .memory_gib = pod->memory_gib,
                      .gpu = pod->gpu,
                      .from_wall_s = engine_wall_s(e),
                      .until_wall_s = INFINITY};
    return engine_check(e, sw_cluster_claim(e->cluster, &claim), pod->uid) && nodes_wake(e, to) &&
           settle(e, to, move->settled_wall_s) &&
           settle(e, e->node_of_id[move->from], move->settled_wall_s);
}

typedef struct {
    sw_pod pod;
    uint32_t index;
} runner;

static size_t list_movable(const engine *e, runner *runners, sw_movable_pod *movable)
{
    size_t count = 0;
    for (size_t i = 0; i < e->books.keeper.booked.running.count; i++) {
        const kept_stay *stay = e->books.keeper.booked.running.items[i];
        uint32_t index = e->books.result.stays[stay->id].pod;
        const trace_pod *traced = &e->scenario->workload.pods[index];
        if (e->pods[index].stay != stay || e->pods[index].moving || traced->pinned_node ||
            traced->pinned_site)
            continue;
        runners[count] = (runner){pod_as_declared(traced), index};
        movable[count] =
            (sw_movable_pod){.pod = &runners[count].pod,
                             .moved_wall_s = e->scenario->start_s + e->pods[index].moved_s};
        count++;
    }
    return count;
}

bool moves_plan(engine *e)
{
    e->next_move_plan_s += SW_MOVE_INTERVAL_S;
    runner *runners = must_calloc(e->books.keeper.booked.running.count, sizeof *runners);
    sw_movable_pod *movable = must_calloc(e->books.keeper.booked.running.count, sizeof *movable);
    sw_move *moves = must_calloc(e->books.keeper.booked.running.count, sizeof *moves);
    sw_move_request request = {.size = sizeof request,
                               .policy = e->policy,
                               .wall_s = engine_wall_s(e),
                               .move_s = e->scenario->move_s,
                               .pods = movable,
                               .pod_count = list_movable(e, runners, movable)};
    size_t count;
    bool ok = engine_feed_sites(e) &&
              engine_check(
                  e, sw_cluster_plan_moves(e->cluster, &request, moves, request.pod_count, &count),
                  e->scenario->name);
    for (size_t i = 0; ok && i < count; i++)
        ok = announce(e, &moves[i], &runners[moves[i].pod].pod, runners[moves[i].pod].index);
    free(runners);
    free(movable);
    free(moves);
    return ok && moves_begin_ready(e);
}
