/* Where an autoscaler adds nodes for a pod that has no room. A pool's largest size is not known, so
 * any start there is taken to have room. */
#include "plan/hold/hold.h"
#include "state/gangs.h"

/* Nodes that Sunward wakes itself are all there, asleep or not. */
static bool grows_like(const swi_hold *hold, const swi_site *site, const swi_node *node)
{
    if (node && node->may_sleep)
        return false;
    return site->autoscaled || hold->terms.selects_pool || site == hold->grew_at;
}

bool swi_bank_grows(const swi_hold *hold, const swi_bank *bank)
{
    const swi_node *node = bank->nodes[0];
    return bank->count == 0 || grows_like(hold, node->site, node) ||
           (node->autoscaled && !node->may_sleep);
}

/* Nothing steers an autoscaler, so this is a guess: the site that has grown most. */
static swi_site *likeliest_site(const swi_question *question, const swi_hold *hold)
{
    const sw_cluster *cluster = question->cluster;
    const swi_site_entry *priced = NULL, *limited = NULL;
    for (const swi_site_entry *entry = cluster->site_entries;
         entry < cluster->site_entries + cluster->site_count; entry++) {
        bool known = swi_site_known(entry, hold->policy, question->wall_s);
        const swi_site_entry **best = known ? &priced : &limited;
        if ((known || swi_has_limit_events(question, entry->site)) &&
            grows_like(hold, entry->site, entry->site->nodes) &&
            (!*best || entry->node_count > (*best)->node_count))
            *best = entry;
    }
    return priced ? priced->site : limited ? limited->site : NULL;
}

static const swi_bank *first_bank_at(const swi_pool *pool, const swi_site *site)
{
    for (const swi_bank *bank = pool->banks; bank < pool->banks + pool->bank_count; bank++)
        if (bank->nodes[0]->site == site)
            return bank;
    return NULL;
}

static void take_empty_bank(swi_venues *venues, swi_site *site)
{
    venues->to_come = (swi_node){.key.name = "", .id = SW_NO_NODE, .site = site};
    venues->to_come_list = &venues->to_come;
    venues->empty_bank = (swi_bank){&venues->to_come_list, 0};
    venues->banks = &venues->empty_bank;
    venues->count = 1;
}

static void keep_site(swi_venues *venues, const swi_bank *first)
{
    const swi_bank *end = first;
    while (end < venues->banks + venues->count && end->nodes[0]->site == first->nodes[0]->site)
        end++;
    venues->banks = first;
    venues->count = (size_t)(end - first);
}

void swi_find_venues(const swi_question *question, swi_hold *hold, swi_venues *venues)
{
    const sw_cluster *cluster = question->cluster;
    const swi_pool *pool = hold->pool;
    venues->banks = pool->banks;
    venues->count = pool->bank_count;

    swi_site *site = hold->job ? swi_gang_site(cluster, hold->key.name) : NULL;
    if (!site && *hold->site)
        site = swi_names_find(cluster->sites, hold->site);
    if (!site && !*hold->site && venues->count == 0)
        site = hold->grew_at ? hold->grew_at : likeliest_site(question, hold);
    const swi_bank *there = site ? first_bank_at(pool, site) : NULL;
    if (there)
        keep_site(venues, there);
    else if (site && grows_like(hold, site, site->nodes))
        take_empty_bank(venues, site);

    venues->grows = false;
    for (size_t i = 0; i < venues->count; i++)
        venues->grows |= swi_bank_grows(hold, &venues->banks[i]);
}
