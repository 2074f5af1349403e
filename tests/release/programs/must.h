/* These programs are compiled against the release's headers, and may use nothing newer. */
#ifndef TESTS_RELEASE_MUST_H
#define TESTS_RELEASE_MUST_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <sunward/status.h>

static inline void must_hold(int condition, const char *text)
{
    if (!condition) {
        fprintf(stderr, "failed: %s\n", text);
        exit(1);
    }
}

#define EXPECT(condition) must_hold(condition, #condition)
#define MUST(call) EXPECT((call) == SW_OK)
#define AWAIT(condition)                               \
    for (int tries = 0; !(condition); tries++) {       \
        must_hold(tries < 6000, "to see " #condition); \
        usleep(10000);                                 \
    }

#endif
