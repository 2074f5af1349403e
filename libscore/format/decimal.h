/* Numbers as text, the same in every locale, and several times as fast as printf. */
#ifndef LIBSCORE_FORMAT_DECIMAL_H
#define LIBSCORE_FORMAT_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>

enum { NUMBER_SIZE = 48, NUMBER_DECIMALS_MAX = 9 };

/* Rounds a finite value, and never gives "-0". For people, thousands are grouped and trailing zeros
 * kept. From 2^53 on it is printf's. Returns the length. */
size_t swi_decimal_write(char text[NUMBER_SIZE], double value, int decimals, bool for_people);

#endif
