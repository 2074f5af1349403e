/* One look at one hold: wait on, or let go. */
#include "plan/hold/hold.h"
#include "plan/place/option.h"
#include "state/workload.h"

/* Planned on when a pod has only a max delay, and nothing says how long it runs. */
#define ASSUMED_RUN_S SWI_HOUR_S
/* From release to running: an image to pull, and the timer's and the scheduler's own delay. */
#define STARTING_S 60
#define BINDING_WALL_S 1
/* With less time to spare, a pod could not sit out a batch that fills the cluster. */
#define URGENT_SLACK_S (6 * SWI_HOUR_S)

/* False if the pod must finish by a time, and its run time is unknown. */
static bool find_window(const swi_question *question, swi_hold *hold)
{
    sw_cluster *cluster = question->cluster;
    const sw_hold_terms *terms = &hold->terms;
    const sw_run_prediction *run = &question->prediction;
    sw_hold *view = &hold->view;

    double finish_by_s =
        swi_min(terms->deadline_s, swi_simulated_s(cluster, terms->finish_by_wall_s));
    double binding_s =
        swi_simulated_s(cluster, question->wall_s + BINDING_WALL_S) - question->now_s;
    view->since_s = swi_simulated_s(cluster, terms->since_wall_s);
    double delay_from_s = view->since_s;
    if (terms->workflow_since_wall_s > 0) {
        delay_from_s =
            swi_min(delay_from_s, swi_simulated_s(cluster, terms->workflow_since_wall_s));
        finish_by_s = swi_min(finish_by_s, (delay_from_s + finish_by_s) / 2);
    }
    view->expected_run_s = run->expected_s > 0 ? run->expected_s : ASSUMED_RUN_S;
    /* Another pod may take the node that was woken for this one. */
    double starting_s = STARTING_S + swi_longest_wake_s(cluster);
    view->latest_start_s =
        swi_min(delay_from_s + terms->max_delay_s, finish_by_s - run->bound_s - starting_s) -
        binding_s;
    return run->expected_s > 0 || finish_by_s == INFINITY;
}

/* It is counted once it has a plan, so a pod that fits nowhere weighs on nobody. */
static void note_arrival(const swi_question *question, swi_hold *hold)
{
    const sw_hold *view = &hold->view;
    swi_arrival *old = &hold->arrival;
    swi_arrival now = {.tenant = old->tenant,
                       .time_s = old->run_s > 0 ? old->time_s : view->since_s,
                       .size = swi_size_of(&question->requests),
                       .run_s = view->expected_run_s,
                       .believed_s = swi_believed_s(old->tenant, view->expected_run_s),
                       .urgent = view->latest_start_s - view->since_s < URGENT_SLACK_S};
    if (now.run_s == old->run_s && now.believed_s == old->believed_s && now.urgent == old->urgent &&
        swi_size_equal(&now.size, &old->size))
        return;
    swi_arrival_count(question->cluster, old, NULL);
    *old = now;
}

/* A node that has joined may be the first of its size. False if out of memory. */
static bool follow_fleet(sw_cluster *cluster, swi_hold *hold)
{
    if (hold->fleet_version == cluster->fleet_version)
        return swi_pool_use(cluster, hold->pool);
    swi_pool *pool = swi_pool_for(cluster, hold->pool->candidates, hold->pool->candidate_count,
                                  &hold->arrival.size);
    if (pool)
        swi_hold_take_pool(hold, pool);
    return pool != NULL;
}

static void describe(swi_question *question, const swi_hold *hold, const swi_node *node,
                     double start_s, sw_option *option)
{
    *option = (sw_option){0};
    if (!node)
        return;
    swi_profile_run(start_s, hold->view.expected_run_s, NULL, &question->run);
    swi_describe_option(question, node, swi_likely_added_w(question, node), option);
}

/* Without memory for it, the pod only lacks its reservation. */
static void reserve(const swi_question *question, swi_hold *hold, swi_node *node)
{
    swi_overlay overlay = {question->cluster};
    swi_workload workload = {.sets =
                                 &(swi_pod_set){question->requests, 1, hold->view.planned.added_w},
                             .set_count = 1,
                             .site = node->site,
                             .row = &(swi_stretch){hold->view.start_s, hold->arrival.believed_s, 1},
                             .stretch_count = 1,
                             .kind = SWI_PLANNED,
                             .limited = hold->policy->kind->concurrency != NULL};
    if (swi_workload_book(&overlay, &workload, swi_choose_that_node, node))
        hold->reservation = swi_overlay_commit(&overlay);
    swi_overlay_drop(&overlay);
    if (!hold->arrival.node)
        swi_arrival_count(question->cluster, &hold->arrival, node);
}

static void take_start(swi_question *question, swi_hold *hold, const swi_start_choice *choice)
{
    sw_hold *view = &hold->view;
    double now_s = question->now_s;
    /* A plan that stands keeps its figures, so that nobody has to be told of it again. */
    if (choice->start_s != view->start_s || choice->start_s == now_s ||
        strcmp(choice->node->key.name, view->planned.node) != 0 ||
        swi_likely_added_w(question, choice->node) != view->planned.added_w)
        describe(question, hold, choice->node, choice->start_s, &view->planned);
    view->start_s = choice->start_s;
    view->reason = choice->for_room ? SW_HELD_FOR_ROOM : SW_HELD_FOR_BETTER_START;
    reserve(question, hold, choice->node);
    bool last_chance = swi_cell_start_s(now_s) + SWI_CELL_S > view->latest_start_s;
    if (choice->start_s > now_s)
        swi_hold_wait(question->cluster, hold);
    else
        swi_hold_release(question->cluster, hold,
                         last_chance ? SW_RELEASED_AT_LATEST_START : SW_RELEASED_AT_BEST_START,
                         now_s);
}

static void go_without_room(const swi_question *question, swi_hold *hold)
{
    sw_cluster *cluster = question->cluster;
    sw_hold *view = &hold->view;
    double now_s = question->now_s;
    view->planned = (sw_option){0};
    view->reason = SW_HELD_FOR_ROOM;
    view->start_s = view->latest_start_s;
    if (now_s >= view->latest_start_s) {
        swi_hold_release(cluster, hold, SW_RELEASED_AT_LATEST_START, now_s);
    } else if (view->latest_start_s - now_s > SW_HORIZON_SLOTS * SW_SLOT_S) {
        swi_hold_wait(cluster, hold); /* There may be room beyond the horizon. */
    } else if (hold->pool->bank_count > 0 && cluster->calendar.bookings[SWI_PLANNED] &&
               swi_cell_start_s(cluster->holds.round_s) != swi_cell_start_s(now_s)) {
        swi_hold_wait(cluster, hold); /* Less urgent pods may have the room that it needs. */
        swi_holds_begin_round(cluster);
    } else {
        swi_hold_release(cluster, hold, SW_RELEASED_NO_ROOM, now_s);
    }
}

/* Without data there is no better plan than the last one. */
static void keep_last_plan(const swi_question *question, swi_hold *hold)
{
    const sw_hold *view = &hold->view;
    swi_node *node = swi_names_find(question->cluster->nodes, view->planned.node);
    if (node)
        reserve(question, hold, node);
    if (view->held && question->now_s < swi_min(view->start_s, view->latest_start_s))
        swi_hold_wait(question->cluster, hold);
    else
        swi_hold_release(question->cluster, hold, SW_RELEASED_NO_DATA, question->now_s);
}

static bool awaits_data(const swi_question *question, const swi_hold *hold)
{
    double until_s = swi_simulated_s(question->cluster, hold->terms.await_data_until_wall_s);
    return !hold->planned_before && hold->terms.await_data_until_wall_s > 0 &&
           question->now_s < swi_min(until_s, hold->view.latest_start_s);
}

static void await_data(const swi_question *question, swi_hold *hold)
{
    hold->view.reason = SW_HELD_FOR_DATA;
    hold->view.start_s = swi_simulated_s(question->cluster, hold->terms.await_data_until_wall_s);
    swi_hold_wait(question->cluster, hold);
}

void swi_review(sw_cluster *cluster, swi_hold *hold, double wall_s)
{
    swi_question question = swi_ask(cluster, hold->policy, &hold->pod, wall_s);
    swi_ideas_withdraw(cluster, &hold->reservation);
    bool bounded = find_window(&question, hold);
    note_arrival(&question, hold);
    swi_start_choice choice;
    if (!hold->policy->kind->start_costs) {
        swi_hold_release(cluster, hold, SW_RELEASED_BY_POLICY, question.now_s);
    } else if (awaits_data(&question, hold)) {
        await_data(&question, hold);
    } else if (!bounded) {
        swi_hold_release(cluster, hold, SW_RELEASED_NO_RUN_TIME, question.now_s);
    } else if (!swi_is_time(question.now_s) || !follow_fleet(cluster, hold) ||
               !swi_choose_start(&question, hold, &choice)) {
        keep_last_plan(&question, hold);
    } else {
        if (!hold->planned_before)
            describe(&question, hold, choice.at_once, question.now_s, &hold->view.at_once);
        hold->planned_before = true;
        if (choice.node)
            take_start(&question, hold, &choice);
        else
            go_without_room(&question, hold);
    }
}
