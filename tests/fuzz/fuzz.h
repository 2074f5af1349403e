/* What the fuzz targets share. A target reads nothing but its input, and opens no connection. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "text/text_file.h"

/* Each target defines this, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Ends a declaration. Other files then call the declared function in place of `name`. */
#define REPLACES(name) __asm__("__wrap_" #name)

/* For what must hold whatever the input is. */
#define require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* A copy with a NUL after it and no spare room, so that ASan sees a read beyond it. */
char *fuzz_text(const uint8_t *bytes, size_t size, arena *memory);
/* Likewise, as a file that has been read. */
text_file fuzz_file(const char *path, const uint8_t *bytes, size_t size, arena *memory);
/* Cuts the first part off *text, which is left empty after the last. */
char *fuzz_take(char **text, char separator);

/* Passes `ok` on. A refusal must blame the input, and say why. */
static inline bool fuzz_accepted(bool ok, const failure *why)
{
    require(ok || (why->exit_status == EXIT_BAD_INPUT && *why->message));
    return ok;
}

#endif
