/* The values under the key `data_sets`. */
#include "store/schema/schema.h"

#include <stdio.h>

char *swi_encode_data_set(const sw_data_set *set, const sw_data_advice *advice)
{
    cJSON *root = cJSON_CreateObject();
    json_put_text(root, "site", set->site);
    PUT_NUMBER(root, set, size_gb);
    PUT_FLAG(root, set, movable);
    swi_put_name(root, "best_site", advice->site);
    PUT_AMOUNT(root, advice, saving);
    PUT_AMOUNT(root, advice, copy_cost);
    PUT_FLAG(root, advice, move);
    return json_finish(root);
}

void swi_decode_data_set(json_reader *reader, const char *name, sw_data_set *set,
                         sw_data_advice *advice)
{
    const cJSON *root = reader->root;
    snprintf(set->name, sizeof set->name, "%s", name);
    COPY_NAME(set->site, reader, root, "site", true);
    set->size_gb = swi_read_amount(reader, root, "size_gb", 0);
    set->movable = swi_json_flag(reader, root, "movable");
    COPY_NAME(advice->site, reader, root, "best_site", false);
    advice->saving = swi_json_number(reader, root, "saving", 0, 1e300, 0);
    advice->copy_cost = swi_json_number(reader, root, "copy_cost", 0, 1e300, 0);
    advice->move = swi_json_flag(reader, root, "move");
}
