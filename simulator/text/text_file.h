/* A whole input file as UTF-8, whether it was gzipped, UTF-16 or Windows-1252. */
#ifndef SIMULATOR_TEXT_TEXT_FILE_H
#define SIMULATOR_TEXT_TEXT_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/failure.h"

enum { SCENARIO_MIB_MAX = 16, DATA_MIB_MAX = 2048, LINE_MIB_MAX = 16 };

typedef struct {
    const char *path; /* Borrowed. */
    char *text;       /* Ends with its only NUL, and has no byte-order mark. */
    size_t size;
    char sha256[65]; /* Of the bytes as they are stored. */
} text_file;

/* Refuses a file that is, or unpacks to, more than mib_max. Release *out even after a failure. */
bool text_file_read(const char *path, size_t mib_max, text_file *out, failure *why);
bool text_file_from_memory(const char *name, const void *bytes, size_t size, text_file *out,
                           failure *why);
void text_file_release(text_file *file);

size_t text_line_at(const char *text, size_t offset); /* From 1. */

#endif
