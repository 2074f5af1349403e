#include "text/exposition.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

void expose_metric(exposition *e, const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');
    bool counter = suffix && strcmp(suffix, "_total") == 0;
    fprintf(e->to, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, counter ? "counter" : "gauge");
    e->name = name;
}

static void put_label_value(FILE *to, const char *text)
{
    fputc('"', to);
    for (; *text; text++) {
        if (strchr("\\\"\n", *text))
            fputc('\\', to);
        fputc(*text == '\n' ? 'n' : *text, to);
    }
    fputc('"', to);
}

void expose_labelled(exposition *e, double value, const char *const *labels)
{
    if (!isfinite(value))
        return;
    fputs(e->name, e->to);
    for (size_t i = 0; labels[i]; i += 2) {
        fprintf(e->to, "%c%s=", i ? ',' : '{', labels[i]);
        put_label_value(e->to, labels[i + 1]);
    }
    fprintf(e->to, "%s %.15g\n", labels[0] ? "}" : "", value);
}

void expose_single(exposition *e, const char *name, const char *help, double value)
{
    expose_metric(e, name, help);
    expose(e, value, NULL);
}
