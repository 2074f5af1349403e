#include "text/number_text.h"

#include <math.h>
#include <stdio.h>

#include "base/units.h"

size_t number_write(char text[NUMBER_SIZE], double value, int decimals)
{
    text[0] = '\0';
    return isfinite(value) ? swi_decimal_write(text, value, decimals, false) : 0;
}

number_text number_grouped(double value, int decimals)
{
    number_text out = {"n/a"};
    if (isfinite(value))
        swi_decimal_write(out.text, value, decimals, true);
    return out;
}

number_text number_duration(double duration_s)
{
    static const struct {
        const char *name;
        double seconds, from_s;
    } units[] = {{"d", DAY_S, 2 * DAY_S},
                 {"h", HOUR_S, HOUR_S},
                 {"min", MINUTE_S, MINUTE_S},
                 {"s", 1, -INFINITY}};

    size_t unit = 0;
    while (duration_s < units[unit].from_s)
        unit++;
    number_text out;
    size_t length = number_write(out.text, duration_s / units[unit].seconds, 1);
    snprintf(out.text + length, sizeof out.text - length, " %s", units[unit].name);
    return out;
}
