#include "ledger/record_pieces.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

/* So many steps of a site take a replay as much memory as one pod. */
#define STEPS_PER_POD 3.0

/* The fewest whole steps that make an hour. */
typedef struct {
    double arrivals, starts;
    int64_t last_stay; /* Of those that arrived in it. */
} slot;

static slot *slot_at(slot *slots, size_t count, double index)
{
    return &slots[(size_t)fmin(fmax(index, 0), (double)count - 1)];
}

static slot *count_pods(const record_part *part, double slot_s, size_t count)
{
    slot *slots = must_calloc(count, sizeof *slots);
    sqlite3_stmt *row = record_query(part, "SELECT id, start_s, " STAY_ARRIVAL
                                           " FROM stays LEFT JOIN holds ON pod = id"
                                           " WHERE (end_s IS NULL OR end_s > ?1) AND start_s < ?2");
    while (database_next(part->ledger, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        slot_at(slots, count, (column_number(row, 1, 0) - part->from_s) / slot_s)->starts++;
        slot *arrival = slot_at(slots, count, (column_number(row, 2, 0) - part->from_s) / slot_s);
        arrival->arrivals++;
        arrival->last_stay = id > arrival->last_stay ? id : arrival->last_stay;
    }
    return slots;
}

record_cut *record_cuts(const record_part *part, size_t most_pods, size_t *count)
{
    const record *r = part->whole;
    double steps = ceil(HOUR_S / r->step_s), slot_s = steps * r->step_s;
    size_t slot_count = (size_t)fmax(ceil((part->to_s - part->from_s) / slot_s - 1e-9), 1);
    slot *slots = count_pods(part, slot_s, slot_count);
    double steps_weight = steps * cJSON_GetArraySize(json_at(part->setup, "sites")) / STEPS_PER_POD;

    record_cut *cuts = must_calloc(slot_count, sizeof *cuts), *cut = cuts;
    *cut = (record_cut){part->from_s, part->to_s};
    double arrivals = 0, starts = 0;
    for (size_t i = 0; i < slot_count; i++) {
        arrivals += slots[i].arrivals + steps_weight;
        starts += slots[i].starts + steps_weight;
        if (i > 0 && fmax(arrivals, starts) > (double)most_pods) {
            cut->to_s = part->from_s + (double)i * slot_s;
            cut[1] = (record_cut){cut->to_s, part->to_s, cut->last_stay};
            cut++;
            arrivals = slots[i].arrivals + steps_weight;
            starts = slots[i].starts + steps_weight;
        }
        cut->last_stay = slots[i].last_stay > cut->last_stay ? slots[i].last_stay : cut->last_stay;
    }
    free(slots);
    *count = (size_t)(cut - cuts) + 1;
    return cuts;
}
