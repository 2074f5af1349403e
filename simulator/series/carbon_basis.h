/* What a carbon intensity counts. Figures on different bases cannot be compared. */
#ifndef SIMULATOR_SERIES_CARBON_BASIS_H
#define SIMULATOR_SERIES_CARBON_BASIS_H

#include "text/document.h"

typedef enum {
    BASIS_UNSTATED,
    BASIS_AVERAGE_LIFECYCLE,
    BASIS_AVERAGE_DIRECT,
    BASIS_MARGINAL_LIFECYCLE,
    BASIS_MARGINAL_DIRECT,
} carbon_basis;

#define CARBON_BASIS_NAMES \
    "average-lifecycle, average-direct, marginal-lifecycle or marginal-direct"

const char *carbon_basis_name(carbon_basis basis);
/* A NULL setting changes nothing. */
bool carbon_basis_read(const setting *given, carbon_basis *basis, failure *why);

#endif
