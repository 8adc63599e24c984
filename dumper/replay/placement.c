#include "dumper/replay/placement.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "common/file.h"
#include "dumper/replay/protocol.h"

#define MEMFD_EXECUTABLE 0x10U /* MFD_EXEC, of Linux 6.3 */

extern const char replay_helper_program[];
extern const size_t replay_helper_program_length;

uint64_t placement_find_window(const vec_range *spans)
{
    uint64_t base = REPLAY_WINDOW;
    vec_each (span, spans)
        if (span->start < base + REPLAY_WINDOW && span->end > base)
            base = ROUND_UP(span->end, REPLAY_WINDOW);
    return base;
}

/* The kernel chooses the place of a position-independent program, so it is given a fixed one. */
static bool fix_address(int fd, uint64_t base)
{
    Elf64_Ehdr header;
    memcpy(&header, replay_helper_program, sizeof header);
    header.e_type = ET_EXEC;
    header.e_entry += base;
    bool ok = file_write_at(fd, &header, sizeof header, 0);
    for (size_t i = 0; ok && i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        uint64_t at = header.e_phoff + i * sizeof segment;
        memcpy(&segment, replay_helper_program + at, sizeof segment);
        segment.p_vaddr += base;
        ok = file_write_at(fd, &segment, sizeof segment, at);
    }
    return ok;
}

int placement_open_program(uint64_t base)
{
    int fd = memfd_create("pyheapdump-replay", MFD_CLOEXEC | MEMFD_EXECUTABLE);
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create("pyheapdump-replay", MFD_CLOEXEC);
    if (fd >= 0 && !(file_write_at(fd, replay_helper_program, replay_helper_program_length, 0) &&
                     fix_address(fd, base)))
        file_close(&fd);
    return fd;
}
