/* A second of work is given a price, and the job runs wherever that pays for its energy and its
 * resumes. The price is raised until the job ends in time. Forecasts reach 48 hours, so for a
 * longer job each later day is taken to be like their last. */
#include "plan/hold/row.h"

enum { HALVINGS = 12 };
/* A job that cannot afford to pause for so long does not pause. */
#define PAUSE_MIN_S 600
/* Forecasts are rough, so each day's wait must save this share. */
#define WAIT_GAIN_PER_DAY 0.01
/* So much work may be missing by rounding. */
#define ROUNDING_S 1

typedef struct {
    const swi_row_problem *problem;
    double rates[SW_SCALE_MAX + 1];
    size_t step_count;              /* That begin before the job must have ended. */
    double length_s[SWI_STEPS_MAX]; /* Until then. */
    double later_days;              /* From their end until then. */
    size_t last_day;                /* The first step of the day that stands for those. */
    double wait_cost[SWI_STEPS_MAX];
} search;

/* One scale for each step. */
typedef struct {
    uint8_t scales[SWI_STEPS_MAX];
} row;

/* Before its first stretch a job is in a state of its own, which it leaves without a resume. */
enum { NOT_BEGUN = SW_SCALE_MAX + 1, STATE_COUNT };

static double gain_of(const search *s, size_t step, int scale, double price)
{
    double cost = s->problem->steps[step].cost[scale] + s->wait_cost[step] * scale;
    return (price * s->rates[scale] - cost) * s->length_s[step];
}

static void take_step(const search *s, size_t step, double price, double *values,
                      uint8_t *came_from)
{
    const swi_row_problem *p = s->problem;
    const swi_row_step *limits = &p->steps[step];
    int best = 0;
    for (int scale = 1; scale <= p->freedom.max_scale; scale++)
        best = values[scale] > values[best] ? scale : best;
    double stopped = values[best];
    for (int scale = 0; scale <= p->freedom.max_scale; scale++) {
        double resumed = stopped - (scale > 0 ? p->change_cost : 0) -
                         swi_max(price, 0) * s->rates[scale] * p->freedom.resume_s;
        double value = swi_max(values[scale], resumed);
        came_from[scale] = (uint8_t)(resumed > values[scale] ? best : scale);
        if (scale > 0 && values[NOT_BEGUN] > value) {
            value = values[NOT_BEGUN];
            came_from[scale] = NOT_BEGUN;
        }
        bool allowed = scale >= limits->least_scale && scale <= limits->most_scale;
        values[scale] = allowed ? value + gain_of(s, step, scale, price) : -INFINITY;
    }
    came_from[NOT_BEGUN] = NOT_BEGUN;
    if (limits->least_scale > 0)
        values[NOT_BEGUN] = -INFINITY;
}

/* Finds the row that gains most at that price, and returns its work. */
static double best_row(const search *s, double price, row *out)
{
    const swi_row_problem *p = s->problem;
    double values[STATE_COUNT];
    uint8_t came_from[SWI_STEPS_MAX][STATE_COUNT];
    for (int state = 0; state < STATE_COUNT; state++)
        values[state] = -INFINITY;
    values[p->scale > 0 || p->has_run ? p->scale : NOT_BEGUN] = 0;
    double done = -INFINITY; /* The value of a job that may not pause, once it has stopped. */
    size_t done_from_step = s->step_count;
    int state = NOT_BEGUN, done_from = 0;
    for (size_t step = 0; step < s->step_count; step++) {
        take_step(s, step, price, values, came_from[step]);
        if (p->freedom.pausable)
            continue;
        if (values[0] > done && s->later_days == 0) {
            done = values[0];
            done_from_step = step;
            done_from = came_from[step][0];
        }
        values[0] = -INFINITY;
    }

    for (int scale = 0; scale <= p->freedom.max_scale; scale++)
        state = values[scale] > values[state] ? scale : state;
    size_t end = done > values[state] ? done_from_step : s->step_count;
    state = done > values[state] ? done_from : state;
    *out = (row){0};
    double work_s = p->scale > 0 ? -p->resuming_s * s->rates[p->scale] : 0;
    for (size_t step = end; step-- > 0 && state != NOT_BEGUN;) {
        int before = came_from[step][state];
        bool resumes = before != state && before != NOT_BEGUN;
        double step_work_s = s->rates[state] * (s->length_s[step] - resumes * p->freedom.resume_s);
        work_s += step_work_s * (step >= s->last_day ? 1 + s->later_days : 1);
        out->scales[step] = (uint8_t)state;
        state = before;
    }
    return work_s;
}

/* A job as it follows a row. */
typedef struct {
    const search *search;
    int scale;
    bool has_run;
    double time_s, slack_s, resuming_s, cost;
    swi_row_plan plan;
} walk;

static void change_scale(walk *w, int scale)
{
    const swi_row_problem *p = w->search->problem;
    if (scale == w->scale)
        return;
    if (w->scale > 0) {
        bool affordable = w->slack_s >= p->freedom.resume_s + (scale == 0 ? PAUSE_MIN_S : 0);
        bool catches_up = scale > w->scale && w->slack_s < -PAUSE_MIN_S;
        if (!affordable && !catches_up)
            return;
        w->slack_s -= p->freedom.resume_s;
    }
    w->cost += w->has_run && scale > 0 ? p->change_cost : 0;
    w->resuming_s = w->has_run ? p->freedom.resume_s : 0;
    w->has_run |= scale > 0;
    w->scale = scale;
}

/* False if the plan has no room for another stretch. */
static bool note_run(walk *w, double length_s)
{
    swi_row_plan *plan = &w->plan;
    sw_stretch *last = &plan->stretches[plan->count ? plan->count - 1 : 0];
    if (plan->count == 0 || last->scale != w->scale || last->end_s != w->time_s) {
        if (plan->count == SW_STRETCHES_MAX)
            return false;
        last = &plan->stretches[plan->count++];
        *last = (sw_stretch){w->time_s, .scale = w->scale};
    }
    last->end_s = w->time_s += length_s;
    return true;
}

static bool run_for(walk *w, size_t step, double length_s)
{
    const search *s = w->search;
    double rate = s->rates[w->scale], resuming_s = swi_min(w->resuming_s, length_s);
    double working_s = swi_min(length_s - resuming_s, (s->problem->work_s - w->plan.work_s) / rate);
    if (!note_run(w, resuming_s + working_s))
        return false;
    w->resuming_s -= resuming_s;
    w->plan.work_s += rate * working_s;
    w->slack_s += (rate - 1) * working_s;
    int over_from = s->problem->steps[step].scale_over_limit;
    if (over_from > 0 && w->scale >= over_from)
        w->plan.over_s += (w->scale - over_from + 1) * (resuming_s + working_s);
    w->cost += (s->problem->steps[step].cost[w->scale] + s->wait_cost[step] * w->scale) *
               (resuming_s + working_s);
    return w->plan.work_s < s->problem->work_s - ROUNDING_S;
}

/* Follows the row as far as the job can afford to, so that it would end in time however short it
 * turned out to be. After the row's last stretch it runs on. Work beyond the steps costs `price`.
 */
static walk follow(const search *s, const row *wanted, double price)
{
    const swi_row_problem *p = s->problem;
    walk w = {s, p->scale, p->has_run || p->scale > 0, .slack_s = p->slack_s,
              .resuming_s = p->resuming_s};
    /* With no time left for one more resume, it could never scale up again. */
    double kept_s = p->freedom.max_scale > 1 ? p->freedom.resume_s + ROUNDING_S : 0;
    size_t end = s->step_count;
    while (s->later_days == 0 && end > 0 && wanted->scales[end - 1] == 0)
        end--;
    for (size_t step = 0; step < p->step_count; step++) {
        int scale = step < end ? wanted->scales[step] : w.scale;
        if (step >= end || (scale == 0 && w.scale > 0 && !p->freedom.pausable))
            scale = (int)swi_clamp(p->steps[step].most_scale, 1, swi_max(scale, 1));
        change_scale(&w, scale);
        double length_s = p->steps[step].length_s;
        double idle_s = w.scale == 0 ? swi_clamp(w.slack_s - kept_s, 0, length_s) : 0;
        w.slack_s -= idle_s;
        w.time_s += idle_s;
        if (idle_s == length_s)
            continue;
        change_scale(&w, (int)swi_max(w.scale, 1));
        if (!run_for(&w, step, length_s - idle_s))
            break;
    }
    w.cost += price * (p->work_s - w.plan.work_s);
    return w;
}

/* The most that a second's work costs anywhere, of either sign. */
static double lay_out(search *s)
{
    const swi_row_problem *p = s->problem;
    for (int scale = 0; scale <= p->freedom.max_scale; scale++)
        s->rates[scale] = swi_rate_at(&p->freedom, scale);
    double owed_s = p->scale > 0 ? p->resuming_s : p->has_run * p->freedom.resume_s;
    double left_s = swi_max(p->slack_s + owed_s + p->work_s, 1), mean = 0, most = 0, time_s = 0;
    for (; s->step_count < p->step_count && left_s > 0; s->step_count++) {
        const swi_row_step *step = &p->steps[s->step_count];
        s->length_s[s->step_count] = swi_min(step->length_s, left_s);
        left_s -= step->length_s;
        mean += fabsf(step->cost[1]);
        for (int scale = 1; scale <= p->freedom.max_scale; scale++)
            most = swi_max(fabsf(step->cost[scale]), most);
    }
    /* Where all is free, sooner is still better. */
    most = most > 0 ? most : 1;
    mean = swi_max(mean / (double)s->step_count, most / 1e3);
    for (size_t step = 0; step < s->step_count; step++) {
        s->wait_cost[step] = mean * WAIT_GAIN_PER_DAY * time_s / SWI_DAY_S;
        time_s += s->length_s[step];
    }
    s->later_days = swi_max(left_s, 0) / SWI_DAY_S;
    for (s->last_day = s->step_count, time_s = 0; s->last_day > 0 && time_s < SWI_DAY_S;)
        time_s += s->length_s[--s->last_day];
    return most;
}

bool swi_find_row(const swi_row_problem *problem, swi_row_plan *plan)
{
    search s = {problem};
    double most = lay_out(&s), needed_s = problem->work_s - ROUNDING_S;
    double low = -2 * most, high = 2 * most;
    row enough, too_little = {0}, tried;
    /* Only a price far above any energy makes up for every resume. */
    while (best_row(&s, high, &enough) < needed_s) {
        if (high > 1e3 * most)
            return false;
        low = high;
        high *= 30;
    }
    for (int i = 0; i < HALVINGS; i++) {
        double price = (low + high) / 2;
        if (best_row(&s, price, &tried) >= needed_s) {
            high = price;
            enough = tried;
        } else {
            low = price;
            too_little = tried;
        }
    }
    /* Work comes in lumps. It may be cheaper to stretch the row that just falls short. */
    walk best = follow(&s, &enough, high), other = follow(&s, &too_little, high);
    bool has_other = memcmp(&too_little, &(row){0}, sizeof too_little) != 0;
    bool is_better = other.plan.over_s == best.plan.over_s ? other.cost < best.cost
                                                           : other.plan.over_s < best.plan.over_s;
    *plan = has_other && is_better ? other.plan : best.plan;
    return true;
}

void swi_soonest_row(const swi_row_problem *problem, swi_row_plan *plan)
{
    /* With later days, the row's end is no reason to run on. */
    search s = {problem, .step_count = problem->step_count, .later_days = 1};
    for (int scale = 0; scale <= problem->freedom.max_scale; scale++)
        s.rates[scale] = swi_rate_at(&problem->freedom, scale);
    double worthwhile_s = problem->freedom.resume_s + swi_min(PAUSE_MIN_S, problem->work_s);
    row wanted = {0};
    for (size_t first = 0, end = 0; first < problem->step_count; first = ++end) {
        double length_s = 0;
        for (; end < problem->step_count && problem->steps[end].most_scale > 0; end++)
            length_s += problem->steps[end].length_s;
        bool runs_on = (first == 0 && problem->scale > 0) || end == problem->step_count;
        for (size_t step = first; (runs_on || length_s >= worthwhile_s) && step < end; step++)
            wanted.scales[step] = (uint8_t)swi_max(problem->steps[step].least_scale, 1);
    }
    *plan = follow(&s, &wanted, 0).plan;
}
