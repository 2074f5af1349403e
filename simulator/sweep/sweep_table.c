/* A sweep as printed on the terminal. */
#include "base/memory.h"
#include "sweep/sweep_output.h"
#include "text/number_text.h"
#include "text/text_table.h"

/* Each field's name is its heading. */
static const struct {
    field figure;
    double per_unit;
} columns[] = {
    {FIELD("started %", run_figures, pods_started_pct, 1), 1},
    {FIELD("mean wait s", run_figures, run.wait_mean_s, 1), 1},
    {FIELD("carbon kg", run_figures, run.totals.carbon_g, 2), 1e3},
    {FIELD("saved % total", run_figures, savings.carbon_g.saved_total_pct, 1), 1},
    {FIELD("saved % pods", run_figures, savings.carbon_g.saved_caused_pct, 1), 1},
    {FIELD("green coefficient", run_figures, run.green_energy_coefficient, 2), 1},
};

static void add_spread(text_table *table, spread s, double per_unit, int decimals)
{
    number_text mean = number_grouped(s.mean / per_unit, decimals);
    if (s.deviation > 0)
        text_table_add(table, "%s +/- %s", mean.text,
                       number_grouped(s.deviation / per_unit, decimals).text);
    else
        text_table_add(table, "%s", mean.text);
}

void sweep_print_table(const sweep *grid, FILE *to)
{
    const text_list *policies = &grid->request->policies;
    size_t key_count = grid->request->varied.count;
    text_table table = {.column_count = key_count + 1 + COUNT_OF(columns),
                        .label_count = key_count + 1};
    for (size_t axis = 0; axis < key_count; axis++)
        text_table_add(&table, "%s", grid->axes[axis].key);
    text_table_add(&table, "policy");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        text_table_add(&table, "%s", columns[i].figure.name);

    for (size_t row = 0; row < grid->cell_count * policies->count; row++) {
        size_t cell = row / policies->count, policy = row % policies->count;
        for (size_t axis = 0; axis < key_count; axis++)
            text_table_add(&table, "%s", sweep_value(grid, cell * grid->repeat_count, axis));
        text_table_add(&table, "%s", policies->items[policy]);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            add_spread(&table, sweep_spread(grid, cell, policy, &columns[i].figure),
                       columns[i].per_unit, columns[i].figure.decimals);
    }
    text_table_finish(&table, to);

    fprintf(to,
            "\nSimulated%s. Carbon saved is against %s, of the total and of what the pods cause.\n",
            grid->synthetic ? " on synthetic data" : "", policies->items[grid->reference]);
    if (grid->repeat_count > 1)
        fprintf(to, "Each figure is the mean of %zu repeats, +/- their standard deviation.\n",
                grid->repeat_count);
}
