#include "policies/pull.h"

static void pull_toward(swi_pull *pull, swi_site *site, double mb_per_s)
{
    if (!site || !(mb_per_s > 0))
        return;
    if (site->pull_mb_per_s == 0) {
        site->pull_next = pull->sites;
        pull->sites = site;
    }
    site->pull_mb_per_s += mb_per_s;
    pull->mb_per_s += mb_per_s;
}

/* `pod` may be NULL. */
static bool is_member(const swi_pod *pod, const swi_party *group)
{
    return pod && pod->tie_count && pod->ties[0].member && pod->ties[0].party == group;
}

static void follow_link(swi_pull *pull, const swi_party *party, const swi_pod *self,
                        double mb_per_s)
{
    if (!party)
        return;
    pull_toward(pull, party->site, mb_per_s);
    double peers = (double)party->member_count - is_member(self, party);
    for (const swi_tie *peer = party->members; peer; peer = peer->next)
        if (peer->pod != self)
            pull_toward(pull, swi_pod_site(peer->pod), mb_per_s / peers);
}

/* Another tenant pays for its own calls, and has no say in where this one's pods go. */
static void answer_callers(swi_pull *pull, const swi_party *group, const swi_pod *self,
                           const swi_tenant *tenant)
{
    double members = (double)group->member_count + !is_member(self, group);
    for (const swi_tie *call = group->callers; call; call = call->next)
        if (call->pod != self && call->pod->arrival.tenant == tenant)
            pull_toward(pull, swi_pod_site(call->pod),
                        call->mb_per_s / (members - is_member(call->pod, group)));
}

static void clear_last_pull(const sw_cluster *cluster)
{
    for (swi_site *site = cluster->pulling; site; site = site->pull_next)
        site->pull_mb_per_s = 0;
}

swi_pull swi_pull_on(sw_cluster *cluster, const sw_pod *pod)
{
    swi_pull pull = {0};
    const swi_party *group = *pod->group ? swi_names_find(cluster->peer_groups, pod->group) : NULL;
    if (!(pod->talks_to && *pod->talks_to) && !(group && group->callers))
        return pull;

    clear_last_pull(cluster);
    const swi_pod *self = swi_names_find(cluster->pods, pod->uid);
    sw_link link;
    for (const char *text = pod->talks_to; sw_link_next(&text, &link) == SW_OK;)
        follow_link(
            &pull,
            swi_names_find(link.to_group ? cluster->peer_groups : cluster->data_sets, link.name),
            self, link.mb_per_s);
    if (group)
        answer_callers(&pull, group, self,
                       swi_names_find(cluster->tenants, pod->tenant ? pod->tenant : ""));
    cluster->pulling = pull.sites;
    return pull;
}

swi_pull swi_pull_besides(sw_cluster *cluster, const swi_pod *pod, const swi_party *left_out)
{
    swi_pull pull = {0};
    clear_last_pull(cluster);
    for (size_t i = 0; i < pod->tie_count; i++) {
        const swi_tie *tie = &pod->ties[i];
        if (tie->member)
            answer_callers(&pull, tie->party, pod, pod->arrival.tenant);
        else if (tie->party->map == &cluster->peer_groups && !tie->party->members)
            pull_toward(&pull, swi_pod_site(pod), tie->mb_per_s);
        else if (tie->party != left_out)
            follow_link(&pull, tie->party, pod, tie->mb_per_s);
    }
    cluster->pulling = pull.sites;
    return pull;
}

void swi_pull_add_end(swi_pull *pull, const swi_site *end, double watt_cost)
{
    double watts = end->pull_mb_per_s * swi_end_w(end);
    if (isnan(watt_cost))
        pull->unpriced_w += watts;
    else
        pull->far_cost += watts * watt_cost;
}

/* What stays inside the site comes off twice: here, and as the far end that it was counted as. */
double swi_pull_near_w(const swi_pull *pull, const swi_site *site)
{
    return pull->unpriced_w + (pull->mb_per_s - 2 * site->pull_mb_per_s) * swi_end_w(site);
}

double swi_pull_watts(const swi_pull *pull, const swi_site *site)
{
    double watts = 0;
    for (const swi_site *end = pull->sites; end; end = end->pull_next)
        if (end != site)
            watts += end->pull_mb_per_s * (swi_end_w(end) + swi_end_w(site));
    return watts;
}

double swi_link_weight(const swi_question *question)
{
    const swi_policy_kind *kind = question->policy->kind;
    return kind->link_weight ? kind->link_weight(question->parameters) : 0;
}

static double watt_cost_at(const swi_question *question, const swi_site *site)
{
    return question->policy->kind->watt_cost(question, swi_entry_of(question->cluster, site));
}

swi_pull swi_pull_priced(const swi_question *question)
{
    if (swi_link_weight(question) == 0)
        return (swi_pull){0};
    swi_pull pull = swi_pull_on(question->cluster, question->pod);
    for (const swi_site *end = pull.sites; end; end = end->pull_next)
        swi_pull_add_end(&pull, end, watt_cost_at(question, end));
    return pull;
}

double swi_pull_cost(const swi_question *question, const swi_pull *pull, const swi_site *site)
{
    if (!pull->sites)
        return 0;
    return swi_link_weight(question) *
           (pull->far_cost + swi_pull_near_w(pull, site) * watt_cost_at(question, site));
}

void swi_add_link_costs(const swi_question *question, float *costs)
{
    swi_pull pull = swi_pull_priced(question);
    if (!pull.sites)
        return;
    sw_cluster *cluster = question->cluster;
    for (size_t i = 0; i < cluster->site_count; i++) {
        const swi_site_entry *entry = &cluster->site_entries[i];
        cluster->site_costs[i] =
            entry->node_count ? (float)swi_pull_cost(question, &pull, entry->site) : NAN;
    }
    for (size_t id = 0, count = swi_id_count(cluster); id < count; id++)
        costs[id] += cluster->site_costs[cluster->table.columns.site[id]];
}
