/* The syntax of a pod's links. */
#include <sunward/gravity.h>

#include <stdio.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

static bool take_word(const char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    if (found)
        *text += strlen(word);
    return found;
}

static bool take_name(const char **text, char name[static SW_NAME_SIZE])
{
    size_t length = 0;
    while ((*text)[length] > ' ' && (*text)[length] <= '~' && !strchr(",=@", (*text)[length]))
        length++;
    if (length == 0 || length >= SW_NAME_SIZE)
        return false;
    memcpy(name, *text, length);
    name[length] = '\0';
    *text += length;
    return true;
}

static size_t take_digits(const char **text, double *value)
{
    size_t count = 0;
    for (; **text >= '0' && **text <= '9'; ++*text, count++)
        *value = *value * 10 + (**text - '0');
    return count;
}

/* By hand, as strtod follows the locale of whatever program this is linked into. */
static bool take_rate(const char **text, double *mb_per_s)
{
    static const struct {
        const char *suffix;
        double bytes;
    } units[] = {{"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"k", 1e3},
                 {"M", 1e6},     {"G", 1e9},     {"", 1}};
    double digits = 0;
    size_t whole = take_digits(text, &digits), unit = 0;
    size_t decimals = take_word(text, ".") ? take_digits(text, &digits) : 0;
    while (!take_word(text, units[unit].suffix))
        unit++;
    *mb_per_s = digits * units[unit].bytes / pow(10, (double)decimals) / 1e6;
    return whole + decimals > 0 && *mb_per_s <= SW_LINK_MAX_MB_PER_S;
}

sw_status sw_link_next(const char **text, sw_link *link)
{
    if (!text || !link)
        return SW_EINVAL;
    const char *at = *text ? *text + strspn(*text, SEPARATORS) : "";
    if (!*at)
        return SW_ENOTFOUND;
    link->to_group = take_word(&at, "group/");
    *link->namespace_name = '\0';
    if (!(link->to_group || take_word(&at, "data/")) || !take_name(&at, link->name) ||
        (link->to_group && take_word(&at, "@") && !take_name(&at, link->namespace_name)) ||
        !take_word(&at, "=") || !take_rate(&at, &link->mb_per_s) ||
        (*at && !strchr(SEPARATORS, *at)))
        return SW_EINVAL;
    *text = at;
    return SW_OK;
}

sw_status sw_links_check(const char *text)
{
    if (text && strnlen(text, SW_NAME_SIZE) == SW_NAME_SIZE)
        return SW_EINVAL;
    sw_link link;
    sw_status status;
    while ((status = sw_link_next(&text, &link)) == SW_OK)
        continue;
    return status == SW_ENOTFOUND ? SW_OK : status;
}

sw_status sw_links_scope(const char *text, const char *namespace_name, char scoped[SW_NAME_SIZE])
{
    if (!namespace_name || !scoped || sw_links_check(text) != SW_OK)
        return SW_EINVAL;
    *scoped = '\0';
    sw_link link;
    for (size_t used = 0; sw_link_next(&text, &link) == SW_OK;) {
        const char *rate = text;
        while (*rate != '=')
            rate--;
        const char *scope = *link.namespace_name ? link.namespace_name : namespace_name;
        used += (size_t)snprintf(scoped + used, SW_NAME_SIZE - used, "%s%s%s/%s%.*s",
                                 used ? " " : "", link.to_group ? "group/" : "data",
                                 link.to_group ? scope : "", link.name, (int)(text - rate), rate);
        if (used >= SW_NAME_SIZE)
            return SW_EINVAL;
    }
    return sw_links_check(scoped);
}
