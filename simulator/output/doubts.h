/* Notes on the statements that a run did not believe. */
#ifndef SIMULATOR_OUTPUT_DOUBTS_H
#define SIMULATOR_OUTPUT_DOUBTS_H

#include <stdio.h>

#include "output/output.h"

/* Names the first few such pods of all the runs, and counts the rest. */
void doubts_print(const comparison *runs, FILE *to);

#endif
