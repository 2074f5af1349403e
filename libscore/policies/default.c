#include "policies/policy.h"

/* With no opinion the stock scores decide: the real ones live, and scoring/stock.h offline. */
const swi_policy_kind swi_policy_default = {
    .name = "default",
    .summary = "the stock scheduler: least allocated plus balanced allocation",
};
