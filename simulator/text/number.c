#include "text/number.h"

#include <float.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <sunward/energy.h>

#include "base/memory.h"

enum { EXACT_DIGITS_MAX = 15, LOCAL_LENGTH_MAX = 128 };

const number_range range_quantity = {0, SW_QUANTITY_MAX, "from 0 to 1e12"};
const number_range range_positive = {DBL_MIN, SW_QUANTITY_MAX, "above 0 and at most 1e12"};
const number_range range_signed = {-SW_QUANTITY_MAX, SW_QUANTITY_MAX, "from -1e12 to 1e12"};
const number_range range_share = {0, 1, "a share from 0 to 1"};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *take_digits(const char *at, uint64_t *digits, int *count)
{
    for (; is_digit(*at); at++, ++*count)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

static inline const char *take_number(const char *text, double *value)
{
    static const double powers[EXACT_DIGITS_MAX + 1] = {
        1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    uint64_t digits = 0;
    int whole_count = 0, decimal_count = 0;
    const char *at = take_digits(text + (*text == '-' || *text == '+'), &digits, &whole_count);
    if (*at == '.')
        at = take_digits(at + 1, &digits, &decimal_count);
    if (whole_count + decimal_count == 0)
        return NULL;

    /* Both operands are exact, so the quotient is the nearest double, as strtod's would be. */
    if (whole_count + decimal_count <= EXACT_DIGITS_MAX && *at != 'e' && *at != 'E') {
        double size = (double)(int64_t)digits / powers[decimal_count];
        *value = *text == '-' ? 0 - size : size;
        return at;
    }
    char *end;
    *value = strtod(text, &end) + 0; /* The program never leaves the C locale. */
    return isfinite(*value) ? end : NULL;
}

const char *number_prefix(const char *text, double *value)
{
    return take_number(text, value);
}

const char *number_list(const char *text, char separator, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (*text++ != separator)
            return NULL;
        const char *rest = take_number(text, &values[i]);
        if (rest)
            text = rest;
        else
            values[i] = NAN;
    }
    return text;
}

bool number_parse(const char *text, double *value)
{
    const char *rest = number_prefix(text, value);
    return rest && !*rest;
}

static size_t prefix_length(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? length : 0;
}

/* The length of the separator at `at`, if a group of three digits follows it. */
static size_t group_separator(const char *at, char mark)
{
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t length = prefix_length(at, separators[i]);
        if (length && strspn(at + length, "0123456789") == 3)
            return length;
    }
    return 0;
}

static bool parse_with_mark(const char *text, char mark, double *value)
{
    char plain[LOCAL_LENGTH_MAX] = "", *to = plain;
    if (strlen(text) >= sizeof plain)
        return false;
    size_t minus_length = prefix_length(text, "\u2212");
    if (minus_length || *text == '-' || *text == '+') {
        *to++ = *text == '+' ? '+' : '-';
        text += minus_length ? minus_length : 1;
    }

    size_t leading = strspn(text, "0123456789");
    bool may_group = leading >= 1 && leading <= 3 && *text != '0';
    for (size_t skip; *text; text++) {
        if (may_group && (skip = group_separator(text, mark)))
            text += skip;
        if (*text == '.' && mark != '.')
            return false;
        may_group = may_group && is_digit(*text);
        *to++ = *text == mark ? '.' : *text;
    }
    return number_parse(plain, value);
}

decimal_marks number_parse_local(const char *text, double *with_point, double *with_comma)
{
    return (parse_with_mark(text, '.', with_point) ? MARK_POINT : MARK_NONE) |
           (parse_with_mark(text, ',', with_comma) ? MARK_COMMA : MARK_NONE);
}

bool number_parse_typed(const char *text, double *value)
{
    if (number_parse(text, value))
        return true;
    double with_point = 0, with_comma = 0;
    decimal_marks marks = number_parse_local(text, &with_point, &with_comma);
    *value = marks == MARK_COMMA ? with_comma : with_point;
    return marks == MARK_EITHER ? with_point == with_comma : marks != MARK_NONE;
}
