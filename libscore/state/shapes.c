/* Node types, and the shapes that nodes take from them. */
#include <stdio.h>

#include "state/state.h"

double swi_used_cpu(const swi_shape *shape, const swi_resources *used)
{
    sw_activity activity = swi_activity_of(used);
    return sw_model_used_cpu(shape->model, &activity) * shape->model->core_speed;
}

double swi_working_w(const swi_shape *shape)
{
    return shape->curve.watts[shape->curve.count - 1] - shape->curve.watts[0];
}

double swi_extra_w(const swi_shape *shape, const swi_resources *used)
{
    sw_activity activity = swi_activity_of(used);
    return sw_model_extra_w(shape->model, &activity);
}

static void draw_curve(swi_shape *shape)
{
    shape->reference_cpu = shape->cpu * shape->model->core_speed;
    shape->curve =
        sw_model_curve(shape->model, shape->gpu, shape->site ? shape->site->inlet_c : NAN);
    swi_lines_from_curve(&shape->curve, shape->reference_cpu, &shape->lines);
}

void swi_shapes_follow_inlet(const swi_site *site)
{
    const swi_shape *last = NULL;
    for (const swi_node *node = site->nodes; node; node = node->site_next) {
        if (node->shape != last && node->shape->model->inlet_count)
            draw_curve(node->shape);
        last = node->shape;
    }
}

static void give_model(sw_cluster *cluster, swi_node_type *type, const sw_node_model *model)
{
    static const sw_activity some_of_each = {
        .memory_gib = 1, .gpu = 1, .disk_mb_per_s = 1, .network_mb_per_s = 1};
    type->model = *model;
    cluster->has_parts |= sw_model_extra_w(model, &some_of_each) > 0;
}

static const swi_node_type *estimate_for(sw_cluster *cluster, const char *size, double cpu,
                                         double memory_gib)
{
    swi_node_type *type = swi_names_find(cluster->estimates, size);
    if (!type && (type = swi_names_add(&cluster->estimates, size, sizeof *type))) {
        sw_node_model model = sw_model_estimate(cpu, memory_gib);
        give_model(cluster, type, &model);
    }
    return type;
}

swi_shape *swi_shape_for(sw_cluster *cluster, const sw_node *node, const swi_site *site)
{
    const swi_node_type *type = swi_names_find(cluster->node_types, node->type);
    /* A type that is not known yet may turn out to follow the temperature. */
    if (type && type->model.inlet_count == 0)
        site = NULL;
    /* Like machines differ a little in what they report. */
    double memory_gib = type ? 0 : round(node->memory_gib);
    char size[64], key[sizeof size + 64 + SW_NAME_SIZE];
    snprintf(size, sizeof size, "%.6f %.0f", node->cpu, memory_gib);
    snprintf(key, sizeof key, "%s %.6f %ld %s", size, node->gpu, site ? (long)site->index : -1,
             node->type);
    swi_shape *shape = swi_names_find(cluster->shapes, key);
    if (shape)
        return shape;

    bool estimated = !type;
    if (estimated && !(type = estimate_for(cluster, size, node->cpu, memory_gib)))
        return NULL;
    if (!(shape = swi_names_add(&cluster->shapes, key, sizeof *shape)))
        return NULL;
    snprintf(shape->type, sizeof shape->type, "%s", node->type);
    shape->cpu = node->cpu;
    shape->gpu = node->gpu;
    shape->site = site;
    shape->model = &type->model;
    shape->estimated = estimated;
    draw_curve(shape);
    return shape;
}

static sw_status set_model(sw_cluster *cluster, const char *name, const sw_node_model *model)
{
    swi_node_type *type = swi_names_find(cluster->node_types, name);
    if (!type && swi_names_count(cluster->node_types) >= SW_NODES_MAX)
        return SW_ELIMIT;
    if (!type && !(type = swi_names_add(&cluster->node_types, name, sizeof *type)))
        return SW_ENOMEM;
    give_model(cluster, type, model);
    swi_fleet_changed(cluster);

    SWI_EACH(swi_shape, shape, cluster->shapes) {
        if (strcmp(shape->type, name) != 0)
            continue;
        shape->model = &type->model;
        shape->estimated = false;
        draw_curve(shape);
    }
    for (sw_node_id id = 0; id < swi_id_count(cluster); id++) {
        swi_node *node = swi_node_at(cluster, id);
        if (node && node->shape->model == &type->model)
            swi_node_changed(cluster, node);
    }
    return SW_OK;
}

sw_status sw_cluster_set_node_model(sw_cluster *cluster, const char *type,
                                    const sw_node_model *given)
{
    sw_node_model model = SW_NODE_MODEL_INIT;
    if (!cluster || !swi_name_valid(type) || !swi_read_sized(&model, sizeof model, given) ||
        sw_model_check(&model) != SW_OK)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = set_model(cluster, type, &model);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

sw_status sw_cluster_set_node_type(sw_cluster *cluster, const char *name, const sw_curve *curve)
{
    if (!curve)
        return SW_EINVAL;
    sw_node_model model = SW_NODE_MODEL_INIT;
    model.curve = *curve;
    return sw_cluster_set_node_model(cluster, name, &model);
}
