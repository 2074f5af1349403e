/* The cluster's list of data sets. */
#include "state/ties.h"

static bool is_name(const char name[static SW_NAME_SIZE])
{
    return *name && memchr(name, '\0', SW_NAME_SIZE);
}

static bool take(sw_cluster *cluster, const sw_data_set *given)
{
    swi_site *site = swi_site_named(cluster, given->site);
    swi_party *set = site ? swi_party_named(&cluster->data_sets, given->name) : NULL;
    if (!set)
        return false;
    set->site = site;
    set->size_gb = given->size_gb;
    set->movable = given->movable;
    set->listed = true;
    return true;
}

sw_status sw_cluster_set_data_sets(sw_cluster *cluster, const sw_data_set *sets, size_t count)
{
    if (!cluster || (count && !sets))
        return SW_EINVAL;
    if (count > SW_DATA_SETS_MAX)
        return SW_ELIMIT;
    for (size_t i = 0; i < count; i++)
        if (!is_name(sets[i].name) || !is_name(sets[i].site) || !swi_is_amount(sets[i].size_gb))
            return SW_EINVAL;

    pthread_mutex_lock(&cluster->lock);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = take(cluster, &sets[i]);
    for (swi_party *set = (swi_party *)cluster->data_sets, *next; set; set = next) {
        next = set->key.hh.next;
        if (ok && !set->listed)
            set->site = NULL;
        set->listed = false;
        swi_party_free_if_unused(set);
    }
    pthread_mutex_unlock(&cluster->lock);
    return ok ? SW_OK : SW_ENOMEM;
}
