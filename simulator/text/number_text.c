#include "text/number_text.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/units.h"

static const double powers_of_ten[NUMBER_DECIMALS_MAX + 1] = {1,   1e1, 1e2, 1e3, 1e4,
                                                              1e5, 1e6, 1e7, 1e8, 1e9};

static size_t write_decimal(char text[NUMBER_SIZE], double value, int decimals, bool for_people)
{
    assert(decimals >= 0 && decimals <= NUMBER_DECIMALS_MAX);
    double scaled = fabs(value) * powers_of_ten[decimals];
    if (scaled >= 0x1p53)
        return (size_t)snprintf(text, NUMBER_SIZE, "%.17g", value);

    uint64_t units = (uint64_t)(scaled + 0.5);
    bool negative = value < 0 && units > 0;
    for (; !for_people && decimals > 0 && units % 10 == 0; decimals--)
        units /= 10;

    char backwards[NUMBER_SIZE];
    size_t length = 0;
    for (int place = -decimals; units > 0 || place <= 0; place++, units /= 10) {
        if (place == 0 && decimals > 0)
            backwards[length++] = '.';
        else if (for_people && place > 0 && place % 3 == 0)
            backwards[length++] = ',';
        backwards[length++] = (char)('0' + units % 10);
    }
    if (negative)
        backwards[length++] = '-';
    for (size_t i = 0; i < length; i++)
        text[i] = backwards[length - 1 - i];
    text[length] = '\0';
    return length;
}

size_t number_write(char text[NUMBER_SIZE], double value, int decimals)
{
    text[0] = '\0';
    return isfinite(value) ? write_decimal(text, value, decimals, false) : 0;
}

number_text number_grouped(double value, int decimals)
{
    number_text out = {"n/a"};
    if (isfinite(value))
        write_decimal(out.text, value, decimals, true);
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
