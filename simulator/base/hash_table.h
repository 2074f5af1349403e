/* uthash, exiting like the rest of the command when memory runs out. */
#ifndef SIMULATOR_BASE_HASH_TABLE_H
#define SIMULATOR_BASE_HASH_TABLE_H

#include "base/memory.h"

#define uthash_malloc(size) must_calloc(1, size)
#include <uthash.h>

#endif
