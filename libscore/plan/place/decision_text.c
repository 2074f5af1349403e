#include <sunward/decision.h>

#include "base/text.h"

static void say_option(const swi_writer *to, const sw_option *option)
{
    swi_say(to, "%.100s", option->node);
    if (*option->site)
        swi_say(to, " at %.63s", option->site);
    swi_say(to, option->added_w < 0 ? " (" : " (+");
    swi_say_amount(to, option->added_w, option->estimated ? "W estimated from its size, " : "W, ");
    if (option->transfer_w > 0)
        swi_say_amount(to, option->transfer_w, "W in transfers, ");
    if (option->priced)
        swi_say_amount(to, option->carbon_g, "g CO2)");
    else
        swi_say(to, "%s)", *option->site ? "no fresh site data" : "no site label");
}

void sw_decision_text(const sw_decision *decision, char *text, size_t size)
{
    if (!text || !size)
        return;
    *text = '\0';
    if (!decision || decision->option_count == 0)
        return;

    swi_writer to = {text, size};
    swi_say(&to, "Placed on ");
    say_option(&to, &decision->options[0]);
    if (decision->scored)
        swi_say(&to, " by policy %.31s", decision->policy);
    else
        swi_say(&to, " by the stock scores alone");
    swi_say(&to, ", for an expected run of ");
    swi_say_duration(&to, decision->expected_run_s);
    for (size_t i = 1; i < decision->option_count && i < SW_DECISION_OPTIONS_MAX; i++) {
        swi_say(&to, i == 1 ? ". Runners-up: " : ", ");
        say_option(&to, &decision->options[i]);
    }
    swi_say(&to, ". Figures are modelled.");
}
