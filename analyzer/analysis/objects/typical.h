/* An object that stands for the others of a holder that has many types. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_TYPICAL_H
#define ANALYZER_ANALYSIS_OBJECTS_TYPICAL_H

#include "schema/read/holders.h"

/* One whose type has the most bytes in a sample of the holder's objects, or NONE. */
uint32_t typical_object(struct snapshot *snapshot, uint32_t holder);

#endif
