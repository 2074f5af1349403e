#include "text/document.h"

#include <string.h>

#include <yaml.h>

#include "text/names.h"
#include "text/text_file.h"

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event; /* The present one. */
    const char *text, *origin;
    bool count_lines;
    arena *memory;
    name_index anchors; /* Positions in `anchored`. */
    const setting **anchored;
    size_t anchored_count, anchored_capacity;
} builder;

/* A list or mapping that is still being read. */
typedef struct {
    setting *whole;
    size_t capacity;
    name_index keys; /* One more than each key's position. */
} collection;

static bool build(builder *b, int depth, const setting **out, failure *why);

const setting *setting_at(const setting *map, const char *key)
{
    const setting *in_other_case = NULL;
    for (size_t i = 0; map && map->kind == SETTING_MAP && i < map->count; i++) {
        const char *written = map->entries[i].key->text;
        if ((*written | 0x20) != (*key | 0x20) || strcasecmp(written, key) != 0)
            continue;
        if (strcmp(written, key) == 0)
            return map->entries[i].value;
        in_other_case = map->entries[i].value;
    }
    return in_other_case;
}

static size_t line_of(const builder *b, yaml_mark_t mark)
{
    return b->count_lines ? mark.line + 1 : 0;
}

#define fail_event(why, b, ...) \
    fail_at(why, (b)->origin, line_of(b, (b)->event.start_mark), __VA_ARGS__)

/* Names what cannot be seen on the line that libyaml refuses, or on the one before it. */
static const char *invisible_fault(const char *text, size_t line_index)
{
    const char *before = text;
    for (; *text && line_index > 0; line_index--) {
        before = text;
        text += strcspn(text, "\n");
        text += *text != '\0';
    }
    if (text[strspn(text, " ")] == '\t')
        return "; indent with spaces, not tabs";
    if (memmem(text, strcspn(text, "\n"), "\u00a0", 2))
        return "; the line has a no-break space";
    return memmem(before, (size_t)(text - before), "\u00a0", 2)
               ? "; the line above has a no-break space"
               : "";
}

static bool advance(builder *b, failure *why)
{
    yaml_parser_t *parser = &b->parser;
    yaml_event_delete(&b->event);
    if (yaml_parser_parse(parser, &b->event))
        return true;

    const char *problem = must_have((void *)parser->problem);
    yaml_mark_t mark = parser->problem_mark;
    if (parser->error == YAML_READER_ERROR)
        mark.line = text_line_at(b->text, parser->problem_offset) - 1;
    const char *hint = invisible_fault(b->text, mark.line);
    if (parser->context && parser->context_mark.line != mark.line)
        return fail_at(why, b->origin, line_of(b, mark), "bad YAML: %s %s from line %zu%s", problem,
                       parser->context, parser->context_mark.line + 1, hint);
    return fail_at(why, b->origin, line_of(b, mark), "bad YAML: %s%s", problem, hint);
}

static setting *new_setting(builder *b, setting_kind kind)
{
    setting *v = arena_calloc(b->memory, 1, sizeof *v);
    *v = (setting){.kind = kind,
                   .text = "",
                   .origin = b->origin,
                   .line = line_of(b, b->event.start_mark),
                   .weight = 1};
    return v;
}

static bool build_scalar(builder *b, const setting **out, failure *why)
{
    const char *text = (const char *)b->event.data.scalar.value;
    if (strlen(text) != b->event.data.scalar.length)
        return fail_event(why, b, "a value holds a NUL character");
    bool is_null = b->event.data.scalar.plain_implicit &&
                   (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
    setting *v = new_setting(b, is_null ? SETTING_NULL : SETTING_TEXT);
    v->text = arena_strdup(b->memory, text);
    *out = v;
    return true;
}

static void append(collection *c, setting_entry entry)
{
    setting *whole = c->whole;
    whole->entries = must_grow(whole->entries, &c->capacity, whole->count + 1, sizeof entry);
    whole->entries[whole->count++] = entry;
    if (entry.key)
        *name_index_put(&c->keys, entry.key->text) = whole->count;
}

/* Adds the keys that the mapping lacks, from a mapping or from each of a list of them. */
static bool merge(collection *c, const setting *from, bool may_be_list, failure *why)
{
    bool is_list = may_be_list && from->kind == SETTING_LIST;
    if (!is_list && from->kind != SETTING_MAP)
        return fail_setting(why, from, "<< takes a mapping or a list of mappings");
    for (size_t i = 0; i < from->count; i++) {
        if (is_list && !merge(c, from->entries[i].value, false, why))
            return false;
        if (!is_list && !name_index_find(&c->keys, from->entries[i].key->text))
            append(c, from->entries[i]);
    }
    return true;
}

static bool build_key(builder *b, const collection *c, int depth, const setting **key, failure *why)
{
    if (!build(b, depth, key, why))
        return false;
    if ((*key)->kind == SETTING_LIST || (*key)->kind == SETTING_MAP)
        return fail_setting(why, *key, "a key must be plain text");
    const size_t *earlier = name_index_find(&c->keys, (*key)->text);
    if (earlier && b->count_lines)
        return fail_event(why, b, "the key \"%.80s\" is a duplicate of line %zu", (*key)->text,
                          c->whole->entries[*earlier - 1].key->line);
    if (earlier)
        return fail_event(why, b, "the key \"%.80s\" is a duplicate", (*key)->text);
    return advance(b, why);
}

static bool build_entries(builder *b, collection *c, int depth, failure *why)
{
    const setting *merged = NULL;
    while (advance(b, why)) {
        if (b->event.type == YAML_SEQUENCE_END_EVENT || b->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(c, merged, true, why);
        setting_entry entry = {0};
        if ((c->whole->kind == SETTING_MAP && !build_key(b, c, depth, &entry.key, why)) ||
            !build(b, depth, &entry.value, why))
            return false;
        c->whole->weight += entry.value->weight;
        if (c->whole->weight > DOCUMENT_VALUES_MAX)
            return fail_event(why, b,
                              "with aliases expanded, there are more than the limit of %d values",
                              DOCUMENT_VALUES_MAX);
        if (!entry.key || strcmp(entry.key->text, "<<") != 0)
            append(c, entry);
        else if (merged)
            return fail_setting(why, entry.key, "the key \"<<\" is a duplicate; give it a list");
        else
            merged = entry.value;
    }
    return false;
}

static bool build_collection(builder *b, setting_kind kind, int depth, const setting **out,
                             failure *why)
{
    if (depth == DOCUMENT_DEPTH_MAX)
        return fail_event(why, b, "nested deeper than the limit of %d levels", DOCUMENT_DEPTH_MAX);
    collection c = {.whole = new_setting(b, kind)};
    bool ok = build_entries(b, &c, depth + 1, why);
    arena_adopt(b->memory, c.whole->entries);
    name_index_release(&c.keys);
    *out = c.whole;
    return ok;
}

static bool follow_alias(const builder *b, const setting **out, failure *why)
{
    const char *anchor = (const char *)b->event.data.alias.anchor;
    const size_t *position = name_index_find(&b->anchors, anchor);
    if (!position)
        return fail_event(why, b, "the alias *%.80s has no finished anchor before it", anchor);
    *out = b->anchored[*position];
    return true;
}

/* Builds the value that begins at the present event, and stops on its last event. */
static bool build(builder *b, int depth, const setting **out, failure *why)
{
    yaml_event_type_t type = b->event.type;
    if (type == YAML_ALIAS_EVENT)
        return follow_alias(b, out, why);
    const yaml_char_t *written = type == YAML_SCALAR_EVENT ? b->event.data.scalar.anchor
                                 : type == YAML_SEQUENCE_START_EVENT
                                     ? b->event.data.sequence_start.anchor
                                     : b->event.data.mapping_start.anchor;
    const char *anchor = written ? arena_strdup(b->memory, (const char *)written) : NULL;
    setting_kind kind = type == YAML_SEQUENCE_START_EVENT ? SETTING_LIST : SETTING_MAP;
    if (!(type == YAML_SCALAR_EVENT ? build_scalar(b, out, why)
                                    : build_collection(b, kind, depth, out, why)))
        return false;
    if (anchor) {
        b->anchored = must_grow(b->anchored, &b->anchored_capacity, b->anchored_count + 1,
                                sizeof *b->anchored);
        *name_index_put(&b->anchors, anchor) = b->anchored_count;
        b->anchored[b->anchored_count++] = *out;
    }
    return true;
}

static bool build_stream(builder *b, const setting **root, failure *why)
{
    *root = new_setting(b, SETTING_NULL);
    while (advance(b, why)) {
        if (b->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (b->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const setting *document;
        if (!advance(b, why) || !build(b, 0, &document, why))
            return false;
        if ((*root)->kind == SETTING_NULL)
            *root = document;
        else if (document->kind != SETTING_NULL)
            return fail_setting(why, document, "a second YAML document begins here; keep only one");
    }
    return false;
}

bool document_parse(const char *text, const char *origin, bool count_lines, arena *memory,
                    const setting **root, failure *why)
{
    builder b = {.text = text, .origin = origin, .count_lines = count_lines, .memory = memory};
    if (!yaml_parser_initialize(&b.parser))
        return fail_system(why, "libyaml could not start");
    yaml_parser_set_input_string(&b.parser, (const unsigned char *)text, strlen(text));
    bool ok = build_stream(&b, root, why);
    yaml_event_delete(&b.event);
    yaml_parser_delete(&b.parser);
    name_index_release(&b.anchors);
    free(b.anchored);
    return ok;
}

const setting *setting_given(const setting *map, const char *key)
{
    const setting *value = setting_at(map, key);
    return value && value->kind != SETTING_NULL ? value : NULL;
}
