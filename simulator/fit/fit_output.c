#include "fit/fitted_types.h"
#include "text/json.h"
#include "text/number_text.h"
#include "text/text_table.h"

enum { JSON_VERSION = 1 };

/* Beyond these shares of the CPU, a curve that was not measured is a guess worth a note. */
#define MEASURED_FROM 0.15
#define MEASURED_TO 0.85

typedef struct {
    size_t samples;
    fit_error validated[METHOD_COUNT], held_out[METHOD_COUNT];
    size_t chosen[METHOD_COUNT];
    fit_error chosen_held_out;
} pooled;

static pooled pool(const fitted_type *types, size_t count)
{
    pooled sum = {0};
    for (const fitted_type *type = types; type < types + count; type++) {
        const fit_outcome *outcome = &type->outcome;
        sum.samples += type->samples->count;
        sum.chosen[outcome->chosen]++;
        fit_error_add(&sum.chosen_held_out, &outcome->held_out[outcome->chosen]);
        for (fit_method method = 0; method < METHOD_COUNT; method++) {
            fit_error_add(&sum.validated[method], &outcome->validated[method]);
            fit_error_add(&sum.held_out[method], &outcome->held_out[method]);
        }
    }
    return sum;
}

static void add_held_out(text_table *table, const fit_error *error)
{
    double rows = (double)error->rows;
    text_table_add(table, "%s W", number_grouped(fit_error_rms_w(error), 2).text);
    text_table_add(table, "%s W", number_grouped(error->absolute_w / rows, 2).text);
    text_table_add(table, "%s%%", number_grouped(100 * error->relative / rows, 2).text);
}

void fit_print_errors(const fitted_types *types, FILE *to)
{
    static const char *const headings[] = {"method",     "validation RMS", "held-out RMS",
                                           "mean error", "of the draw",    "chosen"};
    pooled sum = pool(types->items, types->count);
    fprintf(to, "%s samples", number_grouped((double)sum.samples, 0).text);
    if (types->count > 1)
        fprintf(to, " of %s types", number_grouped((double)types->count, 0).text);
    fprintf(to, ", %s of them held out. Watts by cpu",
            number_grouped((double)sum.chosen_held_out.rows, 0).text);
    for (measure m = MEASURE_INLET_C; m < MEASURE_COUNT; m++)
        if (types->samples->has[m])
            fprintf(to, ", %s", measure_kinds[m].name);
    fputs(".\n\n", to);

    text_table table = {.column_count = COUNT_OF(headings), .label_count = 1};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        text_table_add(&table, "%s", headings[i]);
    for (fit_method method = 0; method < METHOD_COUNT; method++) {
        text_table_add(&table, "%s", fit_method_names[method]);
        text_table_add(&table, "%s W",
                       number_grouped(fit_error_rms_w(&sum.validated[method]), 2).text);
        add_held_out(&table, &sum.held_out[method]);
        if (types->count > 1)
            text_table_add(&table, "%zu", sum.chosen[method]);
        else
            text_table_add(&table, "%s", sum.chosen[method] ? "yes" : "no");
    }
    if (types->count > 1) {
        text_table_add(&table, "as chosen");
        text_table_add(&table, "-");
        add_held_out(&table, &sum.chosen_held_out);
        text_table_add(&table, "%zu", types->count);
    }
    text_table_finish(&table, to);
}

static void put_error(cJSON *parent, const char *key, const fit_error *error)
{
    cJSON *object = json_put_object(parent, key);
    json_put_number(object, "samples", (double)error->rows);
    json_put_number(object, "rms_w", fit_error_rms_w(error));
    json_put_number(object, "mean_w", error->absolute_w / (double)error->rows);
    json_put_number(object, "mean_share", error->relative / (double)error->rows);
}

static void put_errors(cJSON *object, const fitted_type *types, size_t count)
{
    pooled sum = pool(types, count);
    json_put_number(object, "samples", (double)sum.samples);
    put_error(object, "held_out", &sum.chosen_held_out);
    cJSON *methods = json_put_object(object, "methods");
    for (fit_method method = 0; method < METHOD_COUNT; method++) {
        cJSON *errors = json_put_object(methods, fit_method_names[method]);
        put_error(errors, "validation", &sum.validated[method]);
        put_error(errors, "held_out", &sum.held_out[method]);
    }
}

void fit_print_json(const fitted_types *types, FILE *to)
{
    cJSON *root = must_have(cJSON_CreateObject());
    json_put_number(root, "version", JSON_VERSION);
    json_put_number(root, "incomplete", (double)types->samples->incomplete);
    put_errors(root, types->items, types->count);
    cJSON *by_name = json_put_object(root, "types");
    for (const fitted_type *type = types->items; type < types->items + types->count; type++) {
        cJSON *object = json_put_object(by_name, type->name);
        json_put_text(object, "method", fit_method_names[type->outcome.chosen]);
        put_errors(object, type, 1);
    }
    json_print(root, to);
    cJSON_Delete(root);
}

static void print_type_notices(const fitted_type *type, const bool *has, FILE *to)
{
    double least = type->extent.least.of[MEASURE_CPU], most = type->extent.most.of[MEASURE_CPU];
    if (least > MEASURED_FROM || most < MEASURED_TO)
        fprintf(to,
                "sunward: note: %s was measured from %.0f%% to %.0f%% CPU use; beyond that its "
                "curve goes on at its mean slope\n",
                type->name, 100 * least, 100 * most);
    for (measure m = MEASURE_INLET_C; m < MEASURE_COUNT; m++)
        if (has[m] && !extent_spans(&type->extent, m))
            fprintf(to, "sunward: note: the %s of %s hardly varies, so its effect is unknown\n",
                    measure_kinds[m].name, type->name);
}

void fit_print_notices(const fitted_types *types, FILE *to)
{
    const sample_sets *all = types->samples;
    if (all->ignored) {
        fputs("sunward: note: these columns are ignored, unless --column names them: ", to);
        print_plain(to, all->ignored);
        fputc('\n', to);
    }
    if (all->unknown_unit) {
        fputs("sunward: note: this column has no known unit, and is read as watts: ", to);
        print_plain(to, all->unknown_unit);
        fputc('\n', to);
    }
    if (all->incomplete > 0)
        fprintf(to, "sunward: note: samples left out for lack of a value, most often of %s: %zu\n",
                sample_sets_most_lacking(all), all->incomplete);
    if (all->impossible > 0)
        fprintf(to,
                "sunward: note: samples left out as impossible, being out of range or many times "
                "off those at a like load: %zu\n",
                all->impossible);
    for (size_t i = 0; i < types->count; i++)
        print_type_notices(&types->items[i], types->samples->has, to);
}
