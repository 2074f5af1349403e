#ifndef LIBSCORE_PLAN_PLACE_OPTION_H
#define LIBSCORE_PLAN_PLACE_OPTION_H

#include "policies/policy.h"

/* Fills all but the score, for the run in the question's profile. */
void swi_describe_option(swi_question *question, const swi_node *node, float added_w,
                         sw_option *option);

#endif
