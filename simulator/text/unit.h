/* Units of measure, as they are written in a column's name or beside a number. */
#ifndef SIMULATOR_TEXT_UNIT_H
#define SIMULATOR_TEXT_UNIT_H

#include <stdbool.h>

/* Each with its base unit. */
typedef enum {
    UNIT_NONE,
    UNIT_UNKNOWN,
    UNIT_MONEY,      /* A currency that does not say for how much energy. */
    UNIT_POWER,      /* W */
    UNIT_ENERGY,     /* Wh */
    UNIT_PRICE,      /* Whole currency per MWh */
    UNIT_INTENSITY,  /* g/kWh */
    UNIT_SHARE,      /* A fraction */
    UNIT_TEMPERATURE /* Degrees Celsius */
} unit_kind;

typedef struct {
    unit_kind kind;
    double factor, offset; /* amount * factor + offset is in the base unit. */
} unit;

static inline bool unit_is_known(unit u)
{
    return u.kind >= UNIT_POWER;
}

/* For a text that is nothing but a unit, such as "kW" or "[ct/kWh]". */
unit unit_parse(const char *text);
/* For a name such as "Power (kW)", "Import kWh" or "price_eur_per_mwh". Anything else in brackets
 * is an unknown unit, and so is one that the name only hints at. */
unit unit_of_name(const char *name);

enum { AMOUNT_PART_SIZE = 48 };

typedef struct {
    char number[AMOUNT_PART_SIZE], unit[AMOUNT_PART_SIZE];
} amount_text;

/* Cuts "1,05 kW" or "$0.08" in two. False unless it has both parts. Neither is checked. */
bool amount_split(const char *text, amount_text *out);

#endif
