#include "scenario/loader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const void **loader_memo(loader *l, const char *key_format, ...)
{
    char *key = NULL;
    va_list arguments;
    va_start(arguments, key_format);
    int length = vasprintf(&key, key_format, arguments);
    va_end(arguments);

    const size_t *known = name_index_find(&l->memo_indexes, must_have(length < 0 ? NULL : key));
    size_t index = known ? *known : l->memo_indexes.count;
    if (!known) {
        l->memos = must_grow(l->memos, &l->memo_capacity, index + 1, sizeof *l->memos);
        l->memos[index] = arena_calloc(l->memory, 1, sizeof **l->memos);
        *name_index_put(&l->memo_indexes, arena_strdup(l->memory, key)) = index;
    }
    free(key);
    return l->memos[index];
}

bool loader_read_file(loader *l, const setting *path, text_file *out, failure *why)
{
    /* A path given by --set is relative to the scenario too, so it means the same in both. */
    const char *found =
        arena_format(l->memory, "%s%s", *path->text == '/' ? "" : l->folder, path->text);
    if (!text_file_read(found, DATA_MIB_MAX, out, why))
        return why->exit_status == EXIT_BAD_INPUT && fail_setting(why, path, "%s", why->message);

    const void **listed = loader_memo(l, "input %s", path->text);
    if (!*listed)
        loader_list_input(l, path->text, out);
    *listed = path->text;
    return true;
}

void loader_list_input(loader *l, const char *path, const text_file *file)
{
    scenario *s = l->s;
    s->inputs = must_grow(s->inputs, &l->input_capacity, s->input_count + 1, sizeof *s->inputs);
    scenario_input *input = &s->inputs[s->input_count++];
    input->path = path;
    memcpy(input->sha256, file->sha256, sizeof input->sha256);
}

void loader_notice(loader *l, const char *text)
{
    scenario *s = l->s;
    const void **given = loader_memo(l, "notice %s", text);
    if (*given)
        return;
    *given = text;
    s->notices = must_grow(s->notices, &l->notice_capacity, s->notice_count + 1, sizeof text);
    s->notices[s->notice_count++] = text;
}

bool loader_look_up(const name_index *indexes, const setting *name, const char *section,
                    size_t *index, failure *why)
{
    const size_t *found = name_index_find(indexes, name->text);
    if (found) {
        *index = *found;
        return true;
    }
    const char *nearest = name_index_nearest(indexes, name->text);
    if (!nearest)
        return fail_setting(why, name, "\"%.80s\" is not defined under %s", name->text, section);
    return fail_setting(why, name, "\"%.80s\" is not defined under %s; the nearest is \"%s\"",
                        name->text, section, nearest);
}
