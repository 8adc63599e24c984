/* What a snapshot says in words and figures of the interpreter, its collector, its types and how
 * replay went. */
#ifndef DUMPER_DISCOVER_DESCRIBE_H
#define DUMPER_DISCOVER_DESCRIBE_H

#include "dumper/discover/build.h"

/* Adds the facts about the version and the build. The types of what it reads are learned. */
void describe_interpreter(struct types *types, const struct runtime_state *state,
                          struct facts *facts);
/* Adds those about the main interpreter's collector, and whether the copy came at a clean moment.
 * `has_holes` is the image's. */
void describe_collector(const struct python *python, const struct runtime_state *state,
                        const struct collector *collector, bool has_holes, struct facts *facts);
/* Adds those about replay. `was_wanted` tells one that is off from one that is unavailable. What
 * verifying found is appended to `notes`, as whole lines. */
void describe_replay(const struct replay *replay, bool was_wanted,
                     const struct replay_outcome *outcome, struct facts *facts, struct text *notes);
/* Fills in the built heap's types. Returns each one's enum node_trait, for the caller to free. */
uint8_t *describe_types(const struct inventory *inventory, struct heap *heap);

#endif
