#include "store/schema/limit_notes.h"

static void put_hand_limit(cJSON *object, const sw_hand_limit *given)
{
    json_put_text(object, "site", given->site);
    swi_encode_limit(object, &given->limit);
}

static void read_hand_limit(json_reader *reader, const cJSON *object, sw_hand_limit *out)
{
    COPY_NAME(out->site, reader, object, "site", true);
    out->limit = swi_decode_limit(reader, object, INFINITY);
    if (!(out->limit.from_s < out->limit.to_s))
        swi_json_fault(reader, "to_s", "must be after from_s");
}

char *swi_encode_limit_order(const sw_limit_order *order)
{
    cJSON *root = cJSON_CreateObject();
    PUT_NUMBER(root, order, id);
    put_hand_limit(root, &order->given);
    return json_finish(root);
}

void swi_decode_limit_order(json_reader *reader, sw_limit_order *out)
{
    out->id = swi_json_count(reader, reader->root, "id");
    read_hand_limit(reader, reader->root, &out->given);
}

char *swi_encode_hand_limits(const sw_hand_limits *limits)
{
    cJSON *root = cJSON_CreateObject();
    swi_put_amount(root, "limit_order", (double)limits->order_id);
    swi_put_name(root, "limit_problem", limits->problem);
    cJSON *list = limits->count ? json_put_array(root, "hand_limits") : NULL;
    for (size_t i = 0; i < limits->count; i++)
        put_hand_limit(json_put_object(list, NULL), &limits->items[i]);
    return json_finish(root);
}

static const cJSON *first_in(json_reader *reader, const char *name)
{
    const cJSON *list = swi_json_child(reader, reader->root, name, cJSON_Array);
    return list ? list->child : NULL;
}

void swi_decode_hand_limits(json_reader *reader, sw_hand_limits *out)
{
    out->order_id = swi_json_count(reader, reader->root, "limit_order");
    snprintf(out->problem, sizeof out->problem, "%s", json_text_at(reader->root, "limit_problem"));
    out->count = 0;
    for (const cJSON *item = first_in(reader, "hand_limits");
         item && out->count < SW_HAND_LIMITS_MAX; item = item->next)
        read_hand_limit(reader, item, &out->items[out->count++]);
}

char *swi_encode_shortfalls(const sw_shortfalls *shortfalls)
{
    cJSON *root = cJSON_CreateObject();
    cJSON *list = shortfalls->count ? json_put_array(root, "shortfalls") : NULL;
    for (size_t i = 0; i < shortfalls->count; i++) {
        const sw_shortfall *found = &shortfalls->items[i];
        cJSON *item = json_put_object(list, NULL);
        json_put_text(item, "site", found->site);
        json_put_number(item, "from_s", found->from_s);
        json_put_number(item, "to_s", found->to_s);
        PUT_NUMBER(item, found, limit_w);
        swi_json_put_short(item, "missing_w", fmin(found->missing_w, SW_QUANTITY_MAX));
    }
    return json_finish(root);
}

void swi_decode_shortfalls(json_reader *reader, sw_shortfalls *out)
{
    out->count = 0;
    for (const cJSON *item = first_in(reader, "shortfalls"); item && out->count < SW_SHORTFALLS_MAX;
         item = item->next) {
        sw_shortfall *found = &out->items[out->count++];
        COPY_NAME(found->site, reader, item, "site", true);
        found->from_s = swi_read_time_in(reader, item, "from_s", REQUIRED);
        found->to_s = swi_read_time_in(reader, item, "to_s", REQUIRED);
        found->limit_w = swi_read_amount(reader, item, "limit_w", REQUIRED);
        found->missing_w = swi_read_amount(reader, item, "missing_w", REQUIRED);
    }
}
