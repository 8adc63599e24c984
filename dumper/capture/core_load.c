/* Making an image of a core. */
#include "dumper/capture/core.h"

#include <errno.h>
#include <sys/procfs.h>
#include <unistd.h>

#define PIECE_BYTES MIB
/* The binaries' unchanged data, which is in the image but need not be in the core. */
#define MAX_DATA_FROM_FILES (4 * GIB)

/* A thread's other registers are in the notes that follow its status. */
static void read_threads(const struct core *core, struct image *image)
{
    vec_each (note, &core->format.notes) {
        const char *contents = core_format_contents(&core->format, note);
        struct elf_prstatus status;
        if (note->ours)
            continue;
        if (note->type == NT_PRSTATUS && note->length == sizeof status) {
            memcpy(&status, contents, sizeof status);
            vec_push(&image->threads, (struct thread_registers){.id = status.pr_pid});
            contents += offsetof(struct elf_prstatus, pr_reg);
        }
        for (size_t i = 0; i < COUNT_OF(register_sets) && image->threads.count > 0; i++) {
            const struct register_set *set = &register_sets[i];
            if (note->type == set->note &&
                (i == 0 ? note->length == sizeof status : note->length >= set->size))
                memcpy((char *)&vec_last(&image->threads)->registers + set->offset, contents,
                       set->size);
        }
    }
}

static bool is_private_memory(const struct core *core, const Elf64_Phdr *segment)
{
    const struct mappings *mappings = &core->source.mappings;
    const struct mapping *mapping = mappings_find(mappings, segment->p_vaddr);
    return segment->p_filesz > 0 && mapping != NULL && mapping_is_private_memory(mappings, mapping);
}

static void add_extent(struct image *image, const Elf64_Phdr *segment, int fd, uint64_t offset)
{
    image_add_extent(image, (struct extent){segment->p_vaddr, segment->p_filesz, offset, fd,
                                            core_segment_protection(segment)});
}

static bool read_ranges(const struct core *core, enum our_note type, vec_range *ranges)
{
    const struct note *note = core_format_note(&core->format, true, type);
    if (note == NULL)
        return false;
    struct range range;
    for (size_t at = 0; at + sizeof range <= note->length; at += sizeof range) {
        memcpy(&range, core_format_contents(&core->format, note) + at, sizeof range);
        if (range.start >= range.end || (range.start | range.end) % PAGE_BYTES != 0)
            return false;
        vec_push(ranges, range);
    }
    ranges_normalize(ranges);
    return true;
}

static bool load_ours(const struct core *core, struct image *image, struct origin *origin,
                      struct error *error)
{
    const struct note *facts = core_format_note(&core->format, true, NOTE_FACTS);
    if (facts == NULL ||
        !origin_parse(origin, core_format_contents(&core->format, facts), facts->length) ||
        !read_ranges(core, NOTE_DATA, &image->data) ||
        !read_ranges(core, NOTE_WRITTEN, &image->written) ||
        !read_ranges(core, NOTE_SWAPPED, &image->swapped) ||
        (core_format_note(&core->format, true, NOTE_EXCLUSIVE) != NULL &&
         !read_ranges(core, NOTE_EXCLUSIVE, &image->exclusive)))
        return core_is_damaged(core->path, "its description of the process makes no sense", error);
    image->has_holes = omissions_total(&origin->figures.omitted) > 0;
    vec_each (segment, &core->format.segments)
        if (is_private_memory(core, segment))
            add_extent(image, segment, core->fd, segment->p_offset);
    return true;
}

/* A core doesn't tell which pages the process had touched, and most of a stack or of malloc's
 * reserves are zeros. So the data is the pages that are not. */
static bool find_data(const struct core *core, const Elf64_Phdr *segment, uint8_t *buffer,
                      vec_range *data)
{
    for (uint64_t at = 0; at < segment->p_filesz; at += PIECE_BYTES) {
        off_t stored = lseek(core->fd, (off_t)(segment->p_offset + at), SEEK_DATA);
        if (stored < 0 && errno == ENXIO)
            break;
        if (stored >= 0)
            at = ROUND_DOWN((uint64_t)stored - segment->p_offset, PAGE_BYTES);
        size_t length = MIN(PIECE_BYTES, segment->p_filesz - MIN(at, segment->p_filesz));
        if (!file_read_at(core->fd, buffer, length, segment->p_offset + at))
            return false;
        for (size_t page = 0; page < length; page += PAGE_BYTES)
            if (!bytes_are_zeros(buffer + page, PAGE_BYTES))
                ranges_append(data, segment->p_vaddr + at + page,
                              segment->p_vaddr + at + page + PAGE_BYTES);
    }
    return true;
}

/* A sparse file with the core's length. */
static int open_aligned_copy(const struct core *core, struct image *image, uint64_t data_bytes,
                             struct error *error)
{
    struct budget_file copy;
    if (!budget_file_open(&copy, image->budget, "core's working copy", data_bytes,
                          core->format.file_size, error))
        return -1;
    vec_push(&image->files, copy);
    return copy.fd;
}

static uint64_t aligned_offset(const struct core *core, const Elf64_Phdr *segment)
{
    return ROUND_DOWN(segment->p_offset, core->source.page_size);
}

static bool copy_data(const struct core *core, const vec_range *data, uint8_t *buffer, int copy)
{
    vec_each (range, data) {
        for (uint64_t at = range->start, length; at < range->end; at += length) {
            const Elf64_Phdr *segment = core_format_segment(&core->format, at);
            uint64_t within = at - segment->p_vaddr;
            length = MIN(MIN(PIECE_BYTES, range->end - at), segment->p_filesz - within);
            if (!file_read_at(core->fd, buffer, length, segment->p_offset + within) ||
                !file_write_at(copy, buffer, length, aligned_offset(core, segment) + within))
                return false;
        }
    }
    return true;
}

static bool load_foreign(const struct core *core, struct image *image, struct error *error)
{
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, PIECE_BYTES);
    AUTO_VEC vec_range data = {0};
    bool aligned = true;
    vec_each (segment, &core->format.segments) {
        if (!is_private_memory(core, segment))
            continue;
        aligned &= segment->p_offset == aligned_offset(core, segment);
        if (!find_data(core, segment, buffer, &data))
            return error_system(error, errno, "cannot read %s", core->path);
    }
    /* gcore doesn't start its segments on pages of the file, so they can't be mapped from there. */
    int fd = aligned ? core->fd : open_aligned_copy(core, image, ranges_length(&data), error);
    if (fd < 0)
        return false;
    if (!aligned && !copy_data(core, &data, buffer, fd))
        return error_system(error, errno, "cannot make a working copy of %s", core->path);

    AUTO_VEC vec_range without_file = {0};
    image_add_binary_pages(image, &without_file);
    vec_each (segment, &core->format.segments)
        if (is_private_memory(core, segment))
            add_extent(image, segment, fd, aligned_offset(core, segment));
    vec_each (range, &data)
        vec_push(&image->data, *range);
    return true;
}

static void describe_foreign(const struct core *core, struct origin *origin)
{
    origin->figures.time = core->format.modified;
    const struct binary *program =
        source_binary_at(&core->source, core_format_auxiliary(&core->format, AT_ENTRY));
    if (program != NULL)
        text_append_escaped(&origin->executable, program->path, strlen(program->path));
    const struct note *note = core_format_note(&core->format, false, NT_PRPSINFO);
    struct elf_prpsinfo info;
    if (note == NULL || note->length != sizeof info)
        return;
    memcpy(&info, core_format_contents(&core->format, note), sizeof info);
    origin->pid = info.pr_pid;
    /* gcore takes pr_fname from argv[0], which a process title can fill with the arguments. */
    text_append(&origin->name, string_after_last(text_string(&origin->executable), '/'));
    text_append_escaped(&origin->command, info.pr_psargs,
                        strnlen(info.pr_psargs, sizeof info.pr_psargs));
}

bool core_load(const struct core *core, struct budget *budget, struct image *image,
               struct origin *origin, struct error *error)
{
    *image = (struct image){.source = &core->source, .budget = budget};
    read_threads(core, image);
    if (!(core->is_ours ? load_ours(core, image, origin, error) : load_foreign(core, image, error)))
        return false;
    if (!core->is_ours)
        describe_foreign(core, origin);
    ranges_normalize(&image->data);
    if (ranges_length(&image->data) >
        core->format.file_size + (core->is_ours ? 0 : MAX_DATA_FROM_FILES))
        return core_is_damaged(core->path, "it claims more data than it holds", error);
    return image_map(image, error);
}
