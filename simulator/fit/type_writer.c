/* Writes what scenario/node_type_file.h reads. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fit/fitted_types.h"
#include "scenario/node_type_file.h"
#include "text/number_text.h"

#define FIRST_LINE "# Node types, by sunward fit.\n"

static number_text plain(double value, int decimals)
{
    number_text number;
    number_write(number.text, value, decimals);
    return number;
}

static void write_curve(const sw_curve *curve, FILE *to)
{
    for (size_t i = 0; i < curve->count; i++)
        fprintf(to, "%s%s", i ? ", " : "[", plain(curve->watts[i], 2).text);
    fputs("]\n", to);
}

static void write_components(const fitted_type *type, FILE *to)
{
    const sw_node_model *model = &type->outcome.model;
    const struct {
        const char *key;
        double rate;
    } parts[MEASURE_COUNT] = {
        [MEASURE_MEMORY_GIB] = {"memoryWPerGiB", model->memory_w_per_gib},
        [MEASURE_GPU] = {"gpuFullW", model->gpu_full_w},
        [MEASURE_DISK_MB_PER_S] = {"diskJPerMB", model->disk_j_per_mb},
        [MEASURE_NETWORK_MB_PER_S] = {"networkJPerMB", model->network_j_per_mb},
    };
    const char *heading = "    components:\n";
    for (size_t m = FIRST_PART; m < MEASURE_COUNT; m++) {
        if (!extent_spans(&type->extent, m))
            continue;
        fprintf(to, "%s      %s: %s%s\n", heading, parts[m].key, plain(parts[m].rate, 6).text,
                m == MEASURE_GPU ? " # Above idle, which is part of watts." : "");
        heading = "";
    }
}

static void write_type(const fitted_type *type, FILE *to)
{
    const fit_outcome *outcome = &type->outcome;
    const sw_node_model *model = &outcome->model;
    fprintf(to, "  \"%s\": # A %s through %zu samples, with a held-out RMS error of %s W.\n",
            type->name, fit_method_names[outcome->chosen], type->samples->count,
            plain(fit_error_rms_w(&outcome->held_out[outcome->chosen]), 2).text);
    if (type->cpu > 0)
        fprintf(to, "    cpu: %s\n", plain(type->cpu, 3).text);
    if (type->memory_gib > 0)
        fprintf(to, "    memory: %sGi\n", plain(type->memory_gib, 6).text);
    fputs("    watts: ", to);
    write_curve(&model->curve, to);
    if (model->inlet_count > 0)
        fputs("    wattsByInletC:\n", to);
    for (size_t i = 0; i < model->inlet_count; i++) {
        fprintf(to, "      %s: ", plain(model->inlet_c[i], 2).text);
        write_curve(&model->inlet_curves[i], to);
    }
    write_components(type, to);
}

void fit_write_types(const fitted_types *types, FILE *to)
{
    fprintf(to, FIRST_LINE "version: %d\nnodeTypes:\n", NODE_TYPE_FILE_VERSION);
    for (size_t i = 0; i < types->count; i++)
        write_type(&types->items[i], to);
}

static bool may_replace(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    FILE *file = S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char line[sizeof FIRST_LINE];
    bool ours = !fgets(line, sizeof line, file) || strcmp(line, FIRST_LINE) == 0;
    fclose(file);
    return ours;
}

bool fit_save_types(const fitted_types *types, const char *path, failure *why)
{
    if (!may_replace(path))
        return fail_at(why, path, 0, "sunward fit did not write this, so it will not replace it");
    const char *draft = arena_format(types->samples->memory, "%s.%d.new", path, (int)getpid());
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return fail_at(why, path, 0, "cannot write there: %s", strerror(errno));
    fit_write_types(types, file);
    bool written = !ferror(file);
    if (fclose(file) == 0 && written && rename(draft, path) == 0)
        return true;
    int error = errno;
    unlink(draft);
    return fail_system(why, "cannot write %s: %s", path, strerror(error));
}
