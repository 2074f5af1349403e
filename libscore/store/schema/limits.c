/* A site's import limits. */
#include "store/schema/schema.h"

#include "base/checks.h"

void swi_encode_limit(cJSON *object, const sw_limit *limit)
{
    json_put_number(object, "from_s", limit->from_s);
    json_put_number(object, "to_s", limit->to_s);
    if (isfinite(limit->max_import_w))
        json_put_number(object, "max_import_w", limit->max_import_w);
}

void swi_encode_limits(cJSON *root, const sw_limits *limits)
{
    swi_put_amount(root, "limits_known_s", fmin(limits->known_s, SW_HORIZON_SLOTS * SW_SLOT_S));
    swi_put_amount(root, "limit_reserve_s", limits->reserve_s);
    swi_put_flag(root, "limit_first", limits->before_deadlines);
    cJSON *list = limits->count ? json_put_array(root, "limits") : NULL;
    for (size_t i = 0; i < limits->count; i++)
        swi_encode_limit(json_put_object(list, NULL), &limits->items[i]);
}

sw_limit swi_decode_limit(json_reader *reader, const cJSON *object, double fallback_w)
{
    sw_limit limit;
    limit.from_s = swi_read_time_in(reader, object, "from_s", REQUIRED);
    limit.to_s = swi_read_time_in(reader, object, "to_s", REQUIRED);
    limit.max_import_w = swi_read_amount(reader, object, "max_import_w", fallback_w);
    return limit;
}

void swi_decode_limits(json_reader *reader, decoded_site *out)
{
    sw_limits *limits = &out->site.limits;
    limits->known_s = swi_read_amount(reader, reader->root, "limits_known_s", 0);
    limits->reserve_s = swi_json_number(reader, reader->root, "limit_reserve_s", 0, SWI_DAY_S, 0);
    limits->before_deadlines = swi_json_flag(reader, reader->root, "limit_first");
    const cJSON *list = swi_json_child(reader, reader->root, "limits", cJSON_Array);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        if (limits->count == SW_LIMITS_MAX || !cJSON_IsObject(item)) {
            swi_json_fault(reader, "limits", "must hold at most 256 objects");
            return;
        }
        sw_limit *limit = &out->limits[limits->count++];
        *limit = swi_decode_limit(reader, item, REQUIRED);
        limits->items = out->limits;
        if (limit->to_s <= limit->from_s || (limit > out->limits && limit->from_s < limit[-1].to_s))
            swi_json_fault(reader, "limits", "must follow one another in time");
    }
}
