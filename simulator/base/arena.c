#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 64 << 10, SHARED_SIZE_MAX = 4 << 10 };

struct arena {
    void **owned;
    size_t owned_count, owned_capacity;
    char *block; /* Small allocations share it. */
    size_t block_used;
};

arena *arena_new(void)
{
    return must_calloc(1, sizeof(arena));
}

void arena_free(arena *memory)
{
    if (!memory)
        return;
    for (size_t i = 0; i < memory->owned_count; i++)
        free(memory->owned[i]);
    free(memory->owned);
    free(memory);
}

void *arena_adopt(arena *memory, void *allocated)
{
    memory->owned = must_grow(memory->owned, &memory->owned_capacity, memory->owned_count + 1,
                              sizeof *memory->owned);
    return memory->owned[memory->owned_count++] = allocated;
}

static void *allocate(arena *memory, size_t count, size_t item_size, size_t alignment)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SHARED_SIZE_MAX)
        return arena_adopt(memory, must_calloc(count, item_size));
    size_t start = (memory->block_used + alignment - 1) & ~(alignment - 1);
    if (!memory->block || start + size > BLOCK_SIZE) {
        memory->block = arena_adopt(memory, must_calloc(BLOCK_SIZE, 1));
        start = 0;
    }
    memory->block_used = start + size;
    return memory->block + start;
}

void *arena_calloc(arena *memory, size_t count, size_t item_size)
{
    return allocate(memory, count, item_size, alignof(max_align_t));
}

char *arena_strdup(arena *memory, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(allocate(memory, size, 1, 1), text, size);
}

char *arena_format(arena *memory, const char *format, ...)
{
    va_list measured, printed;
    va_start(measured, format);
    va_copy(printed, measured);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    char *text = allocate(memory, size, 1, 1);
    vsnprintf(text, size, format, printed);
    va_end(printed);
    va_end(measured);
    return text;
}
