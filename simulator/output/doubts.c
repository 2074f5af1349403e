#include "output/doubts.h"

#include <stdlib.h>

#include <sunward/belief.h>

#include "base/memory.h"
#include "engine/books.h"

enum { NAMED_MAX = 3 };

static void print_stay(const scenario *s, const run_stay *stay, FILE *to)
{
    char text[SW_DOUBTS_TEXT_SIZE];
    pod_as_believed(s, stay, NULL, text);
    fprintf(to, "sunward: note: pod %s on %s: %s", s->workload.pods[stay->pod].name,
            s->nodes[stay->node].name, text);
    if (stay->doubts & SW_DOUBT_STARTS)
        fprintf(to, "%s" SW_DOUBT_STARTS_TEXT, *text ? " " : "");
    fputc('\n', to);
}

void doubts_print(const comparison *runs, FILE *to)
{
    const scenario *s = runs->scenario;
    bool *noted = must_calloc(s->workload.count, sizeof *noted);
    size_t count = 0;
    for (const run_result *run = runs->results; run < runs->results + runs->result_count; run++) {
        for (size_t i = 0; i < run->stay_count; i++) {
            const run_stay *stay = &run->stays[i];
            if (!stay->doubts || noted[stay->pod])
                continue;
            noted[stay->pod] = true;
            if (count++ < NAMED_MAX)
                print_stay(s, stay, to);
        }
    }
    if (count > NAMED_MAX)
        fprintf(to, "sunward: note: %zu pods in all state what is not possible\n", count);
    free(noted);
}
