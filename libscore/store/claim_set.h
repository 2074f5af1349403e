/* Keeps a cluster's claims equal to what another process has published: a scheduler's to the moves,
 * and a controller's to the holds. While that writer's heartbeat is missing, as in an emptied
 * Redis, each claim lasts until it expires. Only the store's thread uses it. */
#ifndef LIBSCORE_STORE_CLAIM_SET_H
#define LIBSCORE_STORE_CLAIM_SET_H

#include "base/names.h"
#include "store/link/connection.h"
#include "store/schema/schema.h"

enum { MOVES_MAX = 10000 };

/* Set the cluster, and zero the rest. */
typedef struct {
    sw_cluster *cluster;
    swi_named *entries;            /* By the pod's UID. */
    uint64_t epoch, revision;      /* The writer's, at the last whole read. */
    sw_clock clock;                /* By which the holds' times were then converted. */
    double read_wall_s, reading_s; /* When that read ended, and how long it took. */
    double first_end_wall_s;       /* No claim ends before this. */
    bool changed;                  /* Since they were acknowledged. */
} claim_set;

void swi_claim_set_release(claim_set *claims);
void swi_claim_set_expire(claim_set *claims);

sw_status swi_claim_moves(claim_set *claims, sw_redis *redis, const sw_heartbeats *heartbeats);
sw_status swi_claim_holds(claim_set *claims, sw_redis *redis, const sw_heartbeats *heartbeats);
/* Acknowledges the moves that are claimed. Like swi_stay_box_queue. */
void swi_claim_set_queue(claim_set *claims, sw_redis *redis, bool intact);

/* The room that a move needs, under its pod's UID. */
sw_status swi_claim_move(sw_cluster *cluster, const char *uid, const move_record *move);

#endif
