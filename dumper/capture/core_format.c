/* Not with libelf, which passes over what a truncated file lacks: here that is the error to
 * report. */
#include "dumper/capture/core_format.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/format.h"

#define MAX_NOTE_BYTES GIB

bool core_is_damaged(const char *path, const char *reason, struct error *error)
{
    (void)error_set(error, "%s is damaged: %s", path, reason);
    return error_remedy(error, "Copy it again, or make a new one.");
}

static uint64_t end_of(uint64_t offset, uint64_t length)
{
    return length == 0 ? 0 : offset + MIN(length, UINT64_MAX - offset);
}

static bool check_length(const struct core_format *format, const char *path, uint64_t needed,
                         struct error *error)
{
    if (needed <= format->file_size)
        return true;
    (void)error_set(error, "%s is truncated: it has %s bytes, and should have at least %s", path,
                    format_count((int64_t)format->file_size).text,
                    format_count((int64_t)MIN(needed, INT64_MAX)).text);
    return error_remedy(error, "Copy it again. If it was written so, check `ulimit -c` and the "
                               "free space, and make a new one.");
}

static bool explain_processor(const char *path, const Elf64_Ehdr *header, struct error *error)
{
    const char *name = header->e_machine == EM_X86_64    ? "x86-64"
                       : header->e_machine == EM_AARCH64 ? "aarch64"
                                                         : NULL;
    if (name == NULL || header->e_ident[EI_CLASS] != ELFCLASS64) {
        (void)error_set(error, "%s is from a 32-bit program, or from an unsupported processor",
                        path);
        return error_remedy(error, "This pyheapdump reads core files from " ARCH_NAME ".");
    }
    (void)error_set(error, "%s is from %s, and this pyheapdump is for " ARCH_NAME, path, name);
    return error_remedy(error,
                        "Run the pyheapdump for %s on it, on such a machine. The snapshot "
                        "then opens on either.",
                        name);
}

static bool read_header(int fd, const char *path, const struct core_format *format,
                        Elf64_Ehdr *header, struct error *error)
{
    if (!file_read_at(fd, header, sizeof *header, 0) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_type != ET_CORE) {
        (void)error_set(error, "%s is %s", path, format->file_size ? "not a core file" : "empty");
        return error_remedy(error, "Give a file from gcore, the kernel, systemd-coredump or "
                                   "--capture-only.");
    }
    return (header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == ARCH_ELF_MACHINE) ||
           explain_processor(path, header, error);
}

static bool read_program_headers(int fd, const char *path, struct core_format *format,
                                 struct error *error)
{
    Elf64_Ehdr header;
    if (!read_header(fd, path, format, &header, error))
        return false;
    /* A count that doesn't fit in 16 bits is kept in the first section header. */
    Elf64_Shdr first = {.sh_info = header.e_phnum};
    if (header.e_phnum == PN_XNUM && !file_read_at(fd, &first, sizeof first, header.e_shoff))
        return check_length(format, path, end_of(header.e_shoff, sizeof first), error) &&
               error_system(error, errno, "cannot read %s", path);
    size_t count = first.sh_info;
    if (count == 0 || count > CORE_MAX_SEGMENTS || header.e_phentsize != sizeof(Elf64_Phdr))
        return core_is_damaged(path, "its table of segments makes no sense", error);
    if (!check_length(format, path, end_of(header.e_phoff, count * sizeof(Elf64_Phdr)), error))
        return false;
    vec_reserve(&format->segments, count);
    format->segments.count = count;
    return file_read_at(fd, format->segments.items, count * sizeof(Elf64_Phdr), header.e_phoff) ||
           error_system(error, errno, "cannot read %s", path);
}

static bool is_owned_by(const char *name, const Elf64_Nhdr *header, const char *owner)
{
    return header->n_namesz == strlen(owner) + 1 && memcmp(name, owner, header->n_namesz) == 0;
}

static bool read_notes(int fd, const Elf64_Phdr *segment, struct core_format *format)
{
    size_t at = format->note_bytes.count;
    size_t end = at + segment->p_filesz;
    if (end > MAX_NOTE_BYTES)
        return false;
    vec_reserve(&format->note_bytes, end + 1);
    char *bytes = format->note_bytes.items;
    format->note_bytes.count = end;
    if (!file_read_at(fd, bytes + at, segment->p_filesz, segment->p_offset))
        return false;
    while (at + sizeof(Elf64_Nhdr) <= end) {
        Elf64_Nhdr header;
        memcpy(&header, bytes + at, sizeof header);
        const char *name = bytes + at + sizeof header;
        size_t contents = at + sizeof header + ROUND_UP((uint64_t)header.n_namesz, 4);
        if (contents + header.n_descsz > end)
            return false;
        bool ours = is_owned_by(name, &header, NOTE_OWNER_OURS);
        if (ours || is_owned_by(name, &header, NOTE_OWNER_KERNEL) ||
            is_owned_by(name, &header, NOTE_OWNER_LINUX))
            vec_push(&format->notes, (struct note){ours, header.n_type, contents, header.n_descsz});
        at = contents + ROUND_UP((uint64_t)header.n_descsz, 4);
    }
    return true;
}

static int compare_segments(const void *a, const void *b)
{
    return COMPARE(((const Elf64_Phdr *)a)->p_vaddr, ((const Elf64_Phdr *)b)->p_vaddr);
}

/* Leaves only the segments that are the process's own memory. */
static bool keep_memory_segments(struct core_format *format)
{
    const uint64_t top = (uint64_t)1 << ARCH_ADDRESS_BITS;
    vec_sort(&format->segments, compare_segments);
    size_t kept = 0;
    uint64_t end = 0;
    uint64_t stored = 0;
    vec_each (segment, &format->segments) {
        if (segment->p_type != PT_LOAD || segment->p_memsz == 0 || segment->p_vaddr >= top)
            continue;
        stored += segment->p_filesz;
        if ((segment->p_vaddr | segment->p_memsz | segment->p_filesz) % PAGE_BYTES != 0 ||
            segment->p_vaddr < end || segment->p_memsz > top - segment->p_vaddr ||
            segment->p_filesz > segment->p_memsz || stored > format->file_size)
            return false;
        end = segment->p_vaddr + segment->p_memsz;
        format->segments.items[kept++] = *segment;
    }
    format->segments.count = kept;
    return kept > 0;
}

bool core_format_read(int fd, const char *path, struct core_format *format, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        (void)error_set(error, "%s is not a regular file", path);
        return error_remedy(error, "A core is read out of order, so save it to a file first.");
    }
    format->file_size = (uint64_t)status.st_size;
    format->modified = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9;
    if (!read_program_headers(fd, path, format, error))
        return false;
    uint64_t needed = 0;
    vec_each (segment, &format->segments)
        needed = MAX(needed, end_of(segment->p_offset, segment->p_filesz));
    if (!check_length(format, path, needed, error))
        return false;
    uint64_t note_bytes = 0;
    vec_each (segment, &format->segments)
        if (segment->p_type == PT_NOTE && ((note_bytes += segment->p_filesz) > format->file_size ||
                                           !read_notes(fd, segment, format)))
            return core_is_damaged(path, "its notes make no sense", error);
    return keep_memory_segments(format) ||
           core_is_damaged(path, "its segments make no sense", error);
}

const struct note *core_format_note(const struct core_format *format, bool ours, uint32_t type)
{
    vec_each (note, &format->notes)
        if (note->ours == ours && note->type == type)
            return note;
    return NULL;
}

const char *core_format_contents(const struct core_format *format, const struct note *note)
{
    return format->note_bytes.items + note->offset;
}

uint64_t core_format_auxiliary(const struct core_format *format, uint64_t type)
{
    const struct note *note = core_format_note(format, false, NT_AUXV);
    Elf64_auxv_t entry;
    for (size_t at = 0; note != NULL && at + sizeof entry <= note->length; at += sizeof entry) {
        memcpy(&entry, core_format_contents(format, note) + at, sizeof entry);
        if (entry.a_type == type)
            return entry.a_un.a_val;
    }
    return 0;
}

static int locate_in_segment(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const Elf64_Phdr *segment = item;
    return address < segment->p_vaddr ? -1 : address - segment->p_vaddr >= segment->p_memsz;
}

const Elf64_Phdr *core_format_segment(const struct core_format *format, uint64_t address)
{
    return bsearch(&address, format->segments.items, format->segments.count, sizeof(Elf64_Phdr),
                   locate_in_segment);
}

int core_segment_protection(const Elf64_Phdr *segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

void core_format_free(struct core_format *format)
{
    vec_free(&format->segments);
    vec_free(&format->notes);
    vec_free(&format->note_bytes);
}
