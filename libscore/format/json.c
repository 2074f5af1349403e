#include "format/json.h"

#include <string.h>

#include "format/decimal.h"

enum { SHORT_DECIMALS = 6 };

/* Beyond this, the text would depend on the locale. */
static double within_exact_integers(double value)
{
    return copysign(fmin(fabs(value), 0x1p53), value);
}

void swi_json_put_short(cJSON *parent, const char *key, double value)
{
    if (!isfinite(value))
        return;
    char text[NUMBER_SIZE];
    swi_decimal_write(text, within_exact_integers(value), SHORT_DECIMALS, false);
    json_put(parent, key, cJSON_CreateRaw(text));
}

static int decimals_for_digits(const double *values, size_t count, int digits)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    double decimals = largest > 0 ? digits - 1 - floor(log10(largest)) : 0;
    return (int)fmin(fmax(decimals, 0), NUMBER_DECIMALS_MAX);
}

static void write_array(char *to, const double *values, size_t count, int decimals)
{
    *to++ = '[';
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            *to++ = ',';
        if (isfinite(values[i]))
            to += swi_decimal_write(to, values[i], decimals, false);
        else
            to = stpcpy(to, "null");
    }
    memcpy(to, "]", sizeof "]");
}

void swi_json_put_rounded(cJSON *parent, const char *key, const double *values, size_t count,
                          int digits)
{
    char *text = cJSON_malloc((count + 1) * NUMBER_SIZE);
    if (text)
        write_array(text, values, count, decimals_for_digits(values, count, digits));
    json_put(parent, key, text ? cJSON_CreateRaw(text) : NULL);
    cJSON_free(text);
}
