/* A pairing heap. */
#include "base/heap.h"

/* Joins two trees, either of which may be NULL. */
static swi_heap_entry *meld(swi_heap_entry *a, swi_heap_entry *b)
{
    if (!a || !b)
        return a ? a : b;
    bool b_leads = b->key < a->key || (b->key == a->key && b->order < a->order);
    swi_heap_entry *parent = b_leads ? b : a, *child = b_leads ? a : b;
    child->prev = parent;
    child->next = parent->child;
    if (child->next)
        child->next->prev = child;
    parent->child = child;
    return parent;
}

/* In pairs first, which is what keeps later removals cheap. */
static swi_heap_entry *meld_siblings(swi_heap_entry *first)
{
    swi_heap_entry *pairs = NULL, *all = NULL;
    while (first) {
        swi_heap_entry *second = first->next, *rest = second ? second->next : NULL;
        swi_heap_entry *pair = meld(first, second);
        pair->next = pairs;
        pairs = pair;
        first = rest;
    }
    while (pairs) {
        swi_heap_entry *rest = pairs->next;
        all = meld(all, pairs);
        pairs = rest;
    }
    return all;
}

void swi_heap_remove(swi_heap *heap, swi_heap_entry *entry)
{
    if (!entry->queued)
        return;
    entry->queued = false;
    if (entry == heap->first) {
        heap->first = NULL;
    } else {
        *(entry->prev->child == entry ? &entry->prev->child : &entry->prev->next) = entry->next;
        if (entry->next)
            entry->next->prev = entry->prev;
    }
    heap->first = meld(heap->first, meld_siblings(entry->child));
}

void swi_heap_put(swi_heap *heap, swi_heap_entry *entry, double key)
{
    swi_heap_remove(heap, entry);
    *entry = (swi_heap_entry){.key = key, .order = entry->order, .queued = true};
    heap->first = meld(heap->first, entry);
}
