/* Saving an image as a core file, which gdb can read too. */
#include "dumper/capture/core.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/procfs.h>
#include <sys/stat.h>

typedef VEC(Elf64_Phdr) vec_segment;

static void append_padded(struct text *notes, const void *bytes, size_t length)
{
    text_append_bytes(notes, bytes, length);
    text_append_bytes(notes, "\0\0\0", ROUND_UP(length, 4) - length);
}

static void add_note(struct text *notes, const char *owner, uint32_t type, const void *contents,
                     size_t length)
{
    Elf64_Nhdr header = {(uint32_t)strlen(owner) + 1, (uint32_t)length, type};
    text_append_bytes(notes, &header, sizeof header);
    append_padded(notes, owner, header.n_namesz);
    append_padded(notes, contents, length);
}

static void add_ranges(struct text *notes, enum our_note type, const vec_range *ranges)
{
    add_note(notes, NOTE_OWNER_OURS, type, ranges->items, ranges->count * sizeof(struct range));
}

static void add_thread(struct text *notes, const struct thread_registers *thread)
{
    const char *registers = (const char *)&thread->registers;
    struct elf_prstatus status = {.pr_pid = thread->id};
    memcpy(status.pr_reg, registers + register_sets[0].offset, sizeof status.pr_reg);
    add_note(notes, NOTE_OWNER_KERNEL, NT_PRSTATUS, &status, sizeof status);
    for (size_t i = 1; i < COUNT_OF(register_sets); i++)
        add_note(notes, NOTE_OWNER_LINUX, register_sets[i].note,
                 registers + register_sets[i].offset, register_sets[i].size);
}

static void build_notes(const struct image *image, const struct origin *origin, struct text *notes)
{
    struct elf_prpsinfo info = {.pr_pid = origin->pid};
    snprintf(info.pr_fname, sizeof info.pr_fname, "%s", text_string(&origin->name));
    snprintf(info.pr_psargs, sizeof info.pr_psargs, "%s", text_string(&origin->command));
    add_note(notes, NOTE_OWNER_KERNEL, NT_PRPSINFO, &info, sizeof info);
    const Elf64_auxv_t told[] = {{AT_PAGESZ, {image->source->page_size}}, {AT_NULL, {0}}};
    add_note(notes, NOTE_OWNER_KERNEL, NT_AUXV, told, sizeof told);
    vec_each (thread, &image->threads)
        add_thread(notes, thread);
    AUTO_TEXT facts = {0};
    origin_format(origin, &facts);
    add_note(notes, NOTE_OWNER_OURS, NOTE_FACTS, text_string(&facts), text_length(&facts));
    AUTO_TEXT maps = {0};
    mappings_format(&image->source->mappings, &maps);
    add_note(notes, NOTE_OWNER_OURS, NOTE_MAPS, text_string(&maps), text_length(&maps));
    add_ranges(notes, NOTE_DATA, &image->data);
    add_ranges(notes, NOTE_WRITTEN, &image->written);
    add_ranges(notes, NOTE_SWAPPED, &image->swapped);
    add_ranges(notes, NOTE_EXCLUSIVE, &image->exclusive);
}

/* Pages that were copied straight into the output. */
struct placed {
    struct range range;
    uint64_t offset;
};

typedef VEC(struct placed) vec_placed;

/* Appends them in order, and returns where they end in the file; or 0 if there are none. */
static uint64_t find_placed(const struct image *image, int output, vec_placed *placed)
{
    struct stat ours = {0};
    struct stat theirs = {0};
    fstat(output, &ours);
    vec_each (file, &image->files) {
        if (fstat(file->fd, &theirs) != 0 || theirs.st_dev != ours.st_dev ||
            theirs.st_ino != ours.st_ino)
            continue;
        vec_each (extent, &image->extents)
            if (extent->fd == file->fd)
                vec_push(placed,
                         (struct placed){{extent->address, extent->address + extent->length},
                                         extent->offset});
    }
    vec_sort(placed, compare_u64);
    return ROUND_UP((uint64_t)ours.st_size, image->source->page_size);
}

/* All that the image has bytes for, cut where mappings meet. A segment that has yet to be written
 * has the offset 0. */
static void add_segments(const struct image *image, const vec_placed *placed, vec_segment *segments)
{
    size_t next = 0;
    vec_each (range, &image->stored) {
        for (uint64_t at = range->start, end; at < range->end; at = end) {
            const struct mapping *mapping = mappings_find(&image->source->mappings, at);
            end = MIN(range->end, mapping->end);
            while (next < placed->count && placed->items[next].range.end <= at)
                next++;
            uint64_t offset = 0;
            if (next < placed->count) {
                struct range near = placed->items[next].range;
                end = MIN(end, at < near.start ? near.start : near.end);
                offset = at < near.start ? 0 : placed->items[next].offset + (at - near.start);
            }
            uint32_t flags = PF_R | (mapping->protection & PROT_WRITE ? PF_W : 0) |
                             (mapping->protection & PROT_EXEC ? PF_X : 0);
            vec_push(segments, (Elf64_Phdr){PT_LOAD, flags, offset, at, 0, end - at, end - at,
                                            image->source->page_size});
        }
    }
}

/* A count that doesn't fit in 16 bits is kept in a section header, after the segments'. */
static uint64_t table_length(const vec_segment *segments)
{
    return segments->count * sizeof(Elf64_Phdr) +
           (segments->count >= PN_XNUM ? sizeof(Elf64_Shdr) : 0);
}

static bool write_header(int fd, const vec_segment *segments, uint64_t table)
{
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = ARCH_ELF_MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = table,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (uint16_t)MIN(segments->count, PN_XNUM),
    };
    if (header.e_phnum == PN_XNUM) {
        Elf64_Shdr count = {.sh_size = 1, .sh_info = (uint32_t)segments->count};
        header.e_shoff = table + table_length(segments) - sizeof count;
        header.e_shentsize = sizeof count;
        header.e_shnum = 1;
        if (!file_write_at(fd, &count, sizeof count, header.e_shoff))
            return false;
    }
    return file_write_at(fd, &header, sizeof header, 0) &&
           file_write_at(fd, segments->items, segments->count * sizeof(Elf64_Phdr), table);
}

bool core_write(const struct image *image, const struct origin *origin, const struct output *output,
                struct error *error)
{
    AUTO_TEXT notes = {0};
    build_notes(image, origin, &notes);
    AUTO_VEC vec_segment segments = {.budget = image->budget};
    vec_push(&segments,
             (Elf64_Phdr){.p_type = PT_NOTE, .p_filesz = text_length(&notes), .p_align = 4});
    AUTO_VEC vec_placed placed = {0};
    uint64_t table = find_placed(image, output->fd, &placed);
    table = MAX(table, sizeof(Elf64_Ehdr));
    add_segments(image, &placed, &segments);
    if (segments.count > CORE_MAX_SEGMENTS)
        return error_set(error, "%s has memory in %zu pieces, and a core file's limit is %d",
                         image->source->name, segments.count, CORE_MAX_SEGMENTS);

    uint64_t offset = table + table_length(&segments);
    vec_each (segment, &segments) {
        if (segment->p_offset != 0)
            continue;
        const void *bytes = segment->p_type == PT_NOTE
                                ? (const void *)text_string(&notes)
                                : image_bytes(image, segment->p_vaddr, segment->p_filesz);
        segment->p_offset = offset;
        if (!file_write_at(output->fd, bytes, segment->p_filesz, offset))
            return output_failed(output, errno, error);
        offset = ROUND_UP(offset + segment->p_filesz, image->source->page_size);
    }
    return write_header(output->fd, &segments, table) || output_failed(output, errno, error);
}
