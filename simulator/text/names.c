#include "text/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <sunward/status.h>

#include "base/large_buffer.h"

enum { LABEL_LENGTH_MAX = 63, COMPARED_LENGTH_MAX = 64 };

struct name_slot {
    const char *name;
    uint64_t hash;
    size_t number;
};

uint64_t name_hash(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a. */
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return hash ^ (hash >> 32);
}

/* The name's slot, or the free one where it belongs. */
static struct name_slot *slot_for(const name_index *index, const char *name, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        struct name_slot *slot = &index->slots[i & (index->capacity - 1)];
        if (!slot->name || (slot->hash == hash && strcmp(slot->name, name) == 0))
            return slot;
    }
}

void name_index_reserve(name_index *index, size_t count)
{
    if (count * 4 <= index->capacity * 3)
        return;
    name_index old = *index;
    for (index->capacity = 16; count * 4 > index->capacity * 3;)
        index->capacity *= 2;
    size_t size = index->capacity * sizeof *index->slots;
    index->slots = memset(large_buffer(size), 0, size);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].name)
            *slot_for(index, old.slots[i].name, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

size_t *name_index_put(name_index *index, const char *name)
{
    name_index_reserve(index, index->count + 1);
    uint64_t hash = name_hash(name);
    struct name_slot *slot = slot_for(index, name, hash);
    if (!slot->name) {
        *slot = (struct name_slot){.name = name, .hash = hash};
        index->count++;
    }
    return &slot->number;
}

size_t *name_index_find(const name_index *index, const char *name)
{
    struct name_slot *slot = index->count ? slot_for(index, name, name_hash(name)) : NULL;
    return slot && slot->name ? &slot->number : NULL;
}

void name_index_release(name_index *index)
{
    free(index->slots);
    *index = (name_index){0};
}

static int lower(char c)
{
    return tolower((unsigned char)c);
}

static const char *skip_punctuation(const char *text)
{
    while (*text && isascii(*text) && !isalnum((unsigned char)*text))
        text++;
    return text;
}

bool names_alike(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (lower(*a) != lower(*b))
            return false;
        if (!*a)
            return true;
    }
}

char *name_fold(char *name)
{
    char *to = name;
    for (const char *from = name; *(from = skip_punctuation(from)); from++)
        *to++ = (char)lower(*from);
    *to = '\0';
    return name;
}

/* Edits that turn one name into the other. Changing a letter counts as dropping one and adding
 * one, which keeps "capacity" nearer to "capacityWh" than to any unrelated short key. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, COMPARED_LENGTH_MAX), b_length = strnlen(b, COMPARED_LENGTH_MAX);
    size_t common[COMPARED_LENGTH_MAX + 1] = {0};
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = 0;
        for (size_t j = 1; j <= b_length; j++) {
            size_t above = common[j];
            if (lower(a[i]) == lower(b[j - 1]))
                common[j] = diagonal + 1;
            else if (common[j - 1] > above)
                common[j] = common[j - 1];
            diagonal = above;
        }
    }
    size_t edits = a_length + b_length - 2 * common[b_length];
    return 1000 * edits / (a_length + b_length + 1); /* Per thousand letters. */
}

void nearest_name_offer(nearest_name *search, const char *known)
{
    size_t distance = edit_distance(search->wanted, known);
    if (!search->best || distance < search->distance) {
        search->best = known;
        search->distance = distance;
    }
}

const char *name_index_nearest(const name_index *index, const char *wanted)
{
    nearest_name nearest = {.wanted = wanted};
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].name)
            nearest_name_offer(&nearest, index->slots[i].name);
    return nearest.best;
}

static bool is_word(const char *text, size_t length, const char *inner, bool allow_upper)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        bool at_end = i == 0 || i == length - 1;
        if (!(isdigit(c) || islower(c) || (allow_upper && isupper(c)) ||
              (!at_end && strchr(inner, c))))
            return false;
    }
    return length > 0;
}

bool is_label_value(const char *name)
{
    return strlen(name) <= LABEL_LENGTH_MAX && is_word(name, strlen(name), "-_.", true);
}

bool is_dns_label(const char *name)
{
    return strlen(name) <= LABEL_LENGTH_MAX && is_word(name, strlen(name), "-", false);
}

bool is_dns_name(const char *name)
{
    for (const char *part = name;;) {
        size_t length = strcspn(part, ".");
        if (!is_word(part, length, "-", false))
            return false;
        if (!part[length])
            return strlen(name) < SW_NAME_SIZE;
        part += length + 1;
    }
}
