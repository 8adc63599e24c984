/* Opening a core: its mappings, and the files behind them. */
#include "dumper/capture/core.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "dumper/capture/core_unpack.h"

#define MAX_NAMED_FILES 3

/* Reads within one page. */
static bool read_piece(const struct core *core, uint64_t address, void *bytes, size_t length)
{
    const Elf64_Phdr *segment = core_format_segment(&core->format, address);
    if (segment != NULL && address - segment->p_vaddr < segment->p_filesz)
        return file_read_at(core->fd, bytes, length,
                            segment->p_offset + (address - segment->p_vaddr));
    const struct mapping *mapping = mappings_find(&core->source.mappings, address);
    if (mapping == NULL)
        return false;
    memset(bytes, 0, length);
    return !mapping->has_file || file_read_at(core->files.items[mapping->name].fd, bytes, length,
                                              mapping->offset + (address - mapping->start));
}

static bool read_memory(const struct source *source, uint64_t address, void *bytes, size_t length)
{
    address &= ~ARCH_TAG_MASK;
    for (size_t done = 0; done < length;) {
        size_t piece = MIN(length - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
        if (!read_piece(source->owner, address + done, (char *)bytes + done, piece))
            return false;
        done += piece;
    }
    return true;
}

static int open_mapped(const struct source *source, const struct mapping *mapping)
{
    const struct core *core = source->owner;
    int fd = core->files.items[mapping->name].fd;
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* NT_FILE is a count, a page size, three words for each mapping, and then their paths. */
static bool add_file_mappings(struct core *core, const struct note *note)
{
    const char *contents = core_format_contents(&core->format, note);
    const char *end = contents + note->length;
    uint64_t head[2];
    uint64_t entry[3];
    if (note->length < sizeof head)
        return false;
    memcpy(head, contents, sizeof head);
    if (head[0] > (note->length - sizeof head) / sizeof entry)
        return false;
    const char *path = contents + sizeof head + head[0] * sizeof entry;
    struct mappings *mappings = &core->source.mappings;
    for (uint64_t i = 0; i < head[0]; i++, path += strlen(path) + 1) {
        if (memchr(path, '\0', (size_t)(end - path)) == NULL)
            return false;
        memcpy(entry, contents + sizeof head + i * sizeof entry, sizeof entry);
        /* gcore has no segment for unchanged code, and so no protection either. */
        const Elf64_Phdr *segment = core_format_segment(&core->format, entry[0]);
        struct mapping mapping = {
            .start = entry[0],
            .end = entry[1],
            .offset = entry[2] * head[1],
            .name = intern_string(&mappings->names, path),
            .protection =
                segment != NULL ? core_segment_protection(segment) : PROT_READ | PROT_EXEC,
            .shared = string_starts_with(path, "/dev/zero ") || string_starts_with(path, "/SYSV"),
            .has_file = *path == '/' && !string_starts_with(path, "/dev/zero"),
        };
        vec_push(&mappings->list, mapping);
    }
    return true;
}

static bool infer_mappings(struct core *core)
{
    struct mappings *mappings = &core->source.mappings;
    const struct note *files = core_format_note(&core->format, false, NT_FILE);
    if (files == NULL || !add_file_mappings(core, files))
        return false;
    vec_sort(&mappings->list, compare_u64);
    struct mapping anonymous = {.name = intern_string(&mappings->names, "")};
    AUTO_VEC VEC(struct mapping) others = {0};
    vec_each (segment, &core->format.segments) {
        anonymous.start = segment->p_vaddr;
        anonymous.end = segment->p_vaddr + segment->p_memsz;
        anonymous.protection = core_segment_protection(segment);
        if (mappings_find(mappings, segment->p_vaddr) == NULL)
            vec_push(&others, anonymous);
    }
    vec_each (mapping, &others)
        vec_push(&mappings->list, *mapping);
    vec_sort(&mappings->list, compare_u64);
    return true;
}

static bool read_mappings(struct core *core)
{
    struct mappings *mappings = &core->source.mappings;
    const struct note *maps = core_format_note(&core->format, true, NOTE_MAPS);
    core->is_ours = maps != NULL;
    if (core->is_ours) {
        AUTO_TEXT text = {0};
        text_append_bytes(&text, core_format_contents(&core->format, maps), maps->length);
        mappings_parse(mappings, text_string(&text));
    } else if (!infer_mappings(core)) {
        return false;
    }
    uint64_t end = 0;
    vec_each (mapping, &mappings->list) {
        if (mapping->start < end || mapping->end <= mapping->start ||
            (mapping->start | mapping->end | mapping->offset) % core->source.page_size != 0)
            return false;
        end = mapping->end;
    }
    return mappings->list.count > 0;
}

/* The cores that version 1.0 wrote don't tell, and are all from x86-64. */
static bool read_page_size(struct core *core)
{
    uint64_t told = core_format_auxiliary(&core->format, AT_PAGESZ);
    uint64_t size = core->source.page_size = told != 0 ? told : PAGE_BYTES;
    if (size < PAGE_BYTES || size > LARGEST_PAGE_BYTES || (size & (size - 1)) != 0)
        return false;
    vec_each (segment, &core->format.segments)
        if ((segment->p_vaddr | segment->p_filesz) % size != 0)
            return false;
    return true;
}

static int open_by_name(const struct core *core, const struct mapping *mapping)
{
    static const char deleted[] = " (deleted)";
    AUTO_TEXT path = {0};
    text_append(&path, mapping_name(&core->source.mappings, mapping));
    if (string_ends_with(text_string(&path), deleted))
        text_truncate(&path, text_length(&path) - strlen(deleted));
    return file_open_within(core->source.root_fd, text_string(&path));
}

/* A core keeps the first page of each binary, which has its segments' sizes and its build id. The
 * ELF header is left out of the comparison, as stripping changes it. */
static struct core_file find_file(const struct core *core, const struct mapping *first)
{
    char loaded[PAGE_BYTES];
    char stored[PAGE_BYTES];
    bool can_compare = read_piece(core, first->start, loaded, sizeof loaded);
    if (can_compare && memcmp(loaded, ELFMAG, SELFMAG) != 0)
        return (struct core_file){CORE_FILE_UNNEEDED, -1};
    struct core_file file = {CORE_FILE_OPEN, open_by_name(core, first)};
    bool is_elf =
        file_read_at(file.fd, stored, sizeof stored, 0) && memcmp(stored, ELFMAG, SELFMAG) == 0;
    const size_t skipped = sizeof(Elf64_Ehdr);
    if (file.fd < 0)
        file.state = CORE_FILE_MISSING;
    else if (!can_compare)
        file.state = is_elf ? CORE_FILE_OPEN : CORE_FILE_UNNEEDED;
    else if (!is_elf || memcmp(loaded + skipped, stored + skipped, sizeof loaded - skipped) != 0)
        file.state = CORE_FILE_MISMATCHED;
    if (file.state != CORE_FILE_OPEN)
        file_close(&file.fd);
    return file;
}

static void find_files(struct core *core)
{
    const struct mappings *mappings = &core->source.mappings;
    while (core->files.count < intern_count(&mappings->names))
        vec_push(&core->files, (struct core_file){CORE_FILE_UNNEEDED, -1});
    vec_each (mapping, &mappings->list) {
        struct core_file *file = &core->files.items[mapping->name];
        if (!core->is_ours && file->state == CORE_FILE_UNNEEDED &&
            mapping_may_start_binary(mappings, mapping))
            *file = find_file(core, mapping);
    }
}

bool core_open(struct core *core, const char *path, const char *sysroot, struct budget *budget,
               struct error *error)
{
    *core = CORE_CLOSED;
    core->path = path;
    core->sysroot = sysroot;
    struct source *source = &core->source;
    snprintf(source->name, sizeof source->name, "the process in the core");
    source->owner = core;
    source->read = read_memory;
    source->open_mapped = open_mapped;
    source->root_fd = open(sysroot != NULL ? sysroot : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (source->root_fd < 0) {
        (void)error_system(error, errno, "cannot use %s as the sysroot", sysroot);
        return error_remedy(error, "Give the directory that stands for / on the other machine.");
    }
    core->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (core->fd < 0) {
        (void)error_system(error, errno, "cannot read %s", path);
        return error_remedy(error, "Check the name, and that the file is yours.");
    }
    if (!core_unpack(&core->fd, path, budget, error) ||
        !core_format_read(core->fd, path, &core->format, error))
        return false;
    if (!read_page_size(core))
        return core_is_damaged(path, "its page size makes no sense", error);
    if (!read_mappings(core))
        return core_is_damaged(path, "it has no sensible list of mappings", error);
    find_files(core);
    source_find_binaries(source);
    return true;
}

void core_list_lacking(const struct core *core, bool (*matters_most)(const char *path),
                       struct text *phrase)
{
    size_t count = 0;
    for (int first = 1; first >= 0; first--) {
        for (uint32_t name = 0; name < core->files.count; name++) {
            enum core_file_state state = core->files.items[name].state;
            const char *path = intern_text(&core->source.mappings.names, name);
            if (state < CORE_FILE_MISSING || matters_most(path) != first ||
                ++count > MAX_NAMED_FILES)
                continue;
            text_printf(phrase, "%s%s", count > 1 ? "; " : "", core->sysroot ? core->sysroot : "");
            text_append_escaped(phrase, path, strnlen(path, 200));
            text_append(phrase, state == CORE_FILE_MISSING ? " is missing"
                                                           : " is not the file that was loaded");
        }
    }
    if (count > MAX_NAMED_FILES)
        text_printf(phrase, "; and %zu more", count - MAX_NAMED_FILES);
}

void core_close(struct core *core)
{
    vec_each (file, &core->files)
        file_close(&file->fd);
    vec_free(&core->files);
    core_format_free(&core->format);
    file_close(&core->fd);
    source_free(&core->source);
}
