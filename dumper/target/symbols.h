/* Symbols and sections of a loaded binary, read from its file with libelf. Without the file, only
 * its exported symbols can be found. */
#ifndef DUMPER_TARGET_SYMBOLS_H
#define DUMPER_TARGET_SYMBOLS_H

#include "dumper/target/source.h"

/* Sets each of `addresses` to where the binary defines that name in the target, or to 0. A name
 * that starts with a dot is a section's. `exported_only` skips the full symbol table, which can be
 * very large. */
void symbols_find(const struct binary *binary, bool exported_only, const char *const *names,
                  uint64_t *addresses, size_t count);

#endif
