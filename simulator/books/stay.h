/* A pod's time on one node, as the bookkeeper keeps it. A pod may have several. */
#ifndef SIMULATOR_BOOKS_STAY_H
#define SIMULATOR_BOOKS_STAY_H

#include <sunward/meter.h>
#include <sunward/model.h>

#define NOT_METERED UINT32_MAX

/* What a pod uses from a time on. */
typedef struct {
    double from_s;
    sw_activity activity;
} use_change;

typedef struct {
    int64_t id;            /* The owner's. It orders stays that start together. */
    uint32_t node;         /* Among the bookkeeper's, or NOT_METERED. */
    double start_s, end_s; /* The end is INFINITY until it is known. */
    double startup_wh;
    const char *group, *talks_to; /* Borrowed. NULL for none. */
    sw_activity activity;         /* Until the first of the changes. */
    use_change *changes;          /* Not yet booked, in order of time. Free them with the stay. */
    size_t change_count, change_capacity;

    /* What has been booked. */
    bool metered;
    sw_usage usage;
    double booked_s, work_core_s; /* Its metered time, and the reference cores that it used. */
} kept_stay;

void stay_change_use(kept_stay *stay, use_change change);
void stay_forget_uses(kept_stay *stay, double booked_until_s);

/* Borrows the stays. Starts zeroed. */
typedef struct {
    kept_stay **items;
    size_t count, capacity;
} stay_list;

void stay_list_add(stay_list *list, kept_stay *stay);
/* Puts the one that starts first at the end. */
void stay_list_sort_latest_first(stay_list *list);

#endif
