/* The values under the key `node_types`. */
#include "store/schema/schema.h"

static void encode_watts(cJSON *object, const sw_curve *curve)
{
    cJSON *watts = json_put_array(object, "watts");
    for (size_t i = 0; i < curve->count; i++)
        swi_json_put_short(watts, NULL, curve->watts[i]);
}

char *swi_encode_model(const sw_node_model *model)
{
    cJSON *root = cJSON_CreateObject();
    encode_watts(root, &model->curve);
    PUT_NUMBER(root, model, core_speed);
    PUT_AMOUNT(root, model, memory_w_per_gib);
    PUT_AMOUNT(root, model, disk_j_per_mb);
    PUT_AMOUNT(root, model, network_j_per_mb);
    PUT_AMOUNT(root, model, gpu_idle_w);
    PUT_AMOUNT(root, model, gpu_full_w);

    cJSON *inlets = model->inlet_count ? json_put_array(root, "inlets") : NULL;
    for (size_t i = 0; i < model->inlet_count; i++) {
        cJSON *inlet = json_put_object(inlets, NULL);
        swi_json_put_short(inlet, "inlet_c", model->inlet_c[i]);
        encode_watts(inlet, &model->inlet_curves[i]);
    }
    if (model->sleeps) {
        cJSON *sleep = json_put_object(root, "sleep");
        PUT_NUMBER(sleep, &model->sleep, watts);
        PUT_NUMBER(sleep, &model->sleep, after_s);
        PUT_NUMBER(sleep, &model->sleep, wake_s);
    }
    return json_finish(root);
}

static void decode_watts(json_reader *reader, const cJSON *object, sw_curve *curve)
{
    const cJSON *watts = swi_json_child(reader, object, "watts", cJSON_Array);
    const cJSON *point = watts ? watts->child : NULL;
    for (; point && curve->count < SW_CURVE_POINTS_MAX; point = point->next)
        curve->watts[curve->count++] = cJSON_GetNumberValue(point);
    if (point || sw_curve_check(curve) != SW_OK)
        swi_json_fault(reader, "watts", "is not a list of 2 to 101 powers");
}

static void decode_inlets(json_reader *reader, sw_node_model *model)
{
    const cJSON *inlets = swi_json_child(reader, reader->root, "inlets", cJSON_Array);
    const cJSON *inlet = inlets ? inlets->child : NULL;
    for (; inlet && model->inlet_count < SW_INLET_CURVES_MAX; inlet = inlet->next) {
        size_t i = model->inlet_count++;
        model->inlet_c[i] = swi_json_number(reader, inlet, "inlet_c", -100, 100, REQUIRED);
        decode_watts(reader, inlet, &model->inlet_curves[i]);
        if (i > 0 && model->inlet_c[i] <= model->inlet_c[i - 1])
            swi_json_fault(reader, "inlets", "must go from cool to warm");
        if (model->inlet_curves[i].count != model->curve.count)
            swi_json_fault(reader, "inlets", "must each have as many watts as the type");
    }
    if (inlet)
        swi_json_fault(reader, "inlets", "has too many items");
}

void swi_decode_model(json_reader *reader, sw_node_model *out)
{
    const cJSON *root = reader->root;
    *out = (sw_node_model)SW_NODE_MODEL_INIT;
    decode_watts(reader, root, &out->curve);
    out->core_speed = swi_read_amount(reader, root, "core_speed", out->core_speed);
    out->memory_w_per_gib = swi_read_amount(reader, root, "memory_w_per_gib", 0);
    out->disk_j_per_mb = swi_read_amount(reader, root, "disk_j_per_mb", 0);
    out->network_j_per_mb = swi_read_amount(reader, root, "network_j_per_mb", 0);
    out->gpu_idle_w = swi_read_amount(reader, root, "gpu_idle_w", 0);
    out->gpu_full_w = swi_read_amount(reader, root, "gpu_full_w", 0);
    decode_inlets(reader, out);

    const cJSON *sleep = swi_json_child(reader, root, "sleep", cJSON_Object);
    if (sleep) {
        out->sleeps = true;
        out->sleep = (sw_sleep){
            .watts = swi_read_amount(reader, sleep, "watts", REQUIRED),
            .after_s = swi_read_amount(reader, sleep, "after_s", SW_SLEEP_ASSUMED.after_s),
            .wake_s = swi_read_amount(reader, sleep, "wake_s", SW_SLEEP_ASSUMED.wake_s),
        };
    }
    if (sw_model_check(out) != SW_OK)
        swi_json_fault(reader, "core_speed or gpu_full_w", "is out of range");
}
