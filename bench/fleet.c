#include "fleet.h"

#include <stdio.h>
#include <stdlib.h>

enum { TYPE_COUNT = 4, CURVE_POINTS = 11 };

const sw_microgrid fleet_microgrid = {.battery = {5000, 0.1, 0.9, 2500, 2500},
                                      .max_import_w = INFINITY,
                                      .max_export_w = INFINITY,
                                      .pue = 1.1};

void require(sw_status status)
{
    if (status != SW_OK) {
        fprintf(stderr, "sunward-bench: %s\n", sw_strerror(status));
        exit(EXIT_FAILURE);
    }
}

/* Evenly spread over 0..1, with no pattern for a branch predictor to learn. */
static double scatter(size_t i)
{
    return fmod(fabs(sin((double)i) * 43758.5), 1);
}

static void add_site(fleet *f, const char *name, size_t index)
{
    float generation_w[SW_HORIZON_SLOTS], carbon[SW_HORIZON_SLOTS];
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
        double phase = 2 * M_PI * ((double)slot / 48 + scatter(index));
        generation_w[slot] = (float)fmax(4000 * sin(phase), 0);
        carbon[slot] = (float)((30 + 500 * scatter(index + 1)) * (1 - 0.3 * sin(phase)));
    }
    sw_site site = SW_SITE_INIT;
    site.name = name;
    site.microgrid = fleet_microgrid;
    site.time_s = FLEET_NOW_S;
    site.stored_wh = 2500;
    site.signals[SW_GENERATION_W] = generation_w[0];
    site.signals[SW_CARBON_G_PER_KWH] = carbon[0];
    site.forecasts[SW_GENERATION_W] = generation_w;
    site.forecasts[SW_CARBON_G_PER_KWH] = carbon;
    require(sw_cluster_set_site(f->cluster, &site));
}

void fleet_build(fleet *f)
{
    static const char *const types[TYPE_COUNT] = {"a", "b", "c", "d"};
    require(sw_cluster_new(1, &f->cluster));
    require(sw_policy_new("marginal", &f->marginal));
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        sw_curve curve = {.count = CURVE_POINTS};
        for (size_t i = 0; i < CURVE_POINTS; i++)
            curve.watts[i] = 60 + 250 * pow((double)i / (CURVE_POINTS - 1), 0.6 + 0.2 * type);
        require(sw_cluster_set_node_type(f->cluster, types[type], &curve));
    }

    for (size_t i = 0; i < FLEET_NODES; i++) {
        char site[32];
        snprintf(site, sizeof site, "site-%zu", i / FLEET_NODES_PER_SITE);
        snprintf(f->names[i], sizeof f->names[i], "node-%zu", i);
        if (i % FLEET_NODES_PER_SITE == 0)
            add_site(f, site, i);
        sw_node node = {.size = sizeof node,
                        .name = f->names[i],
                        .site = site,
                        .type = types[i % TYPE_COUNT],
                        .cpu = 32,
                        .memory_gib = 128,
                        .zone = types[i / FLEET_NODES_PER_SITE % 3]};
        require(sw_cluster_set_node(f->cluster, &node, &f->ids[i]));
        sw_pod pod = {
            .size = sizeof pod, .uid = node.name, .cpu = 28 * scatter(i), .utilization = 1};
        pod.service = i % 10 < 3 ? "many" : i == 3 || i == 9 ? "few" : NULL;
        require(sw_cluster_set_pod(f->cluster, &pod, node.name, FLEET_NOW_S - 9000 * scatter(i)));
    }
}

void fleet_release(fleet *f)
{
    sw_policy_free(f->marginal);
    sw_cluster_free(f->cluster);
}
