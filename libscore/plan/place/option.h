#ifndef LIBSCORE_PLAN_PLACE_OPTION_H
#define LIBSCORE_PLAN_PLACE_OPTION_H

#include "policies/policy.h"

/* Fills all but the score, for the run in the question's profile. */
void swi_describe_option(const swi_question *question, const swi_node *node, sw_option *option);

#endif
