#include "fuzz.h"

#include "series/tariff.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena *memory = arena_new();
    const setting *map;
    const tariff *rates;
    failure why = {0};
    bool ok = document_parse(fuzz_text(bytes, size, memory), "tariff", true, memory, &map, &why) &&
              tariff_read(map, 1, memory, &rates, &why);
    if (fuzz_accepted(ok, &why))
        for (int hour = 0; hour < 7 * 24; hour++)
            require(isfinite(tariff_at(rates, 1711846800.0 + hour * 3600)));
    arena_free(memory);
    return 0;
}
