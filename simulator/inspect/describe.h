/* Reads each kind of input, and adds what it found to a JSON object. The object's members are
 * plain values, arrays of those, or arrays of records that are all alike. */
#ifndef SIMULATOR_INSPECT_DESCRIBE_H
#define SIMULATOR_INSPECT_DESCRIBE_H

#include <cjson/cJSON.h>

#include "base/arena.h"
#include "base/arguments.h"
#include "series/series_time.h"

/* A NULL file stands for the built-in scenario. */
bool describe_scenario(const text_file *text, const text_list *overrides, cJSON *out, failure *why);
bool describe_series(const text_file *text, time_options times, arena *memory, cJSON *out,
                     failure *why);
bool describe_trace(const text_file *text, const char *format, arena *memory, cJSON *out,
                    failure *why);

/* The nodes that come with Alibaba's trace, as a guide to sizing a scenario for it. */
bool is_node_list(const text_file *text);
bool describe_node_list(const text_file *text, cJSON *out, failure *why);

#endif
