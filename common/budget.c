#include "common/budget.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "common/format.h"

bool budget_reserve(struct budget *budget, uint64_t bytes)
{
    if (budget == NULL)
        return true;
    if (atomic_fetch_add(&budget->used, bytes) + bytes <= budget->limit)
        return true;
    budget->used -= bytes;
    return false;
}

void budget_charge(struct budget *budget, uint64_t bytes)
{
    if (budget != NULL)
        budget->used += bytes;
}

void budget_release(struct budget *budget, uint64_t bytes)
{
    if (budget != NULL)
        budget->used -= bytes;
}

uint64_t budget_spare(const struct budget *budget)
{
    if (budget == NULL)
        return UINT64_MAX;
    uint64_t limit = budget->limit;
    uint64_t used = budget->used;
    return limit - MIN(limit, used);
}

void budget_offer_directory(struct budget *budget, const char *directory)
{
    size_t count = 0;
    while (count < BUDGET_DIRECTORIES && budget->directories[count] != NULL)
        count++;
    if (count < BUDGET_DIRECTORIES && file_can_create_in(directory) && file_is_on_disk(directory))
        budget->directories[count] = directory;
}

static bool explain_lack_of_disk(const char *directory, int code, uint64_t bytes,
                                 struct error *error)
{
    if (directory == NULL) {
        (void)error_set(error, "%s more memory is needed, and there is no disk to use instead",
                        format_bytes((int64_t)bytes).text);
        return error_remedy(error, "Set TMPDIR to a directory that you can write to, on a disk "
                                   "and not on tmpfs.");
    }
    (void)error_system(error, code, "cannot put %s of working data in %s",
                       format_bytes((int64_t)bytes).text, directory);
    return error_remedy(error, "Free some space there, or set TMPDIR to a bigger disk.");
}

/* Allocating at once tells whether there is room, and keeps a write through a mapping from ending
 * the program when there is none. */
int budget_spill_file(struct budget *budget, uint64_t bytes, struct error *error)
{
    int first_code = 0;
    for (size_t i = 0; i < BUDGET_DIRECTORIES && budget->directories[i] != NULL; i++) {
        int fd = file_open_unnamed(budget->directories[i]);
        int code = fd < 0 ? errno : posix_fallocate(fd, 0, (off_t)MAX(bytes, 1));
        if (code == 0) {
            budget->spilled += bytes;
            return fd;
        }
        file_close(&fd);
        first_code = i == 0 ? code : first_code;
    }
    explain_lack_of_disk(budget->directories[0], first_code, bytes, error);
    return -1;
}

bool budget_file_open(struct budget_file *file, struct budget *budget, const char *name,
                      uint64_t bytes, uint64_t length, struct error *error)
{
    *file = (struct budget_file){.budget = budget};
    if (budget_reserve(budget, bytes)) {
        char title[64];
        snprintf(title, sizeof title, "%s-%s", program_invocation_short_name, name);
        file->reserved = bytes;
        file->fd = memfd_create(title, MFD_CLOEXEC);
    } else if ((file->fd = budget_spill_file(budget, bytes, error)) < 0) {
        return false;
    } else if (bytes < length) {
        /* The room is there, but will be wanted in other places than at the start. */
        budget_file_discard(file, 0, bytes);
    }
    if (file->fd >= 0 && ftruncate(file->fd, (off_t)length) == 0)
        return true;
    int code = errno;
    budget_file_close(file);
    (void)error_system(error, code, "cannot set aside %s for the %s",
                       format_bytes((int64_t)bytes).text, name);
    return code == EFBIG ? error_remedy(error, "Lift the limit with: ulimit -f unlimited") : false;
}

void budget_file_discard(struct budget_file *file, uint64_t offset, uint64_t length)
{
    if (fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                  (off_t)length) != 0)
        return;
    uint64_t freed = MIN(length, file->reserved);
    budget_release(file->budget, freed);
    file->reserved -= freed;
}

void budget_file_close(struct budget_file *file)
{
    file_close(&file->fd);
    budget_release(file->budget, file->reserved);
    file->reserved = 0;
}
