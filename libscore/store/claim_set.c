#include "store/claim_set.h"

#include <sunward/move.h>

#include "base/checks.h"
#include "store/client/reading.h"

/* Holds change all the time, and each read is of them all. So reads are this far apart, and take
 * no more than this share of the time, however many holds there are. */
#define HOLDS_PAUSE_S 0.5
#define HOLDS_READING_SHARE 0.1
/* A read that was slow for Redis' sake must not put the next one off for long. */
#define HOLDS_PAUSE_MAX_S 10
/* In simulated time, for a pod whose run time is short or unknown. */
#define HOLD_CLAIM_MIN_S 600

typedef struct {
    swi_named key;
    uint64_t move_id;
    double until_wall_s;
    bool listed; /* By the read that is under way. */
} claim_entry;

static void drop(claim_set *claims, claim_entry *entry)
{
    sw_cluster_drop_claim(claims->cluster, entry->key.name);
    swi_names_remove(&claims->entries, &entry->key);
    claims->changed = true;
}

static void drop_ended(claim_set *claims, double wall_s, bool unlisted_too)
{
    claims->first_end_wall_s = INFINITY;
    for (claim_entry *entry = (claim_entry *)claims->entries, *next; entry; entry = next) {
        next = entry->key.hh.next;
        if (entry->until_wall_s <= wall_s || (unlisted_too && !entry->listed))
            drop(claims, entry);
        else
            claims->first_end_wall_s = fmin(claims->first_end_wall_s, entry->until_wall_s);
    }
}

void swi_claim_set_release(claim_set *claims)
{
    drop_ended(claims, INFINITY, false);
}

void swi_claim_set_expire(claim_set *claims)
{
    double wall_s = sw_wall_s();
    if (claims->first_end_wall_s <= wall_s)
        drop_ended(claims, wall_s, false);
}

/* Notes a claim that the cluster has taken. */
static sw_status list(claim_set *claims, const char *uid, uint64_t move_id, double until_wall_s)
{
    claim_entry *entry = swi_names_find(claims->entries, uid);
    if (!entry && !(entry = swi_names_add(&claims->entries, uid, sizeof *entry))) {
        sw_cluster_drop_claim(claims->cluster, uid);
        return SW_ENOMEM;
    }
    claims->changed |= entry->move_id != move_id;
    entry->move_id = move_id;
    entry->until_wall_s = until_wall_s;
    entry->listed = true;
    claims->first_end_wall_s = fmin(claims->first_end_wall_s, until_wall_s);
    return SW_OK;
}

static void begin_list(claim_set *claims)
{
    SWI_EACH(claim_entry, entry, claims->entries)
        entry->listed = false;
}

/* Call it only if the writer's epoch was the same after the read. If not, Redis may have been
 * emptied meanwhile, and what is missing has not been withdrawn. */
static void end_list(claim_set *claims, uint64_t epoch, uint64_t revision)
{
    claims->epoch = epoch;
    claims->revision = revision;
    claims->read_wall_s = sw_wall_s();
    drop_ended(claims, claims->read_wall_s, true);
}

sw_status swi_claim_move(sw_cluster *cluster, const char *uid, const move_record *move)
{
    const sw_claim claim = {.size = sizeof claim,
                            .key = uid,
                            .node = move->target,
                            .owner = move->owner,
                            .cpu = move->cpu,
                            .memory_gib = move->memory_gib,
                            .gpu = move->gpu,
                            .from_wall_s = fmin(move->published_wall_s, move->expires_wall_s),
                            .until_wall_s = move->expires_wall_s};
    return sw_cluster_claim(cluster, &claim);
}

static sw_status claim_move(const hash_read *read, const char *uid, json_reader *reader)
{
    claim_set *claims = read->context;
    move_record move;
    swi_decode_move(reader, &move);
    if (reader->fault[0])
        return SW_EINVAL;
    if (move.expires_wall_s <= sw_wall_s())
        return SW_OK;
    const claim_entry *known = swi_names_find(claims->entries, uid);
    if (!known && swi_names_count(claims->entries) >= MOVES_MAX)
        return SW_ELIMIT;
    /* Only once, since the owner's next pod may have used the claim up. */
    sw_status status =
        known && known->move_id == move.id ? SW_OK : swi_claim_move(claims->cluster, uid, &move);
    return status == SW_OK ? list(claims, uid, move.id, move.expires_wall_s) : status;
}

sw_status swi_claim_moves(claim_set *claims, sw_redis *redis, const sw_heartbeats *heartbeats)
{
    const sw_controller_heartbeat *writer = &heartbeats->controller;
    if (!writer->epoch ||
        (writer->epoch == claims->epoch && writer->moves_revision == claims->revision))
        return SW_OK;
    sw_heartbeats after;
    begin_list(claims);
    sw_status status = swi_read_hash(redis, &(hash_read){KEY_MOVES, claim_move, .context = claims});
    if (status == SW_OK)
        status = sw_redis_read_heartbeats(redis, &after);
    if (status == SW_OK && after.controller.epoch == writer->epoch)
        end_list(claims, writer->epoch, writer->moves_revision);
    return status;
}

/* A pod that has been released is pending, and the controller sees that for itself. */
static sw_status claim_hold(void *context, const sw_hold_record *record)
{
    claim_set *claims = context;
    const sw_hold *hold = &record->hold;
    if (!hold->held || !*hold->planned.node)
        return SW_OK;
    const sw_clock clock = sw_cluster_clock(claims->cluster);
    double end_s = hold->start_s + fmax(hold->expected_run_s, HOLD_CLAIM_MIN_S);
    const sw_claim claim = {.size = sizeof claim,
                            .key = hold->uid,
                            .node = hold->planned.node,
                            .cpu = record->cpu,
                            .memory_gib = record->memory_gib,
                            .gpu = record->gpu,
                            .from_wall_s = sw_clock_wall_s(&clock, hold->start_s),
                            .until_wall_s = sw_clock_wall_s(&clock, end_s),
                            .added_w = hold->planned.added_w,
                            .planned = true};
    sw_status status = sw_cluster_claim(claims->cluster, &claim);
    return status == SW_OK ? list(claims, hold->uid, 0, claim.until_wall_s) : status;
}

static bool holds_are_due(const claim_set *claims, const sw_scheduler_heartbeat *writer,
                          const sw_clock *clock)
{
    bool changed = writer->epoch != claims->epoch || writer->holds_revision != claims->revision ||
                   clock->wall_s != claims->clock.wall_s ||
                   clock->simulated_s != claims->clock.simulated_s ||
                   clock->speed != claims->clock.speed;
    double pause_s =
        swi_clamp(claims->reading_s / HOLDS_READING_SHARE, HOLDS_PAUSE_S, HOLDS_PAUSE_MAX_S);
    return writer->epoch && changed && fabs(sw_wall_s() - claims->read_wall_s) >= pause_s;
}

sw_status swi_claim_holds(claim_set *claims, sw_redis *redis, const sw_heartbeats *heartbeats)
{
    const sw_scheduler_heartbeat *writer = &heartbeats->scheduler;
    const sw_clock clock = sw_cluster_clock(claims->cluster);
    if (!holds_are_due(claims, writer, &clock))
        return SW_OK;
    double began_wall_s = sw_wall_s();
    sw_heartbeats after;
    begin_list(claims);
    sw_status status = sw_redis_read_holds(redis, claim_hold, claims);
    if (status == SW_OK)
        status = sw_redis_read_heartbeats(redis, &after);
    if (status == SW_OK && after.scheduler.epoch == writer->epoch) {
        end_list(claims, writer->epoch, writer->holds_revision);
        claims->clock = clock;
        claims->reading_s = claims->read_wall_s - began_wall_s;
    }
    return status;
}

void swi_claim_set_queue(claim_set *claims, sw_redis *redis, bool intact)
{
    if (intact && !claims->changed)
        return;
    swi_send(redis, "DEL %s", KEY_CLAIMS);
    SWI_EACH(const claim_entry, entry, claims->entries)
        swi_send_field(redis, KEY_CLAIMS, entry->key.name, swi_encode_claim(entry->move_id));
    claims->changed = false;
}
