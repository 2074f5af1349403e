/* Numbers as text, the same in every locale. */
#ifndef SIMULATOR_TEXT_NUMBER_TEXT_H
#define SIMULATOR_TEXT_NUMBER_TEXT_H

#include "format/decimal.h"

/* For programs: "-1234.5", rounded to `decimals`, with no trailing zeros and never "-0". Empty if
 * the value is not finite. Returns the length. */
size_t number_write(char text[NUMBER_SIZE], double value, int decimals);

/* Returned by value, so that several fit in one printf. */
typedef struct {
    char text[NUMBER_SIZE];
} number_text;

/* For people: "-1,234.50", or "n/a" if the value is not finite. */
number_text number_grouped(double value, int decimals);
/* "0 s", "4.2 min", "14 d". */
number_text number_duration(double duration_s);

#endif
