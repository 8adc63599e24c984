/* Scanning the C fields of an object, or a block that they lead to, for pointers. */
#ifndef DUMPER_DISCOVER_FIELDS_H
#define DUMPER_DISCOVER_FIELDS_H

#include "dumper/discover/census.h"

/* A block larger than this is taken for data after its first so many bytes. */
#define MAX_SCANNED_BLOCK (64 * MIB)

/* The fields of an object that no decoder covers, or all of them if its decoder may miss some. */
struct range fields_of(const struct inventory *inventory, const struct heap *heap, uint32_t id);

/* The block that a word points to, if it is neither an object nor counted in one's size; or 0. */
uint64_t fields_loose_block(const struct inventory *inventory, const struct blocks *blocks,
                            uint64_t word);

/* The part of a block to scan. */
struct range fields_of_block(const struct blocks *blocks, uint64_t block);

/* Calls `visit` with each word of a binary's variables, or of all binaries', that points to data.
 */
void fields_scan_binary(const struct image *image, const struct binary *binary,
                        void (*visit)(void *context, uint64_t word), void *context);
void fields_scan_static_data(const struct image *image, void (*visit)(void *context, uint64_t word),
                             void *context);

/* Adds the blocks of the interpreters' and threads' own state, which many objects point to and
 * none owns, to a set of blocks not to enter. */
void fields_exclude_state(const struct runtime_state *state, struct address_set *entered);

#endif
