/* --set KEY=VALUE. Each mapping or list on the way to the key is copied, so that nothing changes
 * for whatever shares it through an alias or through siteDefaults. */
#include "text/document.h"

#include <stdlib.h>
#include <string.h>

#include "text/names.h"

typedef struct {
    arena *memory;
    const char *origin;
    const setting *replacement;
    const setting *sites, *site_defaults;
} override;

/* Where the first part of a dotted key leads. */
typedef struct {
    size_t position; /* The collection's count for a new key. */
    size_t length;   /* Of that part; 0 until it is found. */
} step;

static const char *entry_name(const setting_entry *entry)
{
    const setting *name = entry->key ? entry->key : setting_at(entry->value, "name");
    return name ? name->text : "";
}

/* A name may itself hold dots, as in nodeTypes.m5.large.cpu, so the longest that fits wins. */
static step step_by_name(const setting *from, const char *path)
{
    step found = {.position = from->count};
    for (size_t i = 0; i < from->count; i++) {
        const char *name = entry_name(&from->entries[i]);
        size_t length = strlen(name);
        if (strncasecmp(path, name, length) != 0 || (path[length] != '.' && path[length]))
            continue;
        if (length > found.length ||
            (length > 0 && length == found.length && !strncmp(path, name, length)))
            found = (step){i, length};
    }
    return found;
}

static bool step_by_index(const override *o, const setting *list, const char *part, step *found,
                          failure *why)
{
    size_t digits = strspn(part, "0123456789");
    found->position = strtoul(part, NULL, 10);
    if (!part[digits] && found->position < list->count)
        return true;
    nearest_name nearest = {.wanted = part};
    for (size_t i = 0; i < list->count; i++)
        nearest_name_offer(&nearest, entry_name(&list->entries[i]));
    if (part[digits] && nearest.best && *nearest.best)
        return fail_at(why, o->origin, 0,
                       "nothing in the list is named \"%s\"; the nearest is \"%s\"", part,
                       nearest.best);
    return fail_at(why, o->origin, 0, "the list has no item %s; it has %zu, counted from 0", part,
                   list->count);
}

static setting *new_setting(const override *o, setting_kind kind, const char *text)
{
    setting *v = arena_calloc(o->memory, 1, sizeof *v);
    *v = (setting){.kind = kind, .text = text, .origin = o->origin};
    return v;
}

/* With room for one more entry. */
static setting *copy_collection(const override *o, const setting *original)
{
    setting *copy = new_setting(o, SETTING_MAP, "");
    if (original && original->kind != SETTING_NULL)
        *copy = *original;
    const setting_entry *entries = copy->entries;
    copy->entries = arena_calloc(o->memory, copy->count + 1, sizeof *copy->entries);
    for (size_t i = 0; i < copy->count; i++)
        copy->entries[i] = entries[i];
    return copy;
}

/* Points *slot, which may be NULL, to a copy in which `path` has the replacement. A key that it
 * lacks starts from the one in `inherited`. */
static bool assign(const override *o, const setting **slot, const char *path,
                   const setting *inherited, failure *why)
{
    bool is_site_list = *slot && *slot == o->sites;
    if (*slot && (*slot)->kind == SETTING_TEXT)
        return fail_at(why, o->origin, 0, "\"%s\" cannot be set inside the plain value \"%.80s\"",
                       path, (*slot)->text);
    setting *copy = copy_collection(o, *slot);
    *slot = copy;

    step next = step_by_name(copy, path);
    if (next.length == 0) {
        next.length = strcspn(path, ".");
        const char *part = arena_format(o->memory, "%.*s", (int)next.length, path);
        if (copy->kind == SETTING_MAP)
            copy->entries[copy->count++] =
                (setting_entry){new_setting(o, SETTING_TEXT, part), setting_at(inherited, part)};
        else if (!step_by_index(o, copy, part, &next, why))
            return false;
    }
    const setting **inner = &copy->entries[next.position].value;
    if (path[next.length])
        return assign(o, inner, path + next.length + 1, is_site_list ? o->site_defaults : NULL,
                      why);
    *inner = o->replacement;
    return true;
}

static bool is_dotted_key(const char *key)
{
    for (int depth = 0; depth < DOCUMENT_DEPTH_MAX; depth++) {
        size_t length = strcspn(key, ".");
        if (length == 0 || !key[length])
            return length > 0;
        key += length + 1;
    }
    return false;
}

bool document_override(const setting **root, const char *assignment, arena *memory, failure *why)
{
    override o = {
        .memory = memory,
        .origin = arena_format(memory, "--set %.200s", assignment),
        .sites = setting_at(*root, "sites"),
        .site_defaults = setting_at(*root, "siteDefaults"),
    };
    char *key = arena_strdup(memory, assignment), *equals = strchr(key, '=');
    if (equals)
        *equals = '\0';
    if (!equals || !equals[1] || !is_dotted_key(key))
        return fail_at(why, o.origin, 0,
                       "write KEY=VALUE, as in siteDefaults.battery.capacityWh=5000");
    return document_parse(equals + 1, o.origin, false, memory, &o.replacement, why) &&
           assign(&o, root, key, NULL, why);
}
