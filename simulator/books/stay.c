#include "books/stay.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A pod whose use changes more often than this before a step is booked keeps only the latest. */
enum { CHANGES_MAX = 255 };

static bool same_activity(const sw_activity *a, const sw_activity *b)
{
    return a->cpu == b->cpu && a->measured_cpu == b->measured_cpu &&
           a->memory_gib == b->memory_gib && a->gpu == b->gpu &&
           a->disk_mb_per_s == b->disk_mb_per_s && a->network_mb_per_s == b->network_mb_per_s;
}

void stay_change_use(kept_stay *stay, use_change change)
{
    size_t count = stay->change_count;
    sw_activity *last = count ? &stay->changes[count - 1].activity : &stay->activity;
    double last_from_s = count ? stay->changes[count - 1].from_s : -INFINITY;
    if (same_activity(last, &change.activity) || change.from_s <= last_from_s ||
        count == CHANGES_MAX) {
        *last = change.activity;
        return;
    }
    stay->changes = must_grow(stay->changes, &stay->change_capacity, count + 1, sizeof change);
    stay->changes[stay->change_count++] = change;
}

void stay_forget_uses(kept_stay *stay, double booked_until_s)
{
    size_t past = 0;
    while (past < stay->change_count && stay->changes[past].from_s <= booked_until_s)
        stay->activity = stay->changes[past++].activity;
    if (past == 0)
        return;
    stay->change_count -= past;
    memmove(stay->changes, stay->changes + past, stay->change_count * sizeof *stay->changes);
}

void stay_list_add(stay_list *list, kept_stay *stay)
{
    list->items = (kept_stay **)must_grow((void *)list->items, &list->capacity, list->count + 1,
                                          sizeof(kept_stay *));
    list->items[list->count++] = stay;
}

static int latest_first(const void *left, const void *right)
{
    const kept_stay *a = *(kept_stay *const *)left, *b = *(kept_stay *const *)right;
    if (a->start_s != b->start_s)
        return a->start_s > b->start_s ? -1 : 1;
    return (a->id < b->id) - (a->id > b->id);
}

void stay_list_sort_latest_first(stay_list *list)
{
    qsort((void *)list->items, list->count, sizeof(kept_stay *), latest_first);
}
