#include "store/client/reading.h"

/* How far a publisher's clock may run ahead. More would keep dead data fresh. */
#define CLOCK_SKEW_MAX_S 60

void swi_refuse_reply(sw_redis *redis, const char *key, const char *field, const redisReply *reply)
{
    swi_refuse(redis, key, field,
               swi_is_error(reply, TOO_LARGE) ? "the value is too large"
                                              : "the key is of the wrong type");
}

bool swi_open_value(sw_redis *redis, const char *key, const char *field, const redisReply *value,
                    json_reader *reader)
{
    if (value->type == REDIS_REPLY_STRING)
        swi_json_open(reader, value->str, value->len);
    else if (value->type != REDIS_REPLY_NIL)
        swi_refuse_reply(redis, key, field, value);
    return value->type == REDIS_REPLY_STRING;
}

bool swi_open_string(sw_redis *redis, const char *key, const redisReply *reply, json_reader *reader)
{
    bool absent = reply->type == REDIS_REPLY_STRING && reply->len == 0;
    return !absent && swi_open_value(redis, key, NULL, reply, reader);
}

bool swi_accept(sw_redis *redis, const char *key, const char *field, json_reader *reader)
{
    swi_json_close(reader);
    if (reader->fault[0])
        swi_refuse(redis, key, field, reader->fault);
    return !reader->fault[0];
}

void swi_check_not_ahead(json_reader *reader, const char *name, double wall_s)
{
    if (wall_s > sw_wall_s() + CLOCK_SKEW_MAX_S)
        swi_json_fault(reader, name, "lies in the future");
}

sw_status swi_finish_visit(sw_redis *redis, const char *key, const char *field, json_reader *reader,
                           sw_status visited)
{
    if (visited == SW_EINVAL || visited == SW_ELIMIT) {
        swi_json_fault(reader, "refused:", sw_strerror(visited));
        visited = SW_OK;
    }
    swi_accept(redis, key, field, reader);
    return visited;
}

redisReply *swi_execute_reads(sw_redis *redis, size_t count)
{
    swi_send(redis, "EXEC");
    redisReply *reply = swi_receive_last(redis);
    if (reply && (reply->type != REDIS_REPLY_ARRAY || reply->elements != count)) {
        swi_disconnect(redis, "unexpected reply");
        freeReplyObject(reply);
        return NULL;
    }
    return reply;
}
