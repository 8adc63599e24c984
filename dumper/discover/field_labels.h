/* Labels for the references that only replay knows of, which come without any. */
#ifndef DUMPER_DISCOVER_FIELD_LABELS_H
#define DUMPER_DISCOVER_FIELD_LABELS_H

#include "dumper/decode/decode.h"

/* Refers to each of these objects: by its field's name if a getter has told that, and otherwise by
 * what it is. */
void field_labels_refer(struct decoding *decoding, const vec_u64 *extra);

#endif
