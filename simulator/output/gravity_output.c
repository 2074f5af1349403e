#include "output/gravity_output.h"

#include "base/memory.h"
#include "text/json.h"
#include "text/number_text.h"
#include "text/text_table.h"

#define TRANSFER(member, decimals) FIELD("transfer_" #member, run_result, transfer.member, decimals)

static const field transfer_fields[] = {
    FIELD("transfer_gb", run_result, transfer_gb, AMOUNT_DECIMALS),
    FIELD("copied_gb", run_result, copied_gb, AMOUNT_DECIMALS),
    TRANSFER(energy_wh, AMOUNT_DECIMALS),
    TRANSFER(import_wh, AMOUNT_DECIMALS),
    TRANSFER(carbon_g, AMOUNT_DECIMALS),
    TRANSFER(money, MONEY_DECIMALS),
};

static void put_data_set(cJSON *object, const scenario *s, const run_result *run, size_t set)
{
    uint32_t site = s->data_sets[set].site;
    cJSON *moves = json_put_array(object, "moves");
    for (size_t i = 0; i < run->data_move_count; i++) {
        const run_data_move *move = &run->data_moves[i];
        if (move->data_set != set)
            continue;
        cJSON *one = json_put_object(moves, NULL);
        json_put_text(one, "from", s->sites[move->from].name);
        json_put_text(one, "to", s->sites[move->to].name);
        json_put_number(one, "start_s", move->start_s);
        json_put_number(one, "end_s", move->end_s);
        site = isnan(move->end_s) ? site : move->to;
    }
    json_put_text(object, "site", s->sites[site].name);
    if (run->best_data_sites)
        json_put_text(object, "best_site", s->sites[run->best_data_sites[set]].name);
}

void gravity_put(cJSON *policy, const scenario *s, const run_result *run)
{
    if (!s->has_links)
        return;
    json_put_fields(policy, transfer_fields, COUNT_OF(transfer_fields), run);
    cJSON *sets = json_put_object(policy, "data_sets");
    for (size_t i = 0; i < s->data_set_count; i++)
        put_data_set(json_put_object(sets, s->data_sets[i].name), s, run, i);
}

void gravity_print(const comparison *runs, FILE *to)
{
    static const char *const headings[] = {"Between sites", "GB",        "kWh",
                                           "CO2 kg",        "Copied GB", "Data moves"};
    if (!runs->scenario->has_links)
        return;
    text_table table = {.column_count = COUNT_OF(headings), .label_count = 1};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        text_table_add(&table, "%s", headings[i]);
    for (const run_result *run = runs->results; run < runs->results + runs->result_count; run++) {
        text_table_add(&table, "%s", run->policy);
        text_table_add(&table, "%s", number_grouped(run->transfer_gb, 0).text);
        text_table_add(&table, "%s", number_grouped(run->transfer.energy_wh / 1e3, 1).text);
        text_table_add(&table, "%s", number_grouped(run->transfer.carbon_g / 1e3, 1).text);
        text_table_add(&table, "%s", number_grouped(run->copied_gb, 0).text);
        text_table_add(&table, "%zu", run->data_move_count);
    }
    fputc('\n', to);
    text_table_finish(&table, to);
}
