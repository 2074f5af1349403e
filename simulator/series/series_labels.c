#include "series/series_labels.h"

#include <string.h>

#include "base/memory.h"
#include "text/names.h"

void row_labels_add(row_labels *labels, const char *text, size_t line, arena *memory)
{
    if (!labels->first)
        labels->first = arena_strdup(memory, text);
    bool is_away = strcmp(text, labels->first) != 0;
    labels->returns += labels->is_away && !is_away;
    labels->is_away = is_away;
    if (is_away && !labels->second) {
        labels->second = arena_strdup(memory, text);
        labels->second_line = line;
    }
}

bool label_names_quantity(const char *name)
{
    static const char *const things[] = {
        "entity",   "statistic", "sensor",   "device", "meter",    "channel",   "register",
        "metric",   "series",    "variable", "field",  "quantity", "parameter", "measurement",
        "inverter", "site",      "zone",     "area",   "location", "host",      "instance",
    };
    static const char *const endings[] = {"", "id", "name"};
    for (size_t i = 0; i < COUNT_OF(things); i++) {
        for (size_t k = 0; k < COUNT_OF(endings); k++) {
            char whole[32];
            stpcpy(stpcpy(whole, things[i]), endings[k]);
            if (names_alike(name, whole))
                return true;
        }
    }
    return false;
}

bool row_labels_take_turns(const row_labels *labels, size_t row_count)
{
    /* A status changes seldom, and a remark or a second time never comes back. */
    enum { RETURNS_MIN = 2, ROWS_PER_RETURN_MAX = 10 };
    return labels->returns >= RETURNS_MIN && labels->returns * ROWS_PER_RETURN_MAX >= row_count;
}
