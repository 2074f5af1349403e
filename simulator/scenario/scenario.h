/* A scenario, checked and with all its data loaded. Read-only, so threads may share it. */
#ifndef SIMULATOR_SCENARIO_SCENARIO_H
#define SIMULATOR_SCENARIO_SCENARIO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sunward/baseline.h>
#include <sunward/catalogue.h>
#include <sunward/demand_charge.h>
#include <sunward/forecast.h>
#include <sunward/model.h>
#include <sunward/plant.h>
#include <sunward/policy.h>
#include <sunward/storage.h>

#include "base/failure.h"
#include "scenario/scenario_limit.h"
#include "scenario/scenario_services.h"
#include "scenario/trace.h"
#include "series/carbon_basis.h"
#include "series/series.h"
#include "text/text_file.h"
#include "text/time_zone.h"

typedef struct {
    const char *name;
    const struct setting *written; /* Its keys, with those of its file merged in. */
    double cpu, memory_gib, gpu;
    sw_node_model model;           /* Its nodes may sleep if the model does. */
    bool guessed;                  /* See sw_cluster_set_guessed_model. */
    const sw_hardware *catalogued; /* NULL unless it is only named, so that it has no keys. */
    double embodied_g_per_h;       /* Of making one, spread over its life. 0 unless it is stated. */
} scenario_node_type;

sw_status scenario_give_type(const scenario_node_type *type, sw_cluster *cluster);

typedef struct {
    const char *name;
    uint32_t site, type; /* Indexes into the scenario's arrays. */
    /* It is not there before from_s, nor from until_s on unless that is 0. Both count from the
     * start. */
    double from_s, until_s;
    bool closed; /* It takes only pods that are pinned to it. */
} scenario_node;

typedef struct {
    double peak_w;
    series output; /* Per unit of peak_w. */
    sw_series_kind kind;
} scenario_generator;

/* All of a site's generators and stores, its solar, wind and battery first. */
typedef struct {
    sw_plant plant; /* Has no matrices where the default dispatch will do. */
    sw_plant_state initial;
    const char *names[SW_ELEMENT_COUNT];
    scenario_generator generators[SW_GENERATORS_MAX];
    sw_storage_terms storage;
    const series *recorded_w[SW_STORES_MAX]; /* What planned stores really took. NULL for none. */
} scenario_plant;

/* A generator or store, and what buying it took. */
typedef struct {
    const char *name;
    bool is_store;
    double size;             /* Its peak watts, or the watt-hours that it holds. */
    double cost, embodied_g; /* NaN if not stated. */
    double lifetime_years;   /* 0 if it has no `purchase`. */
} scenario_equipment;

/* Every series has values that sw_signal_check accepts, and covers the run unless that is live.
 * Absent ones are 0. */
typedef struct {
    const char *name;
    const struct setting *written; /* Its keys, with siteDefaults merged in. */
    sw_microgrid microgrid;
    double initial_stored_wh;
    scenario_generator solar, wind;
    series other_load_w, carbon_g_per_kwh, price_per_mwh, export_price_per_mwh, renewable_share;
    /* NULL for most sites. With one, the battery and its charge above are sums over its stores. */
    const scenario_plant *plant;
    /* NULL for none. The charge is that of the site's battery, which is a plant's first store. */
    const series *measured_nodes_w, *measured_soc;
    const series *inlet_c; /* NULL for none. */
    bool autoscaled;
    const sw_region *region; /* NULL for none. */
    bool awaits_region;      /* It has `region: auto`, which serve has yet to replace. */
    double transfer_wh_per_gb;
    const time_zone *time_zone;
    sw_demand_tariff demand_tariff;
    scenario_equipment *equipment;
    size_t equipment_count;
    scenario_limit limit;
} scenario_site;

typedef struct {
    const char *name;
    uint32_t site; /* Where it is at the start. */
    double size_gb, copy_mb_per_s;
    bool movable;
} scenario_data_set;

static inline bool site_is_planned(const scenario_site *site)
{
    return site->plant && site->plant->storage.goal != SW_UNPLANNED;
}

/* For any index below SW_GENERATORS_MAX. One that is not built has a peak of 0. */
const scenario_generator *site_generator(const scenario_site *site, size_t index);

/* A file that the scenario was read from. */
typedef struct {
    const char *path; /* As the scenario spells it; for the scenario itself, its base name. */
    char sha256[65];
} scenario_input;

/* One setting under the scenario's `policies` key. */
typedef struct {
    const char *policy, *name, *value;
} scenario_parameter;

typedef struct {
    const char *name;
    bool synthetic;
    bool live;      /* Runs on wall time, from the present step on, for as long as any run may. */
    double start_s; /* Since 1970. */
    double duration_s, step_s;
    size_t step_count; /* The last step is shorter if step_s does not divide duration_s. */
    uint64_t seed;

    scenario_node_type *node_types;
    size_t node_type_count;
    scenario_site *sites;
    size_t site_count;
    scenario_node *nodes; /* Site by site. */
    size_t node_count;
    trace workload;      /* Only the pods that arrive before the end. */
    bool movable;        /* Its pods, but for those that are pinned. */
    double move_s;       /* How long a moving pod is on both nodes. */
    struct feed **feeds; /* Only a live scenario has any. Their values alone are not read-only. */
    size_t feed_count;
    carbon_basis basis; /* Of all the carbon series that state one. */
    scenario_input *inputs;
    size_t input_count;
    const char **notices; /* What the user should know of how it was read. */
    size_t notice_count;

    const struct setting *written; /* All its keys, after the overrides. */
    scenario_services services;
    scenario_data_set *data_sets;
    size_t data_set_count;
    bool has_links; /* Some pod of the workload has. */
    scenario_parameter *parameters;
    size_t parameter_count;
    sw_baseline_options baselines;
    struct arena *memory; /* Owns all of the above. */
} scenario;

/* A NULL path loads the built-in scenario. Each override is KEY=VALUE, with a dotted key. The
 * caller owns *out, which is NULL on failure. Thread-safe. */
bool scenario_load(const char *path, const char *const *overrides, size_t override_count,
                   scenario **out, failure *why);
/* Likewise, but a scenario with no start and no duration is live, and may have feeds. */
bool scenario_load_live(const char *path, const char *const *overrides, size_t override_count,
                        scenario **out, failure *why);
/* Likewise, from a file that has been read already. */
bool scenario_from_file(const text_file *file, const char *const *overrides, size_t override_count,
                        scenario **out, failure *why);
/* Series that are in memory already. `find` is false for a name that it lacks at that site. */
typedef struct {
    bool (*find)(const void *context, const char *name, size_t site, series *out);
    const void *context;
} given_series;

/* Likewise, from keys that need no file. Takes over the arena, in which they and the series lie. */
bool scenario_from_settings(const struct setting *root, given_series given, struct arena *memory,
                            scenario **out, failure *why);
void scenario_free(scenario *s); /* Accepts NULL. */

/* NULL if it has no such site. */
const scenario_site *scenario_site_named(const scenario *s, const char *name);

/* Prints each notice on a line of standard error. */
void scenario_print_notices(const scenario *s);

/* The named policy, with the parameters under the scenario's `policies` key. The caller owns it. */
bool scenario_policy(const scenario *s, const char *name, sw_policy **out, failure *why);

#endif
