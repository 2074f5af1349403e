/* What the reads of Redis share. A bad value is counted, and ends no read. */
#ifndef LIBSCORE_STORE_CLIENT_READING_H
#define LIBSCORE_STORE_CLIENT_READING_H

#include "store/keys.h"
#include "store/link/connection.h"
#include "store/schema/schema.h"

/* Counts a reply that is not of the type that was asked for. `field` may be NULL, also below. */
void swi_refuse_reply(sw_redis *redis, const char *key, const char *field, const redisReply *reply);
/* False unless the value is a string. Otherwise close the reader with swi_accept or
 * swi_finish_visit. */
bool swi_open_value(sw_redis *redis, const char *key, const char *field, const redisReply *value,
                    json_reader *reader);
/* Likewise for the reply to swi_send_get, which is an empty string if the key is absent. */
bool swi_open_string(sw_redis *redis, const char *key, const redisReply *reply,
                     json_reader *reader);
/* False if the reader has a fault. */
bool swi_accept(sw_redis *redis, const char *key, const char *field, json_reader *reader);
/* Gives the visitor's status, unless that only refuses the value. */
sw_status swi_finish_visit(sw_redis *redis, const char *key, const char *field, json_reader *reader,
                           sw_status visited);
void swi_check_not_ahead(json_reader *reader, const char *name, double wall_s);

/* Ends a transaction of `count` reads. The caller frees the reply. */
redisReply *swi_execute_reads(sw_redis *redis, size_t count);
sw_scheduler_heartbeat swi_scheduler_from(sw_redis *redis, const redisReply *reply);

/* A read of one hash: how to decode each value, and whom to give it to. */
typedef struct hash_read {
    const char *key;
    sw_status (*decode)(const struct hash_read *read, const char *field, json_reader *reader);
    union {
        sw_site_visitor *site;
        sw_feed_visitor *feed;
        sw_node_type_visitor *node_type;
        sw_node_visitor *node;
        sw_node_history_visitor *history;
        sw_hold_visitor *hold;
        sw_job_visitor *job;
        sw_data_set_visitor *data_set;
    } visit;
    void *context;
    const sw_heartbeats *heartbeats;
    double stale_after_s;
    size_t site_size, node_size;
} hash_read;

sw_status swi_read_hash(sw_redis *redis, const hash_read *read);

#endif
