#include "state/ties.h"

#include <stdlib.h>

#include <utlist.h>

swi_party *swi_party_named(swi_named **map, const char *name)
{
    swi_party *party = swi_names_find(*map, name);
    if (!party && (party = swi_names_add(map, name, sizeof *party)))
        party->map = map;
    return party;
}

void swi_party_free_if_unused(swi_party *party)
{
    if (party->members || party->callers || party->site)
        return;
    free(party->savings);
    swi_names_remove(party->map, &party->key);
}

static swi_tie **list_of(const swi_tie *tie)
{
    return tie->member ? &tie->party->members : &tie->party->callers;
}

static bool add_tie(swi_pod *pod, swi_named **map, const char *name, swi_tie tie)
{
    if (!(tie.party = swi_party_named(map, name)))
        return false;
    tie.pod = pod;
    swi_tie *added = &pod->ties[pod->tie_count++], **list = list_of(&tie);
    *added = tie;
    DL_APPEND(*list, added);
    tie.party->member_count += tie.member;
    return true;
}

bool swi_tie_pod(sw_cluster *cluster, swi_pod *pod, const sw_pod *given)
{
    sw_link link;
    size_t count = *given->group != '\0';
    for (const char *text = given->talks_to; sw_link_next(&text, &link) == SW_OK;)
        count++;
    if (count == 0)
        return true;
    if (!(pod->ties = calloc(count, sizeof *pod->ties)))
        return false;

    bool ok = !*given->group ||
              add_tie(pod, &cluster->peer_groups, given->group, (swi_tie){.member = true});
    for (const char *text = given->talks_to; ok && sw_link_next(&text, &link) == SW_OK;)
        ok = add_tie(pod, link.to_group ? &cluster->peer_groups : &cluster->data_sets, link.name,
                     (swi_tie){.mb_per_s = link.mb_per_s});
    if (!ok)
        swi_untie_pod(pod);
    return ok;
}

void swi_untie_pod(swi_pod *pod)
{
    for (size_t i = 0; i < pod->tie_count; i++) {
        swi_tie *tie = &pod->ties[i], **list = list_of(tie);
        DL_DELETE(*list, tie);
        tie->party->member_count -= tie->member;
        swi_party_free_if_unused(tie->party);
    }
    free(pod->ties);
    pod->ties = NULL;
    pod->tie_count = 0;
}

void swi_ties_free(sw_cluster *cluster)
{
    SWI_EACH(swi_pod, pod, cluster->pods)
        free(pod->ties);
    SWI_EACH(swi_party, set, cluster->data_sets)
        free(set->savings);
    swi_names_clear(&cluster->data_sets);
    swi_names_clear(&cluster->peer_groups);
}
