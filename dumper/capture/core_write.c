/* Saving an image as a core file, which gdb can read too. */
#include "dumper/capture/core.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/procfs.h>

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
}

/* All that the image has bytes for, cut where mappings meet. */
static void add_segments(const struct image *image, vec_segment *segments)
{
    vec_each (range, &image->stored) {
        for (uint64_t at = range->start, length; at < range->end; at += length) {
            const struct mapping *mapping = mappings_find(&image->source->mappings, at);
            length = MIN(range->end, mapping->end) - at;
            uint32_t flags = PF_R | (mapping->protection & PROT_WRITE ? PF_W : 0) |
                             (mapping->protection & PROT_EXEC ? PF_X : 0);
            vec_push(segments, (Elf64_Phdr){PT_LOAD, flags, 0, at, 0, length, length,
                                            image->source->page_size});
        }
    }
}

/* A count that doesn't fit in 16 bits is kept in a section header, after the segments'. */
static uint64_t header_length(const vec_segment *segments)
{
    return sizeof(Elf64_Ehdr) + segments->count * sizeof(Elf64_Phdr) +
           (segments->count >= PN_XNUM ? sizeof(Elf64_Shdr) : 0);
}

static bool write_header(int fd, const vec_segment *segments)
{
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = ARCH_ELF_MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (uint16_t)MIN(segments->count, PN_XNUM),
    };
    if (header.e_phnum == PN_XNUM) {
        Elf64_Shdr count = {.sh_size = 1, .sh_info = (uint32_t)segments->count};
        header.e_shoff = header_length(segments) - sizeof count;
        header.e_shentsize = sizeof count;
        header.e_shnum = 1;
        if (!file_write_at(fd, &count, sizeof count, header.e_shoff))
            return false;
    }
    return file_write_at(fd, &header, sizeof header, 0) &&
           file_write_at(fd, segments->items, segments->count * sizeof(Elf64_Phdr), sizeof header);
}

bool core_write(const struct image *image, const struct origin *origin, const struct output *output,
                struct error *error)
{
    AUTO_TEXT notes = {0};
    build_notes(image, origin, &notes);
    AUTO_VEC vec_segment segments = {.budget = image->budget};
    vec_push(&segments,
             (Elf64_Phdr){.p_type = PT_NOTE, .p_filesz = text_length(&notes), .p_align = 4});
    add_segments(image, &segments);
    if (segments.count > CORE_MAX_SEGMENTS)
        return error_set(error, "%s has memory in %zu pieces, and a core file's limit is %d",
                         image->source->name, segments.count, CORE_MAX_SEGMENTS);

    uint64_t offset = header_length(&segments);
    vec_each (segment, &segments) {
        const void *bytes = segment->p_type == PT_NOTE
                                ? (const void *)text_string(&notes)
                                : image_bytes(image, segment->p_vaddr, segment->p_filesz);
        segment->p_offset = offset;
        if (!file_write_at(output->fd, bytes, segment->p_filesz, offset))
            return output_failed(output, errno, error);
        offset = ROUND_UP(offset + segment->p_filesz, image->source->page_size);
    }
    return write_header(output->fd, &segments) || output_failed(output, errno, error);
}
