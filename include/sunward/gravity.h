/* Data gravity: the energy of what pods exchange with data sets, and with each other, between
 * sites. Each end of a transfer draws half of its own site's transfer_wh_per_gb. Thread-safe. */
#ifndef SUNWARD_GRAVITY_H
#define SUNWARD_GRAVITY_H

#include <sunward/cluster.h>

#define SW_DATA_SETS_MAX 10000
#define SW_LINK_MAX_MB_PER_S 1e5

/* For "... is not " in a message. */
#define SW_LINKS_RULE                                                                         \
    "a list such as \"data/orders=20M, group/api=500k\" of at most 253 bytes, with rates in " \
    "bytes "                                                                                  \
    "a second, to 100G, that may end in k, M, G, Ki, Mi or Gi"

/* A pod's links are text: data/NAME=RATE or group/NAME[@NAMESPACE]=RATE, between commas or spaces.
 * A rate is bytes a second in both directions together, and may end in k, M, G, Ki, Mi or Gi. That
 * to a group is spread evenly over the group's other running pods. */
typedef struct {
    bool to_group;
    char name[SW_NAME_SIZE];
    char namespace_name[SW_NAME_SIZE]; /* Only sw_links_scope heeds it. Empty for none. */
    double mb_per_s;
} sw_link;

/* Reads a link and moves *text past it. SW_ENOTFOUND at the end, or for a NULL *text. */
sw_status sw_link_next(const char **text, sw_link *link);
/* NULL and empty text have no links, and are valid. */
sw_status sw_links_check(const char *text);
/* For a cluster whose groups are named NAMESPACE/NAME: renames each group so. */
sw_status sw_links_scope(const char *text, const char *namespace_name, char scoped[SW_NAME_SIZE]);

/* Plain data. */
typedef struct {
    char name[SW_NAME_SIZE];
    char site[SW_NAME_SIZE]; /* It need not have been set yet. */
    double size_gb;
    bool movable;
} sw_data_set;

/* Replaces all data sets. A link to any other costs nothing. */
sw_status sw_cluster_set_data_sets(sw_cluster *cluster, const sw_data_set *sets, size_t count);

/* Where a data set would best be. Plain data, in the policy's unit of cost. */
typedef struct {
    char site[SW_NAME_SIZE]; /* Its present one, if no other has been better. */
    double saving;           /* What being there would lately have saved. */
    double copy_cost;
    bool move; /* It is movable and rested, and the saving is at least twice the copy's cost. */
} sw_data_advice;

/* How often to ask, in simulated time. */
#define SW_DATA_REVIEW_INTERVAL_S 600

/* Adds the time since the data set's last review to what each site would have saved, as if the
 * pods that run now had run throughout. A change of its site starts the sums afresh. */
sw_status sw_cluster_review_data_set(sw_cluster *cluster, const sw_policy *policy, const char *name,
                                     double wall_s, sw_data_advice *advice);

/* A pod's time at a site. Its texts may be NULL. */
typedef struct {
    uint32_t site; /* An index, as below. */
    double start_s, end_s;
    const char *group, *talks_to;
} sw_traffic_stay;

typedef struct {
    const char *name;
    uint32_t site;
} sw_data_place;

typedef struct {
    double from_s, to_s;
    const sw_traffic_stay *stays;
    size_t stay_count;
    const sw_data_place *data;
    size_t data_count;
    double *site_gb; /* Added to: what enters and leaves each site, so all counts twice. */
    size_t site_count;
} sw_traffic_step;

/* Counts one step's traffic between sites. The sum over many steps does not depend on their length.
 * Keeps no state. After a failure, site_gb may hold a part of the traffic. */
sw_status sw_traffic_count(const sw_traffic_step *step);

/* The same, and tells who caused it: both ends of a transfer are charged to the stay that states
 * the link. `charge` may be called several times for one stay and site. */
typedef void sw_traffic_charge(void *context, size_t stay, uint32_t site, double gb);
sw_status sw_traffic_share(const sw_traffic_step *step, sw_traffic_charge *charge, void *context);

/* What one end of a transfer draws. */
static inline double sw_transfer_end_wh(double transfer_wh_per_gb, double gb)
{
    return transfer_wh_per_gb * gb / 2;
}

#endif
