/* Memory for a whole file's worth of data. */
#ifndef SIMULATOR_BASE_LARGE_BUFFER_H
#define SIMULATOR_BASE_LARGE_BUFFER_H

#include "base/memory.h"

/* Not zeroed. It may be given to realloc and free. */
NEVER_NULL void *large_buffer(size_t size);

#endif
