/* A part of a record as a scenario's keys: its sites with the charge that they began with, and its
 * nodes. Replays and the export both start from these. */
#ifndef SIMULATOR_REPORT_SCENARIO_KEYS_H
#define SIMULATOR_REPORT_SCENARIO_KEYS_H

#include "ledger/record_signals.h"

/* All but `series` and `workload`, with every value as text. The sites name their series as
 * recorded_signals does. The caller owns the tree. */
cJSON *scenario_keys_of(const record_part *part);

/* Then the node's GPUs draw nothing. The type is as written, and may be NULL. */
bool type_omits_gpus(const cJSON *type, const recorded_node *node);

#endif
