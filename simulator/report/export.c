#include "report/export.h"

#include "ledger/record_pods.h"
#include "output/archive.h"
#include "report/scenario_keys.h"
#include "report/yaml_writer.h"
#include "text/csv_writer.h"
#include "text/number_text.h"
#include "text/timestamp.h"

enum { FILES_OF_A_PART = SIGNAL_COUNT + 3 };

/* What one file holds. */
typedef struct {
    const record_part *part;
    free_pods pods;
    size_t signal;
} content;

static bool has_signal(const record_part *part, size_t signal)
{
    for (const cJSON *site = record_sites(part); site; site = site->next)
        if (written_signal(site, signal))
            return true;
    return false;
}

static const char *file_of(const record_part *part, size_t signal)
{
    return arena_format(part->whole->memory, "%s.csv", recorded_signals[signal].name);
}

/* Serve takes these keys for limits that may be set by hand. A simulation refuses them where they
 * have no limit to apply to. */
static void drop_idle_limit_keys(cJSON *root)
{
    for (const cJSON *site = json_at(root, "sites")->child; site; site = site->next) {
        cJSON *grid = cJSON_GetObjectItem(site, "grid");
        if (!written_signal(site, SIGNAL_LIMIT))
            cJSON_DeleteItemFromObject(grid, "limitReserve");
        if (!cJSON_GetObjectItem(grid, "maxImportW")) {
            cJSON_DeleteItemFromObject(grid, "overLimit");
            cJSON_DeleteItemFromObject(grid, "limitFirst");
        }
    }
}

static void write_scenario(FILE *to, const void *some_content)
{
    const record_part *part = ((const content *)some_content)->part;
    const char *basis = json_text_at(part->setup, "basis");
    cJSON *root = scenario_keys_of(part), *all = json_put_object(root, "series");
    drop_idle_limit_keys(root);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        if (!has_signal(part, i))
            continue;
        cJSON *one = json_put_object(all, recorded_signals[i].name);
        json_put_text(one, "file", file_of(part, i));
        if (i == SIGNAL_CARBON && *basis)
            json_put_text(one, "basis", basis);
    }
    json_put_text(json_put_object(root, "workload"), "file", "pods.csv");
    fputs("# Exported by sunward report. To run the pods where and when they really ran, add\n"
          "# --set workload.file=recorded.csv\n",
          to);
    yaml_write(to, root);
    cJSON_Delete(root);
}

static void write_pod(csv_writer *csv, const record_part *part, const trace_pod *pod)
{
    csv_put_number(csv, pod->arrival_s, TIME_DECIMALS);
    csv_put_number(csv, pod->duration_s, TIME_DECIMALS);
    csv_put_text(csv, pod->name);
    csv_put_text(csv, pod->namespace_name);
    csv_put_text(csv, pod->pinned_node ? part->nodes[pod->pinned_node - 1].unique_name : "");
    csv_put_text(csv, pod->group);
    csv_put_number(csv, pod->cpu, NUMBER_DECIMALS_MAX);
    csv_put_number(csv, pod->utilization, NUMBER_DECIMALS_MAX);
    csv_put_number(csv, pod->deadline_s, TIME_DECIMALS);
    csv_put_number(csv, pod->estimate_s > 0 ? pod->estimate_s : NAN, TIME_DECIMALS);
    csv_put_number(csv, pod->startup_wh, NUMBER_DECIMALS_MAX);
    csv_put_text(csv, pod->talks_to ? pod->talks_to : "");
    const double rest[] = {pod->memory_gib, pod->gpu, pod->disk_mb_per_s, pod->network_mb_per_s,
                           pod->input_bytes};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        csv_put_number(csv, rest[i], NUMBER_DECIMALS_MAX);
    const cJSON *site =
        cJSON_GetArrayItem(json_at(part->setup, "sites"), (int)pod->pinned_site - 1);
    csv_put_text(csv, json_text_at(site, "name"));
    csv_end_row(csv);
}

static void write_some_pods(void *csv, const record_part *part, const trace *some)
{
    for (size_t i = 0; i < some->count; i++)
        write_pod(csv, part, &some->pods[i]);
}

static void write_pods(FILE *to, const void *some_content)
{
    const content *what = some_content;
    /* The first is a number, as a row that begins with # would be a comment. */
    fputs("arrival_s,duration_s,name,namespace,node,group,cpu,utilization,deadline_s,estimate_s,"
          "startup_wh,talks_to,memory_gib,gpu,disk_mb_per_s,network_mb_per_s,input_bytes,site\n",
          to);
    csv_writer csv = {.file = to};
    record_visit_pods(what->part, what->pods, write_some_pods, &csv);
}

static void write_signal(FILE *to, const void *some_content)
{
    const content *what = some_content;
    arena *memory = arena_new();
    signal_values values = record_signal(what->part, what->signal, true, memory);
    csv_writer csv = {.file = to};
    size_t site_count = 0;
    csv_put_text(&csv, "time");
    for (const cJSON *site = record_sites(what->part); site; site = site->next)
        if (values.by_site[site_count++])
            csv_put_text(&csv, json_text_at(site, "name"));
    csv_end_row(&csv);
    for (size_t step = 0; step < values.step_count; step++) {
        csv_put_text(&csv, timestamp_format(values.time_s[step]).text);
        for (size_t i = 0; i < site_count; i++)
            if (values.by_site[i])
                csv_put_number(&csv, values.by_site[i][step], NUMBER_DECIMALS_MAX);
        csv_end_row(&csv);
    }
    arena_free(memory);
}

typedef struct {
    staged_file *files;
    size_t count;
    const char *folder; /* Empty, or ending in a slash. */
} file_list;

static void add_file(file_list *list, const char *name, void (*write)(FILE *, const void *),
                     content what)
{
    arena *memory = what.part->whole->memory;
    content *kept = arena_calloc(memory, 1, sizeof *kept);
    *kept = what;
    list->files[list->count++] =
        (staged_file){arena_format(memory, "%s%s", list->folder, name), write, kept};
}

static void add_part(file_list *list, const record_part *part)
{
    add_file(list, "scenario.yaml", write_scenario, (content){part});
    add_file(list, "pods.csv", write_pods, (content){part, FREE_PLACED | FREE_WATCHED});
    add_file(list, "recorded.csv", write_pods, (content){part, FREE_NONE});
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        if (has_signal(part, i))
            add_file(list, file_of(part, i), write_signal, (content){part, .signal = i});
}

bool export_to_directory(const record *r, const char *directory, failure *why)
{
    if (!record_has_pods(r, why))
        return false;
    file_list list = {arena_calloc(r->memory, r->part_count * FILES_OF_A_PART, sizeof *list.files)};
    const record_part *last = &r->parts[r->part_count - 1];
    while (last > r->parts && !record_sites(last))
        last--;
    size_t earlier = 0;
    for (const record_part *part = r->parts; part <= last; part++) {
        if (!record_sites(part))
            continue;
        list.folder = part == last ? "" : arena_format(r->memory, "part-%zu/", ++earlier);
        add_part(&list, part);
    }
    if (!archive_or_stage(&(file_set){directory, ".sunward-export", list.files, list.count}, why))
        return false;
    if (earlier > 0)
        fprintf(stderr,
                "sunward: note: the scenario changed within the period, so the export's "
                "scenario.yaml begins at %s; its part-N folders hold the time before\n",
                timestamp_format(last->from_s).text);
    return database_ok(r->ledger, why);
}
