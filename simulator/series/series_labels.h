/* Finds a long-format file, in which a column of words says which quantity each row belongs to.
 * Sorted by time, its rows pass for one series. */
#ifndef SIMULATOR_SERIES_SERIES_LABELS_H
#define SIMULATOR_SERIES_SERIES_LABELS_H

#include "base/arena.h"

/* The words that one column has had. Starts as zeros. */
typedef struct {
    const char *first, *second; /* The first two that differ, or NULL. */
    size_t second_line;
    size_t returns; /* How often the first has come back after another. */
    bool is_away;
} row_labels;

void row_labels_add(row_labels *labels, const char *text, size_t line, arena *memory);

/* Whether a column of this name says what was measured or where, as "entity_id" does. */
bool label_names_quantity(const char *name);
/* Whether the words alternate as those of several sensors would. */
bool row_labels_take_turns(const row_labels *labels, size_t row_count);

#endif
