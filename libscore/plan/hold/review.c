/* One look at one hold: wait on, or let go. */
#include "plan/hold/hold.h"
#include "plan/place/option.h"
#include "state/gangs.h"

/* From release to running: an image to pull, and the timer's and the scheduler's own delay. */
#define STARTING_S 60
#define BINDING_WALL_S 1
/* A job's pods must first be made. */
#define JOB_BINDING_WALL_S 2
/* For an autoscaler to notice a pod, and for the node that it orders to be ready. */
#define NEW_NODE_S 300
/* With less time to spare, a pod could not sit out a batch that fills the cluster. */
#define URGENT_SLACK_S (6 * SWI_HOUR_S)

typedef struct {
    swi_question question;
    swi_hold *hold;
    bool has_venues;
    swi_venues venues;
} review;

/* False if the pod must finish by a time, and its run time is unknown. */
static bool find_window(const review *r)
{
    const swi_question *question = &r->question;
    sw_cluster *cluster = question->cluster;
    swi_job *job = r->hold->job;
    const sw_hold_terms *terms = &r->hold->terms;
    const sw_run_prediction *run = &question->prediction;
    sw_hold *view = &r->hold->view;

    double finish_by_s =
        swi_min(terms->deadline_s, swi_simulated_s(cluster, terms->finish_by_wall_s));
    double binding_s =
        swi_simulated_s(cluster, question->wall_s + (job ? JOB_BINDING_WALL_S : BINDING_WALL_S)) -
        question->now_s;
    view->since_s = swi_simulated_s(cluster, terms->since_wall_s);
    double delay_from_s = view->since_s;
    if (terms->workflow_since_wall_s > 0) {
        delay_from_s =
            swi_min(delay_from_s, swi_simulated_s(cluster, terms->workflow_since_wall_s));
        /* The second half of the workflow's time is left to its later steps. */
        finish_by_s = swi_min(finish_by_s, (delay_from_s + finish_by_s) / 2);
    }
    double done_s = job ? sw_job_done_s(&job->progress, &job->freedom, question->now_s) : 0;
    view->expected_run_s = swi_work_left_s(run->expected_s, done_s);
    if (job)
        job->work_s = view->expected_run_s;
    /* Another pod may take the node that was woken for this one. */
    double node_s = swi_max(swi_longest_wake_s(cluster), r->venues.grows ? NEW_NODE_S : 0);
    double by_delay_s = delay_from_s + terms->max_delay_s + done_s - (job ? STARTING_S : 0);
    double by_finish_s = finish_by_s - (run->bound_s - done_s) - STARTING_S;
    view->latest_start_s = swi_min(by_delay_s, by_finish_s) - node_s - binding_s -
                           (job ? swi_job_owed_s(job, question->now_s) : 0);
    return (run->expected_s > 0 && done_s <= run->bound_s) || finish_by_s == INFINITY;
}

/* It is counted once it has a plan, so a pod that fits nowhere weighs on nobody. */
static void note_arrival(const swi_question *question, swi_hold *hold)
{
    const sw_hold *view = &hold->view;
    swi_arrival *old = &hold->arrival;
    double run_s = swi_work_left_s(question->prediction.expected_s, 0);
    bool has_begun = hold->job && hold->job->progress.stretches > 0 && old->run_s > 0;
    swi_arrival now = {.tenant = old->tenant,
                       .time_s = old->run_s > 0 ? old->time_s : view->since_s,
                       .size = hold->size,
                       .run_s = run_s,
                       .believed_s = swi_believed_s(old->tenant, run_s),
                       .urgent = has_begun ? old->urgent
                                           : view->latest_start_s - view->since_s < URGENT_SLACK_S};
    hold->room_s = swi_believed_s(old->tenant, view->expected_run_s);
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
    swi_pool *pool =
        swi_pool_for(cluster, hold->pool->candidates, hold->pool->candidate_count, &hold->least);
    if (pool)
        swi_hold_take_pool(hold, pool);
    return pool != NULL;
}

static void describe(review *r, const swi_node *node, double start_s, sw_option *option)
{
    *option = (sw_option){0};
    if (!node)
        return;
    swi_profile_run(start_s, r->hold->view.expected_run_s, NULL, &r->question.run);
    swi_describe_option(&r->question, node,
                        swi_hold_added_w(&r->question, r->hold, node, swi_likely_added_w), option);
}

/* Without memory for it, the pod only lacks its reservation. */
static void reserve_node(const swi_question *question, swi_hold *hold, swi_node *node)
{
    swi_overlay overlay = {question->cluster};
    swi_workload workload = {.sets =
                                 &(swi_pod_set){question->requests, 1, hold->view.planned.added_w},
                             .set_count = 1,
                             .site = node->site,
                             .row = &(swi_stretch){hold->view.start_s, hold->room_s, 1},
                             .stretch_count = 1,
                             .kind = SWI_PLANNED,
                             .limited = hold->policy->kind->concurrency != NULL};
    if (swi_workload_book(&overlay, &workload, swi_choose_that_node, node))
        hold->reservation = swi_overlay_commit(&overlay);
    swi_overlay_drop(&overlay);
    if (!hold->arrival.node)
        swi_arrival_count(question->cluster, &hold->arrival, node);
}

static void reserve_watts(const swi_question *question, swi_hold *hold, const swi_bank *bank)
{
    swi_overlay overlay = {question->cluster};
    swi_book_watts(&overlay, question, hold, bank,
                   (swi_stretch){hold->view.start_s, hold->room_s, 1});
    hold->reservation = swi_overlay_commit(&overlay);
}

static sw_hold_reason reason_to_wait(const review *r, const swi_start_choice *choice)
{
    const swi_node *like = choice->bank->nodes[0];
    if (like->site->outlook.limits.count > 0 && choice->start_s > r->question.now_s &&
        swi_limit_bars_start(&r->question, r->hold, like))
        return SW_HELD_FOR_LIMIT;
    return choice->for_room ? SW_HELD_FOR_ROOM : SW_HELD_FOR_BETTER_START;
}

static void take_start(review *r, const swi_start_choice *choice)
{
    swi_question *question = &r->question;
    swi_hold *hold = r->hold;
    sw_hold *view = &hold->view;
    double now_s = question->now_s;
    const swi_node *like = choice->node ? choice->node : choice->bank->nodes[0];
    /* A plan that stands keeps its figures, so that nobody has to be told of it again. */
    if (choice->start_s != view->start_s || choice->start_s == now_s ||
        strcmp(choice->node ? like->key.name : "", view->planned.node) != 0 ||
        strcmp(like->site->key.name, view->planned.site) != 0 ||
        swi_hold_added_w(question, hold, like, swi_likely_added_w) != view->planned.added_w)
        describe(r, like, choice->start_s, &view->planned);
    view->start_s = choice->start_s;
    view->reason = reason_to_wait(r, choice);
    if (!choice->node)
        *view->planned.node = '\0';
    if (!hold->job && choice->node)
        reserve_node(question, hold, choice->node);
    else if (!hold->job)
        reserve_watts(question, hold, choice->bank);
    bool last_chance = swi_cell_start_s(now_s) + SWI_CELL_S > view->latest_start_s;
    if (choice->start_s > now_s)
        swi_hold_wait(question->cluster, hold);
    else if (choice->unpriced)
        swi_hold_release(question->cluster, hold, SW_RELEASED_NO_DATA, now_s);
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
    } else if (view->latest_start_s - now_s > SW_HORIZON_SLOTS * SW_SLOT_S && !hold->job) {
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
    if (node && !hold->job)
        reserve_node(question, hold, node);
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

static void note_first_plan(review *r, const swi_node *at_once)
{
    if (!r->hold->planned_before)
        describe(r, at_once, r->question.now_s, &r->hold->view.at_once);
    r->hold->planned_before = true;
}

static bool has_prices(const review *r, const swi_site *site)
{
    return swi_site_known(swi_entry_of(r->question.cluster, site), r->question.policy,
                          r->question.wall_s);
}

static bool is_limited_everywhere(const review *r)
{
    for (size_t i = 0; i < r->venues.count; i++) {
        const swi_node *like = r->venues.banks[i].nodes[0];
        if (!(has_prices(r, like->site) || swi_has_limit_events(&r->question, like->site)) ||
            !swi_limit_bars_start(&r->question, r->hold, like))
            return false;
    }
    return r->venues.count > 0;
}

/* Until its start has come, others may yet give way. False if it is to wait with no start in sight.
 */
static bool put_limit_first(review *r, swi_start_choice *choice)
{
    swi_hold *hold = r->hold;
    double latest_s = hold->view.latest_start_s;
    if (hold->job)
        hold->job->clashes_with_limit = choice->over_limit;
    /* A node that sleeps has no room for a start at once, whatever the limit. */
    const swi_bank *bank = choice->bank ? choice->bank : r->venues.count ? r->venues.banks : NULL;
    hold->may_end_late = bank && swi_limit_comes_first(hold, bank->nodes[0]->site) &&
                         !swi_is_overdue(&r->question, hold) &&
                         (choice->bank ? choice->over_limit : is_limited_everywhere(r)) &&
                         (hold->may_end_late || choice->start_s <= r->question.now_s);
    if (!hold->may_end_late)
        return true;
    bool may_get_start = swi_may_get_start(&r->question, hold, bank->nodes[0]->site);
    if (swi_choose_late_start(&r->question, hold, &r->venues, choice)) {
        hold->view.latest_start_s = swi_max(latest_s, choice->start_s);
        return true;
    }
    if (may_get_start)
        return false;
    hold->may_end_late = false;
    hold->view.latest_start_s = latest_s;
    return true;
}

static void wait_for_limit(review *r)
{
    sw_hold *view = &r->hold->view;
    view->planned = (sw_option){0};
    view->reason = SW_HELD_FOR_LIMIT;
    view->start_s = view->latest_start_s;
    swi_hold_wait(r->question.cluster, r->hold);
}

/* Plans to wait and then run through. Returns where, or NULL. */
static const swi_bank *plan_start(review *r)
{
    swi_start_choice choice;
    if (!r->has_venues || !swi_choose_start(&r->question, r->hold, &r->venues, &choice)) {
        keep_last_plan(&r->question, r->hold);
        return NULL;
    }
    if (!choice.unpriced)
        note_first_plan(r, choice.at_once);
    if (!put_limit_first(r, &choice)) {
        wait_for_limit(r);
        return NULL;
    }
    if (!choice.bank || choice.for_room)
        swi_shrink_jobs_in(r->question.cluster, r->hold->pool);
    if (choice.bank)
        take_start(r, &choice);
    else
        go_without_room(&r->question, r->hold);
    return choice.bank;
}

/* The bank that a job is priced on while it pauses and scales, or NULL without data. A known
 * limit is data enough, though its site has no prices. */
static const swi_bank *bank_for_course(review *r)
{
    swi_start_choice choice = {0};
    const swi_bank *first = r->has_venues && r->venues.count ? r->venues.banks : NULL;
    if (first && r->venues.count > 1 &&
        swi_choose_start(&r->question, r->hold, &r->venues, &choice) && choice.bank)
        first = choice.bank;
    if (!first)
        return NULL;
    if (!has_prices(r, first->nodes[0]->site))
        return swi_has_limit_events(&r->question, first->nodes[0]->site) ? first : NULL;
    note_first_plan(r, choice.at_once ? choice.at_once : first->nodes[0]);
    return first;
}

/* For a job that may pause or scale. Returns where it is planned, or NULL. */
static const swi_bank *plan_course(review *r, bool is_waiting_for_data)
{
    swi_question *question = &r->question;
    swi_hold *hold = r->hold;
    swi_job *job = hold->job;
    const swi_bank *bank = is_waiting_for_data ? NULL : bank_for_course(r);
    bool is_due = question->now_s + SWI_CELL_S > hold->view.latest_start_s;
    bool priced = bank && has_prices(r, bank->nodes[0]->site);
    sw_hold_reason reason = !priced  ? SW_RELEASED_NO_DATA
                            : is_due ? SW_RELEASED_AT_LATEST_START
                                     : SW_RELEASED_AT_BEST_START;
    if (bank && hold->policy->kind->unit_weights &&
        (priced ? swi_choose_course(question, hold, bank)
                : swi_choose_course_for_limit(question, hold, bank, false))) {
        swi_job_follow_row(question, hold, reason);
        return bank;
    }
    if (job->progress.asked_scale > 0) {
        swi_job_run_through(job, question->now_s,
                            swi_job_scale_without_course(question, hold, priced), question->now_s);
        describe(r, bank ? bank->nodes[0] : NULL, question->now_s, &hold->view.planned);
        *hold->view.planned.node = '\0';
        swi_job_follow_row(question, hold, reason);
        return bank;
    }
    bank = plan_start(r);
    swi_job_run_through(
        job, swi_min(hold->view.start_s, swi_max(hold->view.latest_start_s, question->now_s)), 1,
        question->now_s);
    if (!hold->view.held)
        swi_job_follow_row(question, hold, hold->view.reason);
    return bank;
}

static bool is_congested(const review *r)
{
    const swi_policy_kind *kind = r->hold->policy->kind;
    return kind->caution && r->has_venues && !r->venues.grows &&
           swi_pool_congests(r->question.cluster, r->hold->pool, &r->hold->arrival,
                             kind->caution(r->question.parameters));
}

/* It runs as if it had no freedom. A job may still use its own once the pool has calmed. */
static void queue_at_once(review *r)
{
    const swi_question *question = &r->question;
    swi_hold *hold = r->hold;
    hold->view.planned = (sw_option){0};
    swi_hold_release(question->cluster, hold, SW_RELEASED_NO_ROOM, question->now_s);
    if (!hold->job)
        return;
    swi_job_run_through(hold->job, question->now_s,
                        swi_job_scale_without_course(question, hold, true), question->now_s);
    if (swi_hold_interrupts(hold))
        swi_job_follow_row(question, hold, SW_RELEASED_NO_ROOM);
}

/* In a pool that congests, only a limit is worth a wait, and only with time left to queue after it.
 * Returns where it is planned, or NULL. */
static const swi_bank *plan_in_congestion(review *r, bool bounded)
{
    swi_question *question = &r->question;
    swi_hold *hold = r->hold;
    bool gives_way = bounded && is_limited_everywhere(r);
    if (gives_way && !swi_hold_interrupts(hold)) {
        swi_offered_load offered =
            swi_offered_load_on(question->cluster, hold->pool, &hold->arrival);
        hold->view.latest_start_s -= swi_queue_s(&offered);
        const swi_bank *bank = plan_start(r);
        if (hold->job)
            swi_job_run_through(hold->job, hold->view.start_s, 1, question->now_s);
        return bank;
    }
    const swi_bank *bank = gives_way ? bank_for_course(r) : NULL;
    if (bank && swi_choose_course_for_limit(question, hold, bank, true)) {
        swi_job_follow_row(question, hold, SW_RELEASED_NO_ROOM);
        return bank;
    }
    queue_at_once(r);
    return NULL;
}

static const swi_bank *decide(review *r, bool bounded)
{
    swi_question *question = &r->question;
    swi_hold *hold = r->hold;
    bool waits_for_data = awaits_data(question, hold);
    bool runs = swi_hold_interrupts(hold) && hold->job->progress.asked_scale > 0;
    const swi_bank *bank = NULL;
    if (is_congested(r))
        return plan_in_congestion(r, bounded);
    if (!hold->policy->kind->start_costs)
        swi_hold_release(question->cluster, hold, SW_RELEASED_BY_POLICY, question->now_s);
    else if (waits_for_data && !runs)
        await_data(question, hold);
    else if (!bounded && !waits_for_data)
        swi_hold_release(question->cluster, hold, SW_RELEASED_NO_RUN_TIME, question->now_s);
    else if (swi_hold_interrupts(hold))
        return plan_course(r, waits_for_data);
    else
        bank = plan_start(r);
    if (hold->job)
        swi_job_run_through(hold->job, hold->view.start_s, 1, question->now_s);
    return bank;
}

/* An arrival further ahead than this was dated by a clock that has since been set back. */
#define SKEW_MAX_WALL_S 60

void swi_review(sw_cluster *cluster, swi_hold *hold, double wall_s)
{
    if (hold->terms.since_wall_s > wall_s + SKEW_MAX_WALL_S)
        hold->terms.since_wall_s = wall_s;
    review r; /* Too large to clear for each plan. */
    r.question = swi_ask(cluster, hold->policy, &hold->pod, wall_s);
    r.hold = hold;
    hold->reviewed_wall_s = wall_s;
    if (hold->job)
        hold->job->clashes_with_limit = false;
    r.venues.grows = false;
    swi_ideas_withdraw(cluster, &hold->reservation);
    if ((r.has_venues = swi_is_time(r.question.now_s) && follow_fleet(cluster, hold)))
        swi_find_venues(&r.question, hold, &r.venues);
    bool bounded = find_window(&r);
    note_arrival(&r.question, hold);

    /* A job does not compete with itself. */
    swi_overlay without_own = {cluster};
    for (const swi_pod *pod = hold->job ? swi_gang_pods(cluster, hold->key.name) : NULL; pod;
         pod = pod->gang_next)
        swi_overlay_take_away(&without_own, &pod->booking);
    const swi_bank *bank = decide(&r, bounded);
    swi_overlay_drop(&without_own);
    if (bank && swi_bank_grows(hold, bank))
        hold->grew_at = bank->nodes[0]->site;
    if (hold->job)
        swi_job_reserve(&r.question, hold, bank);
    swi_check_limits_soon(cluster, bank ? bank->nodes[0]->site : NULL);
}
