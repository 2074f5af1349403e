#include "state/services.h"

/* The cheapest place for one replica is the cheapest for all. So that one failure takes only a part
 * of a service, a zone gets at most a third of its replicas, and a node a tenth. */
enum { ZONE_PARTS = 3, NODE_PARTS = 10 };

bool swi_service_keep(sw_cluster *cluster, const char *name, swi_service **out)
{
    *out = *name ? swi_names_find(cluster->services, name) : NULL;
    if (*name && !*out && !(*out = swi_names_add(&cluster->services, name, sizeof **out)))
        return false;
    if (*out)
        (*out)->users++;
    return true;
}

void swi_service_let_go(sw_cluster *cluster, swi_service *service)
{
    if (service && --service->users == 0)
        swi_names_remove(&cluster->services, &service->key);
}

/* Returns by how much that changes the number of places with any. */
static int count_in(int *replicas, int more)
{
    int had_any = *replicas > 0;
    *replicas += more;
    return (*replicas > 0) - had_any;
}

static void count(swi_census *census, int sign)
{
    for (const swi_booking *booking = census->service ? census->service->replicas : NULL; booking;
         booking = booking->replica_next) {
        sw_node_id id = booking->node->id;
        if (id == SW_NO_NODE)
            continue;
        census->replicas += booking->pods * sign;
        census->nodes += count_in(&census->table->replicas[id], booking->pods * sign);
        census->zones += count_in(&census->table->zones[id]->replicas, booking->pods * sign);
    }
}

static int share_of(int replicas, int parts)
{
    return (replicas + parts - 1) / parts;
}

/* The shares follow the replicas that exist, and not the number that is wanted. So the rule holds
 * at each step of a scale-up, also of one that a quota cuts short. */
swi_census swi_census_take(const sw_cluster *cluster, const swi_service *service)
{
    swi_census census = {&cluster->table, service};
    count(&census, +1);
    census.node_share = share_of(census.replicas + 1, NODE_PARTS);
    census.zone_share = share_of(census.replicas + 1, ZONE_PARTS);
    return census;
}

void swi_census_end(swi_census *census)
{
    count(census, -1);
}

static bool may_shift(int from, int to, int share, int spanned)
{
    bool narrows = from == 1 && to > 0 && spanned <= SWI_SPAN_MIN;
    return !narrows && (to < share || to < from);
}

bool swi_may_move(const swi_census *census, sw_node_id from, sw_node_id to)
{
    const swi_node_table *table = census->table;
    return may_shift(table->replicas[from], table->replicas[to],
                     share_of(census->replicas, NODE_PARTS), census->nodes) &&
           (table->zones[from] == table->zones[to] ||
            may_shift(table->zones[from]->replicas, table->zones[to]->replicas,
                      share_of(census->replicas, ZONE_PARTS), census->zones));
}
