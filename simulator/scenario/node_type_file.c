#include "scenario/node_type_file.h"

#include <string.h>

static bool read_types(loader *l, const setting *path, const setting **types, failure *why)
{
    static const number_range range_version = {NODE_TYPE_FILE_VERSION, NODE_TYPE_FILE_VERSION,
                                               "1, the newest that this Sunward reads"};
    const char *name;
    double version;
    const key_rule rules[] = {
        {"version", .required = true, .whole = &version, .range = &range_version},
        {"nodeTypes", .required = true, .map = types},
    };
    if (!setting_read(path, &(key_rule){"file", .text = &name}, why))
        return false;
    text_file file;
    const setting *root;
    bool ok = loader_read_file(l, path, &file, why) &&
              document_parse(file.text, file.path, true, l->memory, &root, why);
    text_file_release(&file);
    if (!ok)
        return false;
    /* A later version's new keys must not hide that it is one. */
    const setting *stated = setting_given(root, "version");
    return (!stated || setting_read(stated, &rules[0], why)) &&
           settings_read(root, "a file of node types", rules, COUNT_OF(rules), why);
}

static bool choose_type(const setting *types, const char *name, const setting *path,
                        const setting **chosen, failure *why)
{
    *chosen = types->count == 1 ? types->entries[0].value : setting_at(types, name);
    if (*chosen)
        return setting_read(*chosen, &(key_rule){"a node type", .map = chosen}, why);
    nearest_name nearest = {.wanted = name};
    for (size_t i = 0; i < types->count; i++)
        nearest_name_offer(&nearest, types->entries[i].key->text);
    if (!nearest.best)
        return fail_setting(why, path, "%s holds no node type", path->text);
    return fail_setting(why, path, "%s holds no node type \"%s\"; the nearest is \"%s\"",
                        path->text, name, nearest.best);
}

bool node_type_merge_file(loader *l, const setting_entry *type, const setting **merged,
                          failure *why)
{
    const setting *own = type->value, *path = setting_at(own, "file"), *types, *filed = NULL;
    *merged = own;
    if (!path)
        return true;
    if (setting_given(own, "file") && (!read_types(l, path, &types, why) ||
                                       !choose_type(types, type->key->text, path, &filed, why)))
        return false;

    size_t filed_count = filed ? filed->count : 0;
    setting *both = arena_calloc(l->memory, 1, sizeof *both);
    *both = *own;
    both->entries = arena_calloc(l->memory, own->count + filed_count, sizeof *both->entries);
    both->count = 0;
    for (size_t i = 0; i < own->count; i++)
        if (strcmp(own->entries[i].key->text, "file") != 0)
            both->entries[both->count++] = own->entries[i];
    for (size_t i = 0; i < filed_count; i++)
        if (!setting_at(both, filed->entries[i].key->text))
            both->entries[both->count++] = filed->entries[i];
    *merged = both;
    return true;
}
