/* Exported symbols, looked up in the target's memory as its dynamic linker would. This serves a
 * binary whose file can't be had. */
#ifndef DUMPER_TARGET_DYNAMIC_H
#define DUMPER_TARGET_DYNAMIC_H

#include "dumper/target/source.h"

/* Where the binary defines the name in the target, or 0. */
uint64_t dynamic_find(const struct binary *binary, const char *name);

#endif
