/* What is known of the public clouds' regions, instance families and GPUs.
 * docs/reference/power-models.md gives the sources. Every function is thread-safe, and every text
 * and row that they give is static. */
#ifndef SUNWARD_CATALOGUE_H
#define SUNWARD_CATALOGUE_H

#include <sunward/cluster.h>

typedef struct {
    const char *name;
    double pue; /* The mean of its data centres. */
} sw_provider;

typedef struct {
    const char *name; /* As in the label topology.kubernetes.io/region. */
    const sw_provider *provider;
    const char *place;
    const char *zone; /* Its grid, as Electricity Maps names it: DE, SE-SE3, US-MIDA-PJM. */
    const char *watttime_zone; /* NULL if unknown. */
    double latitude_deg, longitude_deg;
} sw_region;

/* Also takes one of its availability zones, as eu-central-1a. NULL if unknown. */
const sw_region *sw_region_named(const char *name);
const sw_region *sw_region_at(size_t index); /* NULL past the last. */

typedef struct {
    const char *name;
    double idle_w, full_w;
    bool inferred; /* From its rated power alone. */
} sw_gpu_model;

/* Finds the model in a label such as NVIDIA-A100-SXM4-80GB or nvidia-tesla-t4. NULL if unknown. */
const sw_gpu_model *sw_gpu_model_named(const char *label);
const sw_gpu_model *sw_gpu_model_at(size_t index); /* NULL past the last. */

/* What is assumed of a node whose type nobody has described. */
typedef struct {
    size_t size;
    const sw_provider *provider;   /* NULL if the catalogue lacks its family. */
    const char *processor;         /* Likewise. The model is then sw_model_estimate's. */
    bool inferred;                 /* No rating of that processor is published. */
    const sw_gpu_model *gpu_model; /* NULL if unknown. */
    double cpu, memory_gib, gpu;
    sw_node_model model;
    double embodied_kg; /* CO2e: its share of what making its host emitted. */
} sw_hardware;

#define SW_HARDWARE_INIT            \
    {                               \
        .size = sizeof(sw_hardware) \
    }

/* The time over which a host's embodied carbon is usually spread. */
#define SW_HARDWARE_LIFE_S (4 * 365 * 86400.0)

/* Reads the node's type, cpu, memory_gib, gpu and gpu_model, and needs no name. The type may also
 * carry the GPU model, as in n1-standard-8/T4. With a cpu of 0 the size is the one that the type's
 * name gives, and SW_ENOTFOUND means that it gives none. Otherwise every valid node has an answer.
 */
sw_status sw_hardware_of(const sw_node *node, sw_hardware *out);

/* As sw_cluster_set_node_model, for a model that is only a guess. Like nodes without a model, such
 * nodes are priced at the cluster's mean watts for a core, so that no guess moves a pod. */
sw_status sw_cluster_set_guessed_model(sw_cluster *cluster, const char *type,
                                       const sw_node_model *model);
/* A node's model, with what a core and a GPU add as they are priced now. */
sw_status sw_cluster_priced_model(sw_cluster *cluster, sw_node_id node, sw_node_model *out);

#endif
