/* Numbers as text, whatever the locale. NaN, infinities and hexadecimal are not numbers here. */
#ifndef SIMULATOR_TEXT_NUMBER_H
#define SIMULATOR_TEXT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

/* Reads "-12.5" or "3e-6" at the start of text. Returns what follows it, or NULL. */
const char *number_prefix(const char *text, double *value);
bool number_parse(const char *text, double *value); /* All of the text. */
/* Reads `count` numbers, with the separator before each and NaN for one that is left out. Returns
 * what follows them, or NULL. */
const char *number_list(const char *text, char separator, double *values, size_t count);

/* The decimal marks that a number's spelling allows, as bits. */
typedef enum { MARK_NONE, MARK_POINT, MARK_COMMA, MARK_EITHER } decimal_marks;

/* Reads a number as spreadsheets write it in any country: "1,234.5", "1.234,5" or "1 234,5". Gives
 * its value under each mark that it allows. Only one such as "1.234" has two values. */
decimal_marks number_parse_local(const char *text, double *with_point, double *with_comma);
/* Reads a plain number, or a local one that has only one value. */
bool number_parse_typed(const char *text, double *value);

typedef struct {
    double least, most;
    const char *words; /* For "must be ...". */
} number_range;

extern const number_range range_quantity; /* From 0 to SW_QUANTITY_MAX. */
extern const number_range range_positive; /* Likewise, without 0. */
extern const number_range range_signed;   /* Up to SW_QUANTITY_MAX, of either sign. */
extern const number_range range_share;    /* From 0 to 1. */

static inline bool range_holds(const number_range *range, double value)
{
    return value >= range->least && value <= range->most;
}

#endif
