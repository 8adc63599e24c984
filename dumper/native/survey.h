/* Filling the registry: the allocators' blocks, mappings, stacks, and estimates for the rest. */
#ifndef DUMPER_NATIVE_SURVEY_H
#define DUMPER_NATIVE_SURVEY_H

#include "dumper/discover/inventory.h"
#include "dumper/native/registry.h"

struct survey_input {
    const struct inventory *inventory;
    const struct blocks *blocks;
    const struct heap *heap;
    const vec_residency *residency;
    const struct address_set *excluded; /* blocks that the ledger has in a category of their own */
};

/* Makes and indexes the registry. Call it when the blocks that objects' sizes count are marked. */
void survey_pieces(struct registry *registry, const struct survey_input *input);

#endif
