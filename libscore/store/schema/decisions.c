/* Why a pod went where it did. */
#include "store/schema/schema.h"

#include <stdio.h>
#include <string.h>

void swi_encode_option(cJSON *object, const sw_option *option)
{
    json_put_text(object, "node", option->node);
    json_put_text(object, "site", option->site);
    json_put_bool(object, "priced", option->priced);
    PUT_NUMBER(object, option, score);
    PUT_NUMBER(object, option, added_w);
    PUT_NUMBER(object, option, carbon_g);
    PUT_NUMBER(object, option, money);
    PUT_NUMBER(object, option, import_wh);
    if (option->transfer_w > 0)
        PUT_NUMBER(object, option, transfer_w);
    if (option->estimated)
        json_put_bool(object, "estimated", true);
}

void swi_decode_option(json_reader *reader, const cJSON *object, sw_option *option)
{
    snprintf(option->node, sizeof option->node, "%s", swi_json_name(reader, object, "node", false));
    snprintf(option->site, sizeof option->site, "%s", swi_json_name(reader, object, "site", false));
    option->priced = swi_json_flag(reader, object, "priced");
    option->score = (int)swi_json_number(reader, object, "score", 0, 100, 0);
    option->added_w = swi_json_number(reader, object, "added_w", -1e18, 1e18, 0);
    option->carbon_g = swi_json_number(reader, object, "carbon_g", -1e18, 1e18, 0);
    option->money = swi_json_number(reader, object, "money", -1e18, 1e18, 0);
    option->import_wh = swi_json_number(reader, object, "import_wh", -1e18, 1e18, 0);
    option->transfer_w = swi_json_number(reader, object, "transfer_w", 0, 1e18, 0);
    option->estimated = swi_json_flag(reader, object, "estimated");
}

void swi_decode_decision(json_reader *reader, const cJSON *object, sw_decision *decision)
{
    memset(decision, 0, sizeof *decision);
    snprintf(decision->policy, sizeof decision->policy, "%s",
             swi_json_name(reader, object, "policy", false));
    decision->scored = swi_json_flag(reader, object, "scored");
    decision->time_s = swi_json_number(reader, object, "time_s", -TIME_MAX_S, TIME_MAX_S, 0);
    decision->expected_run_s = swi_read_amount(reader, object, "expected_run_s", 0);

    const cJSON *options = swi_json_child(reader, object, "options", cJSON_Array);
    for (const cJSON *option = options ? options->child : NULL;
         option && decision->option_count < SW_DECISION_OPTIONS_MAX; option = option->next)
        swi_decode_option(reader, option, &decision->options[decision->option_count++]);
}

sw_status sw_decision_from_json(const char *json, sw_decision *decision)
{
    if (!json || !decision)
        return SW_EINVAL;
    json_reader reader;
    sw_decision decoded;
    swi_json_open(&reader, json, strlen(json));
    swi_decode_decision(&reader, reader.root, &decoded);
    swi_json_close(&reader);
    if (reader.fault[0])
        return SW_EINVAL;
    *decision = decoded;
    return SW_OK;
}

static bool decision_is_sound(const sw_decision *decision)
{
    if (decision->option_count > SW_DECISION_OPTIONS_MAX ||
        !memchr(decision->policy, '\0', sizeof decision->policy))
        return false;
    for (size_t i = 0; i < decision->option_count; i++) {
        const sw_option *option = &decision->options[i];
        if (!memchr(option->node, '\0', SW_NAME_SIZE) || !memchr(option->site, '\0', SW_NAME_SIZE))
            return false;
    }
    return true;
}

sw_status sw_decision_to_json(const sw_decision *decision, char **json)
{
    if (!decision || !json || !decision_is_sound(decision))
        return SW_EINVAL;
    cJSON *root = cJSON_CreateObject();
    json_put_text(root, "policy", decision->policy);
    json_put_bool(root, "scored", decision->scored);
    PUT_NUMBER(root, decision, time_s);
    PUT_NUMBER(root, decision, expected_run_s);

    cJSON *options = json_put_array(root, "options");
    for (size_t i = 0; i < decision->option_count; i++)
        swi_encode_option(json_put_object(options, NULL), &decision->options[i]);
    *json = json_finish(root);
    return *json ? SW_OK : SW_ENOMEM;
}
