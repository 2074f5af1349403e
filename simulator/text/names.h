/* Names: looking them up, checking them, and guessing what a misspelt one meant. */
#ifndef SIMULATOR_TEXT_NAMES_H
#define SIMULATOR_TEXT_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t name_hash(const char *name); /* The same on every machine. */

/* A number for each name. It borrows the names. A zeroed index is empty. */
typedef struct {
    struct name_slot *slots;
    size_t count, capacity;
} name_index;

/* Both return where the name's number is kept, which holds until the next name_index_put. */
size_t *name_index_put(name_index *index, const char *name);                 /* A new name has 0. */
size_t *name_index_find(const name_index *index, const char *name);          /* NULL if absent. */
const char *name_index_nearest(const name_index *index, const char *wanted); /* NULL if empty. */
void name_index_reserve(name_index *index, size_t count); /* Spares growing step by step. */
void name_index_release(name_index *index);

/* Whether two names differ at most in letter case, spaces and punctuation. */
bool names_alike(const char *a, const char *b);
/* Rewrites the name in place, so that names that are alike become equal. Returns it. */
char *name_fold(char *name);

/* Set `wanted`, offer each known name, and read `best`, which is NULL if none was offered. */
typedef struct {
    const char *wanted, *best;
    size_t distance;
} nearest_name;

void nearest_name_offer(nearest_name *search, const char *known);

/* Kubernetes' rules, each with its words for a message. */
#define LABEL_VALUE_RULE \
    "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
#define DNS_LABEL_RULE "at most 63 lower-case letters, digits and '-', with no '-' at either end"
#define DNS_NAME_RULE "letters, digits, '-' and '.', with a letter or digit on each side of a '.'"
bool is_label_value(const char *name);
bool is_dns_label(const char *name);
bool is_dns_name(const char *name);

#endif
