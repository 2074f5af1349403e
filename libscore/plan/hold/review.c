/* One look at one hold: wait on, or let go. */
#include "plan/hold/hold.h"
#include "plan/place/option.h"

/* Planned on when a pod has only a max delay, and nothing says how long it runs. */
#define ASSUMED_RUN_S SWI_HOUR_S
/* From release to running: an image to pull, and the timer's and the scheduler's own delay. */
#define STARTING_S 60
#define BINDING_WALL_S 1
/* With less time to spare, a pod could not sit out a batch that fills the cluster. */
#define URGENT_SLACK_S (6 * SWI_HOUR_S)

static double simulated_s(const sw_cluster *cluster, double wall_s)
{
    return sw_clock_simulated_s(&cluster->clock, wall_s);
}

/* False if the pod must finish by a time, and its run time is unknown. */
static bool find_window(const swi_question *question, swi_hold *hold)
{
    const sw_cluster *cluster = question->cluster;
    const sw_hold_terms *terms = &hold->terms;
    const sw_run_prediction *run = &question->prediction;
    sw_hold *view = &hold->view;

    double finish_by_s = swi_min(terms->deadline_s, simulated_s(cluster, terms->finish_by_wall_s));
    double binding_s = simulated_s(cluster, question->wall_s + BINDING_WALL_S) - question->now_s;
    view->since_s = simulated_s(cluster, terms->since_wall_s);
    double delay_from_s = view->since_s;
    if (terms->workflow_since_wall_s > 0) {
        delay_from_s = swi_min(delay_from_s, simulated_s(cluster, terms->workflow_since_wall_s));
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

static void count_arrival(sw_cluster *cluster, swi_hold *hold)
{
    const sw_hold *view = &hold->view;
    if (hold->arrival.run_s > 0)
        return;
    hold->arrival =
        (swi_arrival){view->since_s, hold->pod.cpu, hold->pod.memory_gib, view->expected_run_s,
                      .urgent = view->latest_start_s - view->since_s < URGENT_SLACK_S};
    swi_demand_add(&cluster->demand, &hold->arrival);
}

void swi_release(swi_hold *hold, sw_hold_reason reason, double now_s)
{
    hold->view.held = false;
    hold->view.reason = reason;
    hold->view.start_s = now_s;
    hold->review_wall_s = INFINITY;
}

/* All holds come due together at each new slot, when the forecasts have moved on. */
static void wait_on(const swi_question *question, swi_hold *hold)
{
    const sw_hold *view = &hold->view;
    double next_slot_s = (double)(swi_slot_of(question->now_s) + 1) * SW_SLOT_S;
    double due_s = swi_min(swi_min(view->start_s, view->latest_start_s), next_slot_s);
    /* A microsecond more, so that rounding cannot bring the review before it is due. */
    double late_s = question->cluster->clock.speed > 0 ? 1e-6 : 0;
    hold->review_wall_s = swi_max(sw_clock_wall_s(&question->cluster->clock, due_s) + late_s,
                                  nextafter(question->wall_s, INFINITY));
    hold->view.held = true;
}

static void describe(swi_question *question, const swi_hold *hold, sw_node_id id, double start_s,
                     sw_option *option)
{
    const swi_node *node = swi_node_at(question->cluster, id);
    *option = (sw_option){0};
    if (!node)
        return;
    swi_profile_run(start_s, hold->view.expected_run_s, NULL, &question->run);
    swi_describe_option(question, node, option);
}

static void reserve(swi_question *question, swi_hold *hold, const swi_start_choice *choice)
{
    sw_cluster *cluster = question->cluster;
    describe(question, hold, choice->node, choice->start_s, &hold->view.planned);
    hold->view.start_s = choice->start_s;
    hold->booking = (swi_booking){.requests = question->requests,
                                  .start_wall_s = sw_clock_wall_s(&cluster->clock, choice->start_s),
                                  .run_s = hold->view.expected_run_s,
                                  .held_by = hold->policy->kind,
                                  .watts = hold->view.planned.added_w};
    swi_book(cluster, &hold->booking, swi_node_at(cluster, choice->node));
}

/* Takes back every reservation, so that the reviews hand the room out again, most urgent first. */
static void replan_all(sw_cluster *cluster, double wall_s)
{
    cluster->replanned_s = simulated_s(cluster, wall_s);
    SWI_EACH(swi_hold, hold, cluster->holds)
        if (hold->view.held) {
            swi_unbook(cluster, &hold->booking);
            hold->review_wall_s = wall_s;
        }
}

static void follow(swi_question *question, swi_hold *hold, const swi_start_choice *choice)
{
    sw_cluster *cluster = question->cluster;
    double now_s = question->now_s;
    bool overdue = now_s >= hold->view.latest_start_s;
    if (choice->node != SW_NO_NODE) {
        reserve(question, hold, choice);
        hold->view.reason = choice->for_room ? SW_HELD_FOR_ROOM : SW_HELD_FOR_BETTER_START;
        bool last_chance = swi_cell_start_s(now_s) + SWI_CELL_S > hold->view.latest_start_s;
        if (choice->start_s > now_s)
            wait_on(question, hold);
        else
            swi_release(hold, last_chance ? SW_RELEASED_AT_LATEST_START : SW_RELEASED_AT_BEST_START,
                        now_s);
        return;
    }

    hold->view.planned = (sw_option){0};
    hold->view.reason = SW_HELD_FOR_ROOM;
    if (hold->view.latest_start_s - now_s > SW_HORIZON_SLOTS * SW_SLOT_S) {
        /* There may be room beyond the horizon. */
        hold->view.start_s = hold->view.latest_start_s;
        wait_on(question, hold);
        return;
    }
    if (overdue || !cluster->shifted ||
        swi_cell_start_s(cluster->replanned_s) == swi_cell_start_s(now_s)) {
        swi_release(hold, overdue ? SW_RELEASED_AT_LATEST_START : SW_RELEASED_NO_ROOM, now_s);
        return;
    }
    hold->view.held = true;
    hold->view.start_s = now_s;
    replan_all(cluster, question->wall_s);
}

/* Without data there is no better plan than the last one. */
static void keep_last_plan(const swi_question *question, swi_hold *hold)
{
    const sw_hold *view = &hold->view;
    swi_node *node = swi_names_find(question->cluster->nodes, view->planned.node);
    if (node)
        swi_book(question->cluster, &hold->booking, node);
    if (view->held && question->now_s < swi_min(view->start_s, view->latest_start_s))
        wait_on(question, hold);
    else
        swi_release(hold, SW_RELEASED_NO_DATA, question->now_s);
}

static bool awaits_data(const swi_question *question, const swi_hold *hold)
{
    double until_s = simulated_s(question->cluster, hold->terms.await_data_until_wall_s);
    return !hold->planned_before && hold->terms.await_data_until_wall_s > 0 &&
           question->now_s < swi_min(until_s, hold->view.latest_start_s);
}

static void await_data(const swi_question *question, swi_hold *hold)
{
    hold->view.reason = SW_HELD_FOR_DATA;
    hold->view.start_s = simulated_s(question->cluster, hold->terms.await_data_until_wall_s);
    wait_on(question, hold);
}

void swi_review(sw_cluster *cluster, swi_hold *hold, double wall_s)
{
    swi_question question = swi_ask(cluster, hold->policy, &hold->pod, wall_s);
    if (swi_slot_of(question.now_s) != swi_slot_of(cluster->replanned_s) && hold->view.held)
        replan_all(cluster, wall_s);
    swi_unbook(cluster, &hold->booking);

    bool bounded = find_window(&question, hold);
    count_arrival(cluster, hold);
    swi_start_choice choice;
    if (!hold->policy->kind->start_costs) {
        swi_release(hold, SW_RELEASED_BY_POLICY, question.now_s);
    } else if (awaits_data(&question, hold)) {
        await_data(&question, hold);
    } else if (!bounded) {
        swi_release(hold, SW_RELEASED_NO_RUN_TIME, question.now_s);
    } else if (!swi_choose_start(&question, hold, &choice)) {
        keep_last_plan(&question, hold);
    } else {
        if (!hold->planned_before)
            describe(&question, hold, choice.at_once, question.now_s, &hold->view.at_once);
        hold->planned_before = true;
        follow(&question, hold, &choice);
    }
}
