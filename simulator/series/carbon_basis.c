#include "series/carbon_basis.h"

#include <string.h>

static const char *const names[] = {
    [BASIS_UNSTATED] = "unstated",
    [BASIS_AVERAGE_LIFECYCLE] = "average-lifecycle",
    [BASIS_AVERAGE_DIRECT] = "average-direct",
    [BASIS_MARGINAL_LIFECYCLE] = "marginal-lifecycle",
    [BASIS_MARGINAL_DIRECT] = "marginal-direct",
};

const char *carbon_basis_name(carbon_basis basis)
{
    return names[basis];
}

bool carbon_basis_read(const setting *given, carbon_basis *basis, failure *why)
{
    if (!given)
        return true;
    for (*basis = BASIS_AVERAGE_LIFECYCLE; *basis < COUNT_OF(names); ++*basis)
        if (strcasecmp(given->text, names[*basis]) == 0)
            return true;
    return fail_setting(why, given, "basis must be " CARBON_BASIS_NAMES ", not \"%.80s\"",
                        given->text);
}
