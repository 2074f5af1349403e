/* The files of the time zone database. */
#include "fuzz.h"

#include "text/time_zone.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const double times_s[] = {-62135596800, 0, 1711846800, 4e9, 253402300799};
    arena *memory = arena_new();
    const time_zone *zone;
    if (time_zone_parse((const uint8_t *)fuzz_text(bytes, size, memory), size, memory, &zone))
        for (size_t i = 0; i < COUNT_OF(times_s); i++)
            require(isfinite(time_zone_offset_s(zone, times_s[i])));
    arena_free(memory);
    return 0;
}
