/* The `policies` key: parameters by policy. libscore is the judge of each. */
#include "scenario/loader.h"

#include <stdio.h>
#include <string.h>

static bool new_policy(const char *name, sw_policy **out, failure *why)
{
    for (size_t i = 0; sw_policy_name_at(i); i++)
        if (strcasecmp(name, sw_policy_name_at(i)) == 0)
            name = sw_policy_name_at(i);
    sw_status status = sw_policy_new(name, out);
    if (status == SW_OK)
        return true;
    if (status != SW_ENOTFOUND)
        return fail_system(why, "policy %s: %s", name, sw_strerror(status));
    if (sw_baseline_exists(name))
        return fail_input(why,
                          "%s is an offline baseline: only simulate and sweep run it, and its "
                          "settings go under the key \"baselines\"",
                          name);
    char known[512] = "";
    for (size_t i = 0; sw_policy_name_at(i); i++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? ", " : "",
                 sw_policy_name_at(i));
    return fail_input(why, "unknown policy \"%.80s\"; the policies are %s", name, known);
}

static bool set_parameter(sw_policy *policy, const scenario_parameter *p, failure *why)
{
    char accepted[256] = "";
    sw_status status = sw_policy_set(policy, p->name, p->value, accepted, sizeof accepted);
    if (status == SW_OK)
        return true;
    nearest_name nearest = {.wanted = p->name};
    for (size_t i = 0; status == SW_ENOTFOUND && sw_policy_parameter_at(policy, i); i++)
        nearest_name_offer(&nearest, sw_policy_parameter_at(policy, i));
    if (nearest.best)
        return fail_input(why,
                          "unknown key \"%.80s\" in policy %s; the nearest known key is \"%s\"",
                          p->name, p->policy, nearest.best);
    return fail_input(why, "policy %s refuses \"%.80s: %.80s\"; %s", p->policy, p->name, p->value,
                      accepted);
}

static bool read_parameters(loader *l, sw_policy *policy, const setting *settings, failure *why)
{
    scenario *s = l->s;
    const char *name = sw_policy_name(policy);
    if (settings->kind != SETTING_NULL &&
        !setting_read(settings, &(key_rule){name, .map = &settings}, why))
        return false;
    for (size_t i = 0; i < settings->count; i++) {
        const setting_entry *entry = &settings->entries[i];
        if (entry->value->kind == SETTING_NULL && *entry->value->text)
            continue;
        scenario_parameter p = {.policy = name, .name = entry->key->text};
        for (size_t k = 0; sw_policy_parameter_at(policy, k); k++)
            if (strcasecmp(p.name, sw_policy_parameter_at(policy, k)) == 0)
                p.name = sw_policy_parameter_at(policy, k);
        if (!setting_read(entry->value, &(key_rule){p.name, .text = &p.value}, why))
            return false;
        if (!set_parameter(policy, &p, why))
            return fail_setting(why, entry->value, "%s", why->message);
        s->parameters =
            must_grow(s->parameters, &l->parameter_capacity, s->parameter_count + 1, sizeof p);
        s->parameters[s->parameter_count++] = p;
    }
    return true;
}

bool load_policies(loader *l, const setting *policies, failure *why)
{
    for (size_t i = 0; policies && i < policies->count; i++) {
        const setting_entry *entry = &policies->entries[i];
        sw_policy *policy;
        if (!new_policy(entry->key->text, &policy, why))
            return fail_setting(why, entry->key, "%s", why->message);
        bool ok = read_parameters(l, policy, entry->value, why);
        sw_policy_free(policy);
        if (!ok)
            return false;
    }
    return true;
}

bool scenario_policy(const scenario *s, const char *name, sw_policy **out, failure *why)
{
    if (!new_policy(name, out, why))
        return false;
    for (size_t i = 0; i < s->parameter_count; i++) {
        const scenario_parameter *p = &s->parameters[i];
        if (strcmp(p->policy, name) == 0 && !set_parameter(*out, p, why)) {
            sw_policy_free(*out);
            *out = NULL;
            return false;
        }
    }
    return true;
}
