/* A service's limits, the way from its present shares to the best ones, and what those come to. */
#include "plan/route/plan.h"

/* What a measured backend keeps, as a share of what it would have if all were loaded alike. */
#define TRICKLE 0.02
/* An idle service is planned as if it had this load, to be ready for its first requests. */
#define LOAD_MIN 1e-4
/* Closer than this to its target, as a share of its capacity, a backend has arrived. */
#define ARRIVED 1e-4

static bool backends_valid(const sw_service *service)
{
    if (service->backend_count > SW_REPLICAS_MAX || service->replica_count > SW_REPLICAS_MAX ||
        (service->backend_count && !service->backends) ||
        (service->replica_count && !service->replicas))
        return false;
    size_t left = service->replica_count;
    for (size_t i = 0; i < service->backend_count; i++) {
        const sw_backend *backend = &service->backends[i];
        if (backend->replica_count > left || !swi_is_amount(backend->network_s) ||
            !swi_is_amount(backend->measured_s) || !swi_is_amount(backend->measured_rate_per_s) ||
            !swi_within(backend->failed_share, 0, 1) || !swi_is_amount(backend->share))
            return false;
        left -= backend->replica_count;
    }
    for (size_t i = 0; i < service->replica_count; i++)
        if (!swi_name_valid(service->replicas[i].node) ||
            !swi_within(service->replicas[i].cpu, 0, SWI_CPU_MAX))
            return false;
    return left == 0;
}

static bool service_read(const sw_service *given, sw_service *service)
{
    *service = (sw_service)SW_SERVICE_INIT;
    if (!swi_read_sized(service, sizeof *service, given))
        return false;
    sw_latency_model *latency = &service->latency;
    if (latency->idle_s == 0 && latency->queue_s == 0 && latency->saturation == 0)
        *latency = sw_latency_queueing(service->request_cpu_s);
    return swi_is_time(service->wall_s) && service->elapsed_s >= 0 &&
           swi_is_amount(service->settle_s) &&
           (isnan(service->rate_per_s) || swi_is_amount(service->rate_per_s)) &&
           swi_within(service->request_cpu_s, SWI_LATENCY_MIN_S, SW_QUANTITY_MAX) &&
           swi_within(service->alpha, 0, 1) && swi_within(service->max_load, 0.01, 1) &&
           service->latency_limit_s > 0 && sw_latency_check(latency) == SW_OK &&
           service->weight_max > 0 && backends_valid(service);
}

/* Spreads the plan's work by the caller's shares, or by capacity if those are all zero. */
static void hold_shares(swi_route_plan *plan)
{
    const sw_service *service = plan->service;
    double sum = 0;
    for (size_t i = 0; i < service->backend_count; i++) {
        plan->backends[i].held = plan->backends[i].host_count ? service->backends[i].share : 0;
        sum += plan->backends[i].held;
    }
    SWI_EACH_BACKEND(backend, plan)
    backend->held =
        plan->work * (sum > 0 ? backend->held / sum : backend->capacity / plan->capacity);
}

static double busiest_load(const sw_service *service)
{
    return swi_min(service->max_load, service->latency.saturation);
}

static sw_route_state set_limits(swi_route_plan *plan)
{
    const sw_service *service = plan->service;
    double even_load = plan->work / plan->capacity, room = 0;
    if (even_load > busiest_load(service))
        return SW_ROUTE_TOO_BUSY;

    for (size_t i = 0; i < service->backend_count; i++) {
        swi_route_backend *backend = &plan->backends[i];
        double allowed_s = (service->latency_limit_s - backend->network_s) / backend->slowness;
        double load =
            swi_min(swi_latency_load(&service->latency, allowed_s), busiest_load(service));
        if (service->backends[i].measured_s > 0)
            backend->floor = TRICKLE * even_load * backend->capacity;
        backend->limit = swi_max(load * backend->capacity, backend->floor);
        room += backend->limit;
    }
    if (room >= plan->work)
        return SW_ROUTE_WITHIN_LIMITS;
    SWI_EACH_BACKEND(backend, plan)
    backend->limit = busiest_load(service) * backend->capacity;
    return SW_ROUTE_TOO_SLOW;
}

/* Moves what is held part of the way to what is given. Work over a limit leaves at once, unless a
 * measurement set that limit: one slow moment should not empty a backend. */
static void approach(swi_route_plan *plan)
{
    const sw_service *service = plan->service;
    double behind = service->settle_s > 0 ? exp(-service->elapsed_s / service->settle_s) : 0;
    double excess = 0, shortfall = 0;
    bool arrived = true;
    for (size_t i = 0; i < service->backend_count; i++) {
        swi_route_backend *backend = &plan->backends[i];
        double most = service->backends[i].measured_s > 0
                          ? swi_max(busiest_load(service) * backend->capacity, backend->limit)
                          : backend->limit;
        double work = backend->given + (backend->held - backend->given) * behind;
        backend->held = swi_min(work, most);
        excess += work - backend->held;
        shortfall += swi_max(backend->given - backend->held, 0);
        arrived &= fabs(backend->held - backend->given) <=
                   ARRIVED * swi_min(backend->capacity, plan->work);
    }
    SWI_EACH_BACKEND(backend, plan)
    {
        if (arrived)
            backend->held = backend->given;
        else if (backend->held < backend->given)
            backend->held += (backend->given - backend->held) * swi_min(excess / shortfall, 1);
    }
}

static sw_route_state reshare(swi_route_plan *plan)
{
    sw_route_state state = set_limits(plan);
    /* Shares that are to be left at once give no backend an edge. */
    if (isfinite(plan->service->elapsed_s))
        hold_shares(plan);
    if (state == SW_ROUTE_TOO_BUSY) {
        SWI_EACH_BACKEND(backend, plan)
        backend->given = backend->limit = plan->work * backend->capacity / plan->capacity;
    } else {
        swi_route_allocate(plan, state == SW_ROUTE_TOO_SLOW ? 0 : plan->service->alpha);
    }
    approach(plan);
    return state;
}

static void write_outputs(const swi_route_plan *plan, double real_work)
{
    const sw_service *service = plan->service;
    double sum = 0, most = 0;
    SWI_EACH_BACKEND(backend, plan)
    {
        sum += backend->held;
        most = swi_max(most, backend->held);
    }
    sw_replica *replica = service->replicas;
    for (size_t i = 0; i < service->backend_count; i++) {
        const swi_route_backend *backend = &plan->backends[i];
        sw_backend *out = &service->backends[i];
        out->share = backend->held / sum;
        out->weight = (uint32_t)swi_max(round(backend->held / most * service->weight_max),
                                        backend->floor > 0);
        double work = out->share * real_work;
        out->load = work > 0 ? work / backend->capacity : 0;
        out->latency_s = swi_route_latency_s(plan, backend, work);
        for (size_t r = 0; r < backend->host_count; r++)
            replica++->used_cpu = swi_min(work, backend->capacity) / (double)backend->host_count /
                                  swi_route_core_speed(backend->hosts[r]);
    }
}

/* Without `state`, leaves the shares as they are. */
static sw_status route(sw_cluster *cluster, const sw_service *service, sw_route_state *state)
{
    pthread_mutex_lock(&cluster->lock);
    swi_route_plan plan;
    sw_status status = swi_route_lay_out(cluster, service, &plan);
    if (status == SW_OK && state && !plan.all_fresh)
        status = SW_ESTALE;
    if (status == SW_OK) {
        double real_work = plan.work;
        plan.work = swi_max(real_work, LOAD_MIN * plan.capacity);
        if (state)
            *state = reshare(&plan);
        else
            hold_shares(&plan);
        write_outputs(&plan, real_work);
    }
    swi_route_release(&plan);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

sw_status sw_cluster_route(sw_cluster *cluster, const sw_service *given, sw_route_state *state)
{
    sw_service service;
    if (!cluster || !service_read(given, &service) || !service.policy)
        return SW_EINVAL;
    if (!sw_policy_routes(service.policy))
        return SW_ENOOPINION;
    sw_route_state unwanted;
    return route(cluster, &service, state ? state : &unwanted);
}

sw_status sw_cluster_assess_route(sw_cluster *cluster, const sw_service *given)
{
    sw_service service;
    return cluster && service_read(given, &service) ? route(cluster, &service, NULL) : SW_EINVAL;
}
