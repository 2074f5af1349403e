/* A replay holds its pods and steps in memory, so a large part of a record is replayed in pieces of
 * time. */
#ifndef SIMULATOR_LEDGER_RECORD_PIECES_H
#define SIMULATOR_LEDGER_RECORD_PIECES_H

#include "ledger/record.h"

/* One or more, in order of time. Each has about so many pods at most, or else is an
 * hour long. The caller frees them. */
record_cut *record_cuts(const record_part *part, size_t most_pods, size_t *count);

#endif
