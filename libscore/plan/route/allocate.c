/* Gives out work piece by piece, each to the backend that takes it at the least cost for its size.
 *
 * A server's first watts are its dearest, so the smallest piece alone would never start on an idle
 * one. Each backend therefore offers the best of several sizes, which follows the lower convex
 * envelope of its cost. The search is greedy, and need not find the optimum. */
#include "plan/route/plan.h"

/* Work that a backend has already counts this much cheaper there, so near ties do not swing. */
#define INCUMBENT_DISCOUNT 0.02
/* Where costs tie, response time decides even at an alpha of 1. */
#define BETA_MIN 1e-5
/* Less than this share of the work is only rounding. */
#define CRUMB 1e-9

enum {
    LOAD_STEPS = 10, /* Published power curves have a point at each tenth of the load. */
    PIECES_MIN = 256,
    PIECES_PER_BACKEND_MIN = 6,
};

typedef struct {
    swi_route_plan *plan;
    double cost_weight, latency_weight;
    double piece_per_capacity;
    double left, crumb;
    size_t offer_count; /* The plan's offers are a heap, with the cheapest first. */
} auction;

/* Scales cost and response time to be 1 each when all backends are loaded alike. */
static void weigh(auction *a, double alpha)
{
    const swi_route_plan *plan = a->plan;
    double cost = 0, waiting = 0;
    SWI_EACH_BACKEND(backend, plan)
    {
        double work = plan->work * backend->capacity / plan->capacity;
        cost += fabs(swi_route_added_cost(backend, work));
        waiting += work * swi_route_latency_s(plan, backend, work);
    }
    a->cost_weight = alpha / swi_max(cost, 1e-30);
    a->latency_weight = swi_max(1 - alpha, BETA_MIN) / waiting;
}

static inline void consider(const auction *a, double waiting_before, double work,
                            swi_route_offer *best)
{
    const swi_route_backend *backend = best->backend;
    double total = backend->given + work;
    double waiting = total * swi_route_latency_s(a->plan, backend, total) - waiting_before;
    double cost =
        a->cost_weight * swi_route_added_cost(backend, work) + a->latency_weight * waiting;
    double kept = swi_clamp((backend->held - backend->given) / work, 0, 1);
    double cost_per_work = (cost - INCUMBENT_DISCOUNT * kept * fabs(cost)) / work;
    if (best->work == 0 || cost_per_work < best->cost_per_work) {
        best->cost_per_work = cost_per_work;
        best->work = work;
    }
}

static double most_for(const auction *a, const swi_route_backend *backend)
{
    return swi_min(backend->limit - backend->given, a->left);
}

static size_t changes_under(const swi_route_backend *backend)
{
    size_t changes = 0;
    for (size_t i = 0; i < backend->host_count; i++)
        changes += backend->hosts[i]->changes + backend->hosts[i]->site->changes;
    return changes;
}

/* A full backend offers no work, at an infinite cost. */
static swi_route_offer offer_of(const auction *a, swi_route_backend *backend)
{
    double most = most_for(a, backend);
    swi_route_offer best = {.cost_per_work = INFINITY,
                            .backend = backend,
                            .most = most,
                            .changes = changes_under(backend)};
    if (most <= a->crumb)
        return best;

    double sizes[LOAD_STEPS + 1] = {backend->capacity * a->piece_per_capacity,
                                    backend->held - backend->given};
    for (int step = 1; step < LOAD_STEPS; step++)
        sizes[step + 1] = backend->capacity * step / LOAD_STEPS - backend->given;

    double waiting = backend->given * swi_route_latency_s(a->plan, backend, backend->given);
    consider(a, waiting, most, &best);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (sizes[i] > a->crumb && sizes[i] < most)
            consider(a, waiting, sizes[i], &best);
    return best;
}

static bool cheaper(const swi_route_offer *a, const swi_route_offer *b)
{
    return a->cost_per_work < b->cost_per_work ||
           (a->cost_per_work == b->cost_per_work && a->backend < b->backend);
}

static void sink(auction *a, size_t at)
{
    swi_route_offer *offers = a->plan->offers, sinking = offers[at];
    for (size_t child; (child = 2 * at + 1) < a->offer_count; at = child) {
        child += child + 1 < a->offer_count && cheaper(&offers[child + 1], &offers[child]);
        if (!cheaper(&offers[child], &sinking))
            break;
        offers[at] = offers[child];
    }
    offers[at] = sinking;
}

static void give(auction *a, swi_route_backend *backend, double work)
{
    swi_route_give(a->plan, backend, work);
    a->left -= work;
}

void swi_route_allocate(swi_route_plan *plan, double alpha)
{
    auction a = {.plan = plan,
                 .left = plan->work,
                 .crumb = plan->work * CRUMB,
                 .offer_count = plan->service->backend_count};
    double pieces = swi_max((double)PIECES_MIN / (double)a.offer_count, PIECES_PER_BACKEND_MIN);
    a.piece_per_capacity = plan->work / plan->capacity / pieces;
    if (alpha > 0)
        swi_route_price_sites(plan);
    weigh(&a, alpha);
    SWI_EACH_BACKEND(backend, plan)
    give(&a, backend, backend->floor);

    for (size_t i = a.offer_count; i-- > 0;) {
        plan->offers[i] = offer_of(&a, &plan->backends[i]);
        sink(&a, i);
    }
    /* Work given to one backend mostly makes others dearer, so only the first offer is renewed. */
    swi_route_offer *first = plan->offers;
    while (a.left > a.crumb && first->work > 0) {
        swi_route_backend *backend = first->backend;
        if (first->most != most_for(&a, backend) || first->changes != changes_under(backend)) {
            *first = offer_of(&a, backend);
            sink(&a, 0);
        }
        if (first->backend == backend)
            give(&a, backend, first->work);
    }
}
