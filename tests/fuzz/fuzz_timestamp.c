#include "fuzz.h"

#include "text/timestamp.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena *memory = arena_new();
    const char *text = fuzz_text(bytes, size, memory);
    for (date_order order = DATE_ORDER_UNKNOWN; order <= DATE_MONTH_FIRST; order++) {
        written_time time;
        double again_s;
        if (timestamp_parse_ordered(text, order, &time))
            require(timestamp_parse(timestamp_format(time.time_s).text, &again_s) &&
                    fabs(again_s - time.time_s) < 0.001);
    }
    arena_free(memory);
    return 0;
}
