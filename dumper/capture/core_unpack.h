/* A compressed core, as systemd-coredump stores them. A core is read out of order and mapped, so it
 * is unpacked whole. */
#ifndef DUMPER_CAPTURE_CORE_UNPACK_H
#define DUMPER_CAPTURE_CORE_UNPACK_H

#include "common/budget.h"

/* If the file is compressed, replaces `*fd` with an unnamed file on one of the budget's disks. */
bool core_unpack(int *fd, const char *path, struct budget *budget, struct error *error);

#endif
