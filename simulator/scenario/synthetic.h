/* Made-up series and workloads: plausible, and measured nowhere. What they hold at a given time
 * depends on the seed, and never on the length of the run. */
#ifndef SIMULATOR_SCENARIO_SYNTHETIC_H
#define SIMULATOR_SCENARIO_SYNTHETIC_H

#include <stdint.h>

#include "base/arena.h"
#include "scenario/trace.h"

typedef struct {
    uint64_t seed;                      /* Places with the same seed have the same weather. */
    double latitude_deg, longitude_deg; /* North and east are positive. */
} synthetic_place;

typedef struct {
    const char *name;
    double usual_level;
    bool level_is_share;
    double (*at)(const synthetic_place *place, double level, double time_s);
} synthetic_model;

#define SYNTHETIC_MODEL_NAMES "solar, wind, carbon or price"
const synthetic_model *synthetic_model_named(const char *name); /* NULL if there is none. */

/* The pods that arrive within duration_s of start_s. The arena owns them. */
trace synthetic_workload(uint64_t seed, double pods_per_day, double start_s, double duration_s,
                         arena *memory);

#endif
