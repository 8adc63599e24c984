#include "dumper/watch/search.h"

#include <sys/mman.h>

#include "dumper/cpython/type_object.h"
#include "dumper/process/pagemap.h"

/* No arena of small objects is smaller. So where a run of resident pages that is no longer than
 * this has part of one, its first or its last page is in it. */
#define STRETCH_BYTES (256 * KIB)
#define STRETCHES_AT_ONCE 4
#define OBJECT_ALIGNMENT 16
#define MOST_LENGTH ((int64_t)1 << 40)
#define MOST_BASES 32
#define MOST_KINDS 100000
/* Below this, a word is more likely a number. */
#define LOWEST_POINTER (64 * KIB)

/* What `kinds` has for a word, unless it is a container's type: then it is the length's offset. */
enum {
    KIND_NO_TYPE,
    KIND_OTHER_TYPE,
};

bool container_find_length(const struct python *python, uint64_t type, struct header_count *length)
{
    const struct layout *layout = python->layout;
    const struct {
        const char *name;
        int64_t offset;
    } containers[] = {
        {"list", layout->object_length},
        {"dict", layout->dict_used},
        {"set", layout->set_used},
        {"collections.deque", layout->object_length},
        {"bytearray", layout->object_length},
        {"array.array", layout->object_length},
    };
    for (int bases = 0; type != 0 && bases < MOST_BASES; bases++) {
        const char *name = type_object_c_name(python, type);
        for (size_t i = 0; i < COUNT_OF(containers); i++) {
            if (string_equal(name, containers[i].name) && !type_object_is_python(python, type)) {
                *length =
                    (struct header_count){WATCHED_LENGTH, (uint8_t)containers[i].offset, WORD, 0};
                return true;
            }
        }
        type = python_word(python, type + layout->type_base);
    }
    return false;
}

static bool may_be_pointer(uint64_t word)
{
    return word >= LOWEST_POINTER && word >> ARCH_ADDRESS_BITS == 0 && word % WORD == 0;
}

/* Looking a word up takes system calls, so it is done only for what could be a container that is
 * not empty. Each has a count of some kind right after its header. */
static uint32_t kind_of(struct container_search *search, const struct python *python,
                        const uint8_t *header)
{
    const struct layout *layout = python->layout;
    const uint64_t type = load_word(header + layout->object_type);
    if (!may_be_pointer(type))
        return KIND_NO_TYPE;
    uint32_t kind = map_get(&search->kinds, type);
    if (kind != NONE)
        return kind;
    if (!header_is_alive(layout, header) ||
        load_word(header + layout->object_size) - 1 >= (uint64_t)MOST_LENGTH)
        return KIND_NO_TYPE;
    struct header_count length;
    kind = !type_object_is_live(python, type)             ? KIND_NO_TYPE
           : container_find_length(python, type, &length) ? length.offset
                                                          : KIND_OTHER_TYPE;
    space_forget(&python->space);
    if (search->kinds.count == MOST_KINDS)
        map_clear(&search->kinds);
    return *map_entry(&search->kinds, type) = kind;
}

static void add(struct container_search *search, struct prospect prospect)
{
    if (prospect.now <= search->shortest || prospect.now >= MOST_LENGTH)
        return;
    vec_push(&search->found, prospect);
    if (search->found.count < 2 * MOST_PROSPECTS)
        return;
    prospects_keep_longest(&search->found);
    search->shortest = vec_last(&search->found)->now;
}

/* A list's length, table and capacity look like another object's header, so they are passed over.
 */
static void look_through(struct container_search *search, const struct python *python,
                         struct range range)
{
    const struct layout *layout = python->layout;
    for (uint64_t object = range.start; object < range.end; object += OBJECT_ALIGNMENT) {
        const uint8_t *header = search->bytes + (object - range.start);
        const uint32_t kind = kind_of(search, python, header);
        if (kind > KIND_OTHER_TYPE && header_is_alive(layout, header))
            add(search, prospect_make(object, load_word(header + layout->object_type),
                                      (struct header_count){WATCHED_LENGTH, (uint8_t)kind, WORD, 0},
                                      (int64_t)load_word(header + kind)));
        if (kind != KIND_NO_TYPE)
            object += (uint64_t)layout->object_size;
    }
}

static bool has_pointers(const struct watcher *watcher, uint64_t page)
{
    uint64_t words[PAGE_BYTES / WORD];
    if (!watcher_read(watcher, page, words, sizeof words))
        return true;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (may_be_pointer(words[i]))
            return true;
    return false;
}

static void read_run(struct container_search *search, const struct watcher *watcher,
                     struct range run)
{
    const size_t length = run.end - run.start;
    if (length == 0 ||
        (!has_pointers(watcher, run.start) && !has_pointers(watcher, run.end - PAGE_BYTES)) ||
        !watcher_read(watcher, run.start, search->bytes, length))
        return;
    if (!watcher_read(watcher, run.end, search->bytes + length, OBJECT_HEADER_BYTES))
        memset(search->bytes + length, 0, OBJECT_HEADER_BYTES);
    look_through(search, &watcher->python, run);
}

/* Returns where it has come to: past the stretches that have anything, or past what it can tell to
 * have nothing. */
static uint64_t read_stretches(struct container_search *search, const struct watcher *watcher,
                               struct range range)
{
    const uint64_t page = watcher->process->source.page_size;
    const size_t count = MIN((range.end - range.start) / page, PAGEMAP_MOST_STATES);
    enum page_state states[PAGEMAP_MOST_STATES];
    if (!pagemap_read_states(watcher->process, range.start, count, states))
        return range.end;
    struct range run = {range.start, range.start};
    uint64_t read = 0;
    for (size_t i = 0; i < count && read < STRETCHES_AT_ONCE * STRETCH_BYTES; i++) {
        const bool is_resident = states[i] == PAGE_EXCLUSIVE || states[i] == PAGE_SHARED;
        const uint64_t end = run.end + page;
        run.end = is_resident ? end : run.end;
        if (is_resident && run.end - run.start < STRETCH_BYTES)
            continue;
        read_run(search, watcher, run);
        read += run.end - run.start;
        run = (struct range){end, end};
    }
    read_run(search, watcher, run);
    return run.end;
}

bool container_search_step(struct container_search *search, struct watcher *watcher)
{
    const struct mappings *mappings = &watcher->process->source.mappings;
    struct error error;
    if (search->bytes == NULL) {
        search->bytes = NEW_ARRAY(NULL, uint8_t, STRETCH_BYTES + OBJECT_HEADER_BYTES);
        process_refresh(watcher->process, &error); /* the watcher notices if it is gone */
    }
    vec_each (mapping, &mappings->list) {
        if (mapping->end <= search->next || mapping->has_file ||
            !(mapping->protection & PROT_WRITE) || !mapping_is_private_memory(mappings, mapping))
            continue;
        search->next = read_stretches(
            search, watcher, (struct range){MAX(search->next, mapping->start), mapping->end});
        return false;
    }
    prospects_keep_longest(&search->found);
    return true;
}

void container_search_free(struct container_search *search)
{
    vec_free(&search->found);
    map_free(&search->kinds);
    memory_free(search->bytes);
    *search = (struct container_search){0};
}
