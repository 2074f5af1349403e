#include "base/large_buffer.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 << 20 };

/* Faulting in 4 KiB at a time takes as long as parsing what goes there. */
void *large_buffer(size_t size)
{
    if (size < HUGE_PAGE_SIZE / 4)
        return must_have(malloc(size ? size : 1));
    size = (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
    void *buffer = must_have(aligned_alloc(HUGE_PAGE_SIZE, size));
    madvise(buffer, size, MADV_HUGEPAGE); /* Only a hint. */
    return buffer;
}
