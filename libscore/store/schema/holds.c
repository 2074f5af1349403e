/* Holds, and groups' finished runs. */
#include "store/schema/schema.h"

#include <string.h>

enum { RUN_FIELDS = 4 };

cJSON *swi_hold_tree(const sw_hold_record *record)
{
    const sw_hold *hold = &record->hold;
    cJSON *root = cJSON_CreateObject();
    json_put_text(root, "uid", hold->uid);
    json_put_text(root, "namespace", record->namespace_name);
    json_put_text(root, "name", record->name);
    PUT_NUMBER(root, record, arrival_wall_s);
    json_put_text(root, "policy", hold->policy);
    json_put_bool(root, "held", hold->held);
    json_put_text(root, "reason", sw_hold_reason_name(hold->reason));
    PUT_NUMBER(root, hold, since_s);
    PUT_NUMBER(root, hold, start_s);
    PUT_NUMBER(root, hold, latest_start_s);
    PUT_NUMBER(root, hold, expected_run_s);
    PUT_AMOUNT(root, record, cpu);
    PUT_AMOUNT(root, record, memory_gib);
    PUT_AMOUNT(root, record, gpu);
    swi_encode_option(json_put_object(root, "planned"), &hold->planned);
    swi_encode_option(json_put_object(root, "at_once"), &hold->at_once);
    return root;
}

char *swi_encode_hold(const sw_hold_record *record)
{
    return json_finish(swi_hold_tree(record));
}

static sw_hold_reason reason_named(const char *name)
{
    sw_hold_reason reason = 0;
    while (reason <= SW_HELD_FOR_LIMIT && strcmp(sw_hold_reason_name(reason), name) != 0)
        reason++;
    return reason;
}

void swi_decode_hold(json_reader *reader, const cJSON *object, sw_hold_record *out)
{
    memset(out, 0, sizeof *out);
    sw_hold *hold = &out->hold;
    COPY_NAME(hold->uid, reader, object, "uid", true);
    COPY_NAME(out->namespace_name, reader, object, "namespace", false);
    COPY_NAME(out->name, reader, object, "name", false);
    COPY_NAME(hold->policy, reader, object, "policy", false);
    out->arrival_wall_s = swi_read_time_in(reader, object, "arrival_wall_s", REQUIRED);
    hold->held = swi_json_flag(reader, object, "held");
    hold->reason = reason_named(swi_json_name(reader, object, "reason", true));
    hold->since_s = swi_read_plan_time(reader, object, "since_s", REQUIRED);
    hold->start_s = swi_read_plan_time(reader, object, "start_s", REQUIRED);
    hold->latest_start_s = swi_read_plan_time(reader, object, "latest_start_s", REQUIRED);
    hold->expected_run_s = swi_read_amount(reader, object, "expected_run_s", 0);
    out->cpu = swi_read_amount(reader, object, "cpu", 0);
    out->memory_gib = swi_read_amount(reader, object, "memory_gib", 0);
    out->gpu = swi_read_amount(reader, object, "gpu", 0);
    swi_decode_option(reader, swi_json_child(reader, object, "planned", cJSON_Object),
                      &hold->planned);
    swi_decode_option(reader, swi_json_child(reader, object, "at_once", cJSON_Object),
                      &hold->at_once);
}

sw_status sw_hold_to_json(const sw_hold_record *record, char **json)
{
    if (!record || !json)
        return SW_EINVAL;
    *json = swi_encode_hold(record);
    return *json ? SW_OK : SW_ENOMEM;
}

sw_status sw_hold_from_json(const char *json, sw_hold_record *record)
{
    if (!json || !record)
        return SW_EINVAL;
    json_reader reader;
    sw_hold_record decoded;
    swi_json_open(&reader, json, strlen(json));
    swi_decode_hold(&reader, reader.root, &decoded);
    swi_json_close(&reader);
    if (reader.fault[0])
        return SW_EINVAL;
    *record = decoded;
    return SW_OK;
}

char *swi_encode_runs(const char *group, const sw_run *runs, size_t count)
{
    cJSON *root = cJSON_CreateObject();
    json_put_text(root, "group", group);
    cJSON *rows = json_put_array(root, "runs");
    for (const sw_run *run = runs; run < runs + count; run++) {
        cJSON *row = json_put_array(rows, NULL);
        const double fields[RUN_FIELDS] = {run->end_s, run->duration_s, run->stated_s,
                                           run->input_bytes};
        for (size_t i = 0; i < RUN_FIELDS; i++)
            swi_json_put_short(row, NULL, fields[i]);
    }
    return json_finish(root);
}

/* A field that is missing or no number is NaN, which sw_cluster_set_runs refuses. */
static double field_of(const cJSON *row, int index)
{
    return cJSON_GetNumberValue(cJSON_GetArrayItem(row, index));
}

const char *swi_decode_runs(json_reader *reader, sw_run runs[SW_RUNS_MAX], size_t *count)
{
    const cJSON *rows = swi_json_child(reader, reader->root, "runs", cJSON_Array);
    const cJSON *row = rows ? rows->child : NULL;
    for (*count = 0; row && *count < SW_RUNS_MAX; row = row->next)
        runs[(*count)++] =
            (sw_run){field_of(row, 0), field_of(row, 1), field_of(row, 2), field_of(row, 3)};
    if (row)
        swi_json_fault(reader, "runs", "has too many items");
    return swi_json_name(reader, reader->root, "group", true);
}
