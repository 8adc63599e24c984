/* Checking what was assumed. A version number doesn't fix a layout: distributions patch it, and
 * patch releases move it. So what has been found is compared with accounts that don't rest on the
 * same assumptions. Each check that fails adds its sentence to the fact `partial`. */
#ifndef DUMPER_CHECK_CHECK_H
#define DUMPER_CHECK_CHECK_H

#include "dumper/allocators/blocks.h"
#include "dumper/cpython/collector.h"
#include "dumper/decode/decode.h"
#include "dumper/discover/inventory.h"
#include "dumper/replay/replay.h"

/* Appends a name to a list of those that don't fit, unless it is there. */
void check_add_misfit(struct text *misfits, const char *name);

/* The next three add the structures whose layout is wrong to such a list. This one compares the
 * layout with what the builtin types say of themselves. */
void check_landmarks(const struct types *types, const struct runtime_state *state,
                     struct text *misfits);
/* Compares what the decoders make of a sample of each type with what the type's own
 * code does, if replay is enabled, and with the pointers that the objects have. */
void check_samples(const struct inventory *inventory, const struct heap *heap,
                   struct decoding *decoding, struct replay *replay, struct text *misfits);
/* Compares the sizes of instances, and where their values are, with their blocks. */
void check_values(const struct inventory *inventory, const struct blocks *blocks,
                  const struct heap *heap, struct text *misfits);
void check_note_misfits(const struct python *python, const struct text *misfits,
                        struct facts *facts);

/* Objects lie in the allocators' blocks in use, and pools have as many of those as they count. */
void check_blocks(const struct inventory *inventory, const struct blocks *blocks,
                  struct heap *heap);
/* The collector's lists have the objects whose own headers say that they are tracked. */
void check_lists(const struct inventory *inventory, const struct collector *collector,
                 struct heap *heap);
/* No object has more references than it counts. For after the audit. */
void check_counts(struct facts *facts);

#endif
