/* Small checks and bounds that the whole library shares. */
#ifndef LIBSCORE_BASE_CHECKS_H
#define LIBSCORE_BASE_CHECKS_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include <sunward/energy.h>

#define SWI_INPUT_MAX_BYTES 1e19
#define SWI_HOUR_S 3600.0
#define SWI_DAY_S 86400.0

/* False for NaN. */
static inline bool swi_within(double value, double low, double high)
{
    return value >= low && value <= high;
}

static inline bool swi_is_amount(double value)
{
    return swi_within(value, 0, SW_QUANTITY_MAX);
}

static inline bool swi_is_time(double time_s)
{
    return swi_within(time_s, -1e15, 1e15);
}

/* Unlike fmin and fmax, each of these is one instruction. They give `b` if either is NaN. */
static inline double swi_min(double a, double b)
{
    return a < b ? a : b;
}

static inline double swi_max(double a, double b)
{
    return a > b ? a : b;
}

/* NaN gives `low`. */
static inline double swi_clamp(double value, double low, double high)
{
    return swi_min(swi_max(value, low), high);
}

/* No struct will grow by more, so a larger size is a mistake, and its tail is not read. */
#define SWI_GROWTH_MAX_BYTES 4096

/* A public struct's stated size, or 0 if it is none. That of a newer caller may exceed ours. */
static inline size_t swi_stated_size(const void *sized, size_t our_size)
{
    size_t size = 0;
    if (sized)
        memcpy(&size, sized, sizeof size);
    return size > sizeof size && size <= our_size + SWI_GROWTH_MAX_BYTES ? size : 0;
}

/* Copies all that both have, but for the size. */
static inline void swi_copy_fields(void *to, const void *from, size_t size, size_t other_size)
{
    memcpy((char *)to + sizeof size, (const char *)from + sizeof size,
           (size < other_size ? size : other_size) - sizeof size);
}

/* Copies a caller's struct over one that holds the defaults. Fields that this version does not know
 * must be zero: it could not do what they ask. */
static inline bool swi_read_sized(void *defaults, size_t our_size, const void *given)
{
    size_t size = swi_stated_size(given, our_size);
    for (size_t i = our_size; i < size; i++)
        if (memcmp((const char *)given + i, "", 1) != 0)
            return false;
    if (size)
        swi_copy_fields(defaults, given, size, our_size);
    return size > 0;
}

/* Fills in a caller's struct, no further than its size. */
static inline bool swi_write_sized(void *given, const void *ours, size_t our_size)
{
    size_t size = swi_stated_size(given, our_size);
    if (size)
        swi_copy_fields(given, ours, size, our_size);
    return size > 0;
}

#endif
