/* A priority queue of entries that live inside their owners, so that it never allocates. */
#ifndef LIBSCORE_BASE_HEAP_H
#define LIBSCORE_BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct swi_heap_entry {
    double key;
    uint64_t order; /* Of equal keys, the lowest comes first. */
    bool queued;
    struct swi_heap_entry *child, *next;
    struct swi_heap_entry *prev; /* A first child's is its parent. */
} swi_heap_entry;

/* Starts zeroed. */
typedef struct {
    swi_heap_entry *first;
} swi_heap;

/* Adds the entry, or gives it a new key. */
void swi_heap_put(swi_heap *heap, swi_heap_entry *entry, double key);
void swi_heap_remove(swi_heap *heap, swi_heap_entry *entry); /* Harmless if it is not queued. */

#define SWI_OWNER(entry, type, member) ((type *)((char *)(entry)-offsetof(type, member)))

#endif
