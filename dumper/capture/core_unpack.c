#include "dumper/capture/core_unpack.h"

#include <elf.h>
#include <string.h>

#include "common/unpack.h"

/* No ratio is too high for a core: a process can hold gigabytes of one byte. */
bool core_unpack(int *fd, const char *path, struct budget *budget, struct error *error)
{
    struct unpack_request request = {path, ELFMAG, .memory = budget_spare(budget)};
    memcpy(request.directories, budget->directories, sizeof request.directories);
    AUTO_FD unpacked = -1;
    if (!unpack_file(*fd, &request, &unpacked, error))
        return false;
    if (unpacked >= 0) {
        file_close(fd);
        *fd = unpacked;
        unpacked = -1;
    }
    return true;
}
