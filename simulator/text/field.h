/* A named member of a struct. A table of fields describes a CSV file's columns or a JSON object's
 * keys, so that a new one is one line. */
#ifndef SIMULATOR_TEXT_FIELD_H
#define SIMULATOR_TEXT_FIELD_H

#include <stddef.h>
#include <string.h>

typedef enum { FIELD_NUMBER, FIELD_COUNT, FIELD_TEXT } field_kind;

typedef struct {
    const char *name;
    size_t offset;
    field_kind kind;
    int decimals; /* Kept in a CSV file. */
} field;

/* The kind follows from the member's type, so a table cannot disagree with its struct. */
#define FIELD_KIND(member) \
    _Generic(member, double : FIELD_NUMBER, size_t : FIELD_COUNT, const char * : FIELD_TEXT)
#define FIELD(name, type, member, decimals)                                     \
    {                                                                           \
        name, offsetof(type, member), FIELD_KIND(((type *)0)->member), decimals \
    }

/* Decimals that keep sums of many rows true to a thousandth of their unit. */
enum { TIME_DECIMALS = 6, POWER_DECIMALS = 4, AMOUNT_DECIMALS = 6, MONEY_DECIMALS = 9 };

static inline double field_number(const field *f, const void *record)
{
    const void *member = (const char *)record + f->offset;
    if (f->kind != FIELD_COUNT)
        return *(const double *)member;
    size_t count;
    memcpy(&count, member, sizeof count);
    return (double)count;
}

static inline const char *field_text(const field *f, const void *record)
{
    const void *member = (const char *)record + f->offset;
    return *(const char *const *)member;
}

#endif
