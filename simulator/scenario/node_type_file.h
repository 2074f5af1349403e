/* A file of node types, as `sunward fit` writes it and a type's `file` key names it. */
#ifndef SIMULATOR_SCENARIO_NODE_TYPE_FILE_H
#define SIMULATOR_SCENARIO_NODE_TYPE_FILE_H

#include "scenario/loader.h"

enum { NODE_TYPE_FILE_VERSION = 1 };

/* Gives the type's own keys but `file`, and then those of its file that it lacks. */
bool node_type_merge_file(loader *l, const setting_entry *type, const setting **merged,
                          failure *why);

#endif
