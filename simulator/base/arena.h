/* Memory that is freed all at once. Like base/memory.h, it exits when there is none left. */
#ifndef SIMULATOR_BASE_ARENA_H
#define SIMULATOR_BASE_ARENA_H

#include "base/memory.h"

typedef struct arena arena;

NEVER_NULL arena *arena_new(void);
void arena_free(arena *memory); /* Accepts NULL. */

NEVER_NULL void *arena_calloc(arena *memory, size_t count, size_t item_size);
NEVER_NULL char *arena_strdup(arena *memory, const char *text);
NEVER_NULL PRINTF_LIKE(2) char *arena_format(arena *memory, const char *format, ...);
/* Takes over what malloc gave, and returns it. Accepts NULL. */
void *arena_adopt(arena *memory, void *allocated);

#endif
