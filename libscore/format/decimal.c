#include "format/decimal.h"

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

static const double powers_of_ten[NUMBER_DECIMALS_MAX + 1] = {1,   1e1, 1e2, 1e3, 1e4,
                                                              1e5, 1e6, 1e7, 1e8, 1e9};

size_t swi_decimal_write(char text[NUMBER_SIZE], double value, int decimals, bool for_people)
{
    assert(decimals >= 0 && decimals <= NUMBER_DECIMALS_MAX);
    double magnitude = fabs(value), scale = powers_of_ten[decimals];
    if (magnitude >= 0x1p53)
        return (size_t)snprintf(text, NUMBER_SIZE, "%.17g", value);

    /* Where scaling would lose digits, the whole part is set aside until the point is reached. */
    uint64_t whole = magnitude * scale < 0x1p52 ? 0 : (uint64_t)magnitude;
    uint64_t units = (uint64_t)((magnitude - (double)whole) * scale + 0.5);
    bool negative = value < 0 && whole + units > 0;
    for (; !for_people && decimals > 0 && units % 10 == 0; decimals--)
        units /= 10;

    char backwards[NUMBER_SIZE];
    size_t length = 0;
    for (int place = -decimals; units > 0 || place <= 0; place++, units /= 10) {
        if (place == 0)
            units += whole;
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
