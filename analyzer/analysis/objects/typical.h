/* An object that stands for a holder's others. Its biggest need not: among ten thousand classes
 * that a function made, that can be the one class of a library. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_TYPICAL_H
#define ANALYZER_ANALYSIS_OBJECTS_TYPICAL_H

#include "schema/read/holders.h"

/* One whose type and detail have the most bytes in a sample of the holder's objects, or NONE. */
uint32_t typical_object(struct snapshot *snapshot, uint32_t holder);

#endif
