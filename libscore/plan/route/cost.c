/* What work costs under each policy: the watts that it adds, times the price of a watt now. */
#include "plan/route/plan.h"

/* A site is planned again once its nodes' draw has changed by this share. */
#define REPRICE_CHANGE 0.15

/* Requests may go elsewhere at any time, so their watts are priced as a run this short. */
#define RUN_S 1

bool sw_policy_routes(const sw_policy *policy)
{
    return policy && (policy->kind->watt_cost || policy->kind->cost == swi_cost_by_grid_carbon);
}

/* Asks the policy about a copy of the site, planned for the draw that it has been given. */
static double watt_price(const swi_question *question, const swi_route_site *site)
{
    const swi_policy_kind *kind = question->policy->kind;
    if (!kind->watt_cost)
        return site->entry->site->signals[SW_CARBON_G_PER_KWH];
    swi_site_entry loaded = *site->entry;
    if (kind->reads_forecasts) {
        float node_w[SWI_STEPS_MAX];
        for (size_t slot = 0; slot < SWI_STEPS_MAX; slot++)
            node_w[slot] = loaded.pue * (float)swi_max(site->nodes_w, 0);
        swi_plan_site(&loaded.site->outlook, node_w, &loaded.plan);
        loaded.plan_current = true;
    }
    return kind->watt_cost(question, &loaded);
}

static void price_site(const swi_route_plan *plan, swi_route_site *site)
{
    site->price = site->entry->pue * watt_price(&plan->question, site);
    site->priced_at_w = site->nodes_w;
    site->changes++;
}

void swi_route_price_sites(swi_route_plan *plan)
{
    const sw_service *service = plan->service;
    swi_question *question = &plan->question;
    *question =
        (swi_question){.cluster = plan->cluster,
                       .policy = service->policy,
                       .parameters = service->policy->parameters,
                       .wall_s = service->wall_s,
                       .now_s = sw_clock_simulated_s(&plan->cluster->clock, service->wall_s)};
    swi_profile_run(question->now_s, RUN_S, &plan->cluster->survival, &question->run);
    for (size_t i = 0; i < plan->table_size; i++)
        if (plan->sites[i].entry)
            price_site(plan, &plan->sites[i]);
}

void swi_route_give(swi_route_plan *plan, swi_route_backend *backend, double work)
{
    backend->given += work;
    for (size_t i = 0; i < backend->host_count; i++) {
        swi_route_node *host = backend->hosts[i];
        swi_route_site *site = host->site;
        swi_route_load(host, work / (double)backend->host_count);
        if (plan->question.policy &&
            fabs(site->nodes_w - site->priced_at_w) > REPRICE_CHANGE * fabs(site->priced_at_w))
            price_site(plan, site);
    }
}
