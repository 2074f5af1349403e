/* The `baselines` key: settings that the six offline baselines share. */
#include "scenario/loader.h"

bool load_baselines(loader *l, const setting *map, failure *why)
{
    static const number_range range_window = {1, SW_QUANTITY_MAX, "1s or more"};
    sw_baseline_options *options = &l->s->baselines;
    *options = (sw_baseline_options)SW_BASELINE_OPTIONS_INIT;
    const key_rule rules[] = {
        {"window", .duration_s = &options->window_s, .range = &range_window},
        {"shortBelow", .duration_s = &options->short_below_s},
        {"longAbove", .duration_s = &options->long_above_s},
        {"shortShare", .number = &options->short_share, .range = &range_share},
        {"mediumShare", .number = &options->medium_share, .range = &range_share},
    };
    if (!map)
        return true;
    if (!settings_read(map, "baselines", rules, COUNT_OF(rules), why))
        return false;
    if (options->short_below_s > options->long_above_s)
        return fail_setting(why, map, "shortBelow must not be more than longAbove");
    if (options->short_share + options->medium_share > 1)
        return fail_setting(why, map, "shortShare and mediumShare must add up to 1 or less");
    return true;
}
