/* A run's stays, added up by namespace. Each service counts as a namespace of its own. */
#ifndef SIMULATOR_OUTPUT_NAMESPACE_USAGE_H
#define SIMULATOR_OUTPUT_NAMESPACE_USAGE_H

#include "engine/result.h"

typedef struct {
    uint32_t site; /* 0 unless by site. */
    const char *namespace_name;
    sw_usage usage;
    sw_usage transfer; /* What its links drew. It is a part of the site's other load. */
    bool has_pods;
} namespace_usage;

/* Rows in order of site and name, for the caller to free. */
namespace_usage *namespace_usage_of(const scenario *s, const run_result *run, bool by_site,
                                    size_t *count);

#endif
