/* Shows the plan of each site's stores what the policy has booked there. */
#include "engine/engine.h"

bool stores_plan_step(engine *e)
{
    const scenario *s = e->scenario;
    bookkeeper *k = &e->books.keeper;
    if (!k->plans || s->node_count == 0)
        return true;
    if (!engine_feed_sites(e))
        return false;
    double wall_s = s->start_s + bookkeeper_step_start_s(k, k->booked.step);
    for (size_t i = 0; i < s->site_count; i++) {
        if (!site_is_planned(&s->sites[i]))
            continue;
        float nodes_w[SW_HORIZON_QUARTERS];
        const char *name = s->sites[i].name;
        if (!engine_check(e, sw_cluster_site_draw(e->cluster, name, wall_s, nodes_w), name))
            return false;
        plan_place place = bookkeeper_plan_place(k, &k->booked, i);
        /* The cluster does not count what services draw. */
        double routed_w =
            e->routing ? store_plans_last_nodes_w(k->plans, place.metered) - nodes_w[0] : 0;
        for (size_t quarter = 0; routed_w > 0 && quarter < SW_HORIZON_QUARTERS; quarter++)
            nodes_w[quarter] += (float)routed_w;
        store_plans_make(k->plans, &place, nodes_w);
    }
    return true;
}
