/* A job's terms, progress and plan. The fields that it shares with a hold have the same names. */
#include "store/schema/schema.h"

#include <limits.h>
#include <string.h>

enum { STRETCH_FIELDS = 3 };

static void encode_terms(cJSON *object, const sw_job_record *job)
{
    const sw_freedom *freedom = &job->freedom;
    PUT_AMOUNT(object, job, duration_s);
    PUT_NUMBER(object, job, max_delay_s);
    PUT_NUMBER(object, job, deadline_s);
    PUT_FLAG(object, freedom, pausable);
    PUT_AMOUNT(object, freedom, resume_s);
    PUT_NUMBER(object, freedom, max_scale);
    PUT_NUMBER(object, freedom, scale_efficiency);
}

static void encode_progress(cJSON *object, const sw_job_progress *progress)
{
    PUT_NUMBER(object, progress, scale);
    PUT_NUMBER(object, progress, since_s);
    PUT_NUMBER(object, progress, done_s);
    PUT_NUMBER(object, progress, stretches);
    PUT_NUMBER(object, progress, asked_scale);
    PUT_NUMBER(object, progress, asked_s);
}

static void encode_plan(cJSON *object, const sw_job_plan *plan)
{
    PUT_NUMBER(object, plan, scale);
    PUT_FLAG(object, plan, is_final);
    PUT_FLAG(object, plan, has_run);
    PUT_NUMBER(object, plan, end_s);
    cJSON *rows = json_put_array(object, "stretches");
    for (const sw_stretch *s = plan->stretches; s < plan->stretches + plan->stretch_count; s++) {
        cJSON *row = json_put_array(rows, NULL);
        const double fields[STRETCH_FIELDS] = {s->start_s, s->end_s, s->scale};
        for (size_t i = 0; i < STRETCH_FIELDS; i++)
            swi_json_put_short(row, NULL, fmin(fields[i], PLAN_TIME_MAX_S));
    }
}

char *swi_encode_job(const sw_job_record *job)
{
    sw_hold_record shared = {.arrival_wall_s = job->arrival_wall_s,
                             .hold = job->plan.hold,
                             .cpu = job->cpu,
                             .memory_gib = job->memory_gib,
                             .gpu = job->gpu};
    memcpy(shared.namespace_name, job->namespace_name, SW_NAME_SIZE);
    memcpy(shared.name, job->name, SW_NAME_SIZE);
    /* A job that has run is planned on even if nothing limits its next start. */
    shared.hold.start_s = fmin(shared.hold.start_s, PLAN_TIME_MAX_S);
    shared.hold.latest_start_s = fmin(shared.hold.latest_start_s, PLAN_TIME_MAX_S);
    cJSON *root = swi_hold_tree(&shared);
    json_put_text(root, "kind", job->kind);
    PUT_NUMBER(root, job, pods);
    PUT_FLAG(root, job, shifted);
    PUT_NUMBER(root, job, end_wall_s);
    PUT_FLAG(root, job, end_estimated);
    encode_terms(json_put_object(root, "terms"), job);
    encode_progress(json_put_object(root, "progress"), &job->progress);
    encode_plan(json_put_object(root, "plan"), &job->plan);
    return json_finish(root);
}

static int read_scale(json_reader *reader, const cJSON *object, const char *name, int least)
{
    return (int)swi_json_number(reader, object, name, least, SW_SCALE_MAX, least);
}

static void decode_terms(json_reader *reader, const cJSON *object, sw_job_record *job)
{
    job->duration_s = swi_read_amount(reader, object, "duration_s", 0);
    job->max_delay_s = swi_read_plan_time(reader, object, "max_delay_s", INFINITY);
    job->deadline_s = swi_read_plan_time(reader, object, "deadline_s", INFINITY);
    job->freedom = (sw_freedom){
        .pausable = swi_json_flag(reader, object, "pausable"),
        .resume_s = swi_json_number(reader, object, "resume_s", 0, SW_RESUME_MAX_S, 0),
        .max_scale = read_scale(reader, object, "max_scale", 1),
        .scale_efficiency = swi_json_number(reader, object, "scale_efficiency", 0, 1, 1)};
}

static sw_job_progress decode_progress(json_reader *reader, const cJSON *object)
{
    return (sw_job_progress){.scale = read_scale(reader, object, "scale", 0),
                             .since_s = swi_read_plan_time(reader, object, "since_s", 0),
                             .done_s = swi_read_amount(reader, object, "done_s", 0),
                             .stretches =
                                 (int)swi_json_number(reader, object, "stretches", 0, INT_MAX, 0),
                             .asked_scale = read_scale(reader, object, "asked_scale", 0),
                             .asked_s = swi_read_plan_time(reader, object, "asked_s", 0)};
}

static bool decode_stretch(const cJSON *row, sw_stretch *out)
{
    double fields[STRETCH_FIELDS];
    for (int i = 0; i < STRETCH_FIELDS; i++) {
        fields[i] = cJSON_GetNumberValue(cJSON_GetArrayItem(row, i));
        if (!(fabs(fields[i]) <= PLAN_TIME_MAX_S))
            return false;
    }
    if (fields[1] < fields[0] || fields[2] < 0 || fields[2] > SW_SCALE_MAX)
        return false;
    *out = (sw_stretch){fields[0], fields[1], (int)fields[2]};
    return true;
}

static void decode_plan(json_reader *reader, const cJSON *object, sw_job_plan *plan)
{
    plan->scale = read_scale(reader, object, "scale", 0);
    plan->is_final = swi_json_flag(reader, object, "is_final");
    plan->has_run = swi_json_flag(reader, object, "has_run");
    plan->end_s = swi_read_plan_time(reader, object, "end_s", INFINITY);
    const cJSON *rows = swi_json_child(reader, object, "stretches", cJSON_Array);
    const cJSON *row = rows ? rows->child : NULL;
    for (; row && plan->stretch_count < SW_STRETCHES_MAX; row = row->next)
        if (!decode_stretch(row, &plan->stretches[plan->stretch_count++]))
            swi_json_fault(reader, "stretches", "has an item that is not [start_s, end_s, scale]");
}

void swi_decode_job(json_reader *reader, sw_job_record *out)
{
    const cJSON *root = reader->root;
    sw_hold_record shared;
    swi_decode_hold(reader, root, &shared);
    memset(out, 0, sizeof *out);
    memcpy(out->namespace_name, shared.namespace_name, SW_NAME_SIZE);
    memcpy(out->name, shared.name, SW_NAME_SIZE);
    out->arrival_wall_s = shared.arrival_wall_s;
    out->plan.hold = shared.hold;
    out->cpu = shared.cpu;
    out->memory_gib = shared.memory_gib;
    out->gpu = shared.gpu;
    COPY_NAME(out->kind, reader, root, "kind", false);
    out->pods = (int)swi_json_number(reader, root, "pods", 1, SW_JOB_PODS_MAX, 1);
    out->shifted = swi_json_flag(reader, root, "shifted");
    out->end_wall_s = swi_read_time(reader, "end_wall_s", INFINITY);
    out->end_estimated = swi_json_flag(reader, root, "end_estimated");
    decode_terms(reader, swi_json_child(reader, root, "terms", cJSON_Object), out);
    out->progress = decode_progress(reader, swi_json_child(reader, root, "progress", cJSON_Object));
    decode_plan(reader, swi_json_child(reader, root, "plan", cJSON_Object), &out->plan);
}

sw_status sw_job_to_json(const sw_job_record *record, char **json)
{
    if (!record || !json || record->plan.stretch_count > SW_STRETCHES_MAX)
        return SW_EINVAL;
    *json = swi_encode_job(record);
    return *json ? SW_OK : SW_ENOMEM;
}

sw_status sw_job_from_json(const char *json, sw_job_record *record)
{
    if (!json || !record)
        return SW_EINVAL;
    json_reader reader;
    sw_job_record decoded;
    swi_json_open(&reader, json, strlen(json));
    swi_decode_job(&reader, &decoded);
    bool sound = !reader.fault[0];
    swi_json_close(&reader);
    if (sound)
        *record = decoded;
    return sound ? SW_OK : SW_EINVAL;
}
