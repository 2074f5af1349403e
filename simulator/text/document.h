/* A YAML document as a tree in which every value knows where it was written. */
#ifndef SIMULATOR_TEXT_DOCUMENT_H
#define SIMULATOR_TEXT_DOCUMENT_H

#include "base/arena.h"

enum { DOCUMENT_DEPTH_MAX = 32, DOCUMENT_VALUES_MAX = 10000000 };

typedef enum { SETTING_NULL, SETTING_TEXT, SETTING_LIST, SETTING_MAP } setting_kind;

typedef struct setting setting;

typedef struct {
    const setting *key; /* Text, or NULL in a list. */
    const setting *value;
} setting_entry;

/* Never changed once built, as aliases and overrides share it. */
struct setting {
    setting_kind kind;
    const char *text; /* As written; empty for a list or a mapping. */
    setting_entry *entries;
    size_t count;
    const char *origin; /* A file's path, or the --set that gave it. */
    size_t line;        /* 0 for a --set. */
    size_t weight;      /* The values in it, with aliases expanded. */
};

#define fail_setting(why, where, ...) fail_at(why, (where)->origin, (where)->line, __VA_ARGS__)

/* The arena owns the tree, which borrows `origin`. Merge keys (<<) are expanded. */
bool document_parse(const char *text, const char *origin, bool count_lines, arena *memory,
                    const setting **root, failure *why);

/* NULL if `map` is NULL, is no mapping, or lacks the key in any letter case. */
const setting *setting_at(const setting *map, const char *key);
/* Likewise, and NULL if its value is null. */
const setting *setting_given(const setting *map, const char *key);

/* Replaces *root by a scenario in which KEY=VALUE holds. */
bool document_override(const setting **root, const char *assignment, arena *memory, failure *why);

#endif
