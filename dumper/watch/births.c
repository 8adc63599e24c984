#include "dumper/watch/births.h"

#include <xxhash.h>

#include "dumper/target/symbols.h"

#define FINGERPRINT_BYTES 128
/* `tracing` is the second int of _Py_tracemalloc_config. */
#define CONFIG_TRACING 4
#define TYPE_FLAG_BYTES ((uint64_t)1 << 27)

static bool read_code(const void *context, uint64_t address, void *bytes, size_t length)
{
    const struct source *source = context;
    return source->read(source, address, bytes, length);
}

static struct machine_code code_of(const struct watcher *watcher)
{
    return (struct machine_code){read_code, &watcher->process->source};
}

/* From 3.12 the word is in the runtime, where patch releases move it. */
struct births births_find(struct watcher *watcher)
{
    static const char *const names[] = {"_Py_tracemalloc_config", "_Py_NewReference"};
    const struct python *python = &watcher->python;
    uint64_t symbols[COUNT_OF(names)] = {0};
    /* A program that embeds Python can have its own copy of a variable, and comes first. */
    vec_each (binary, &watcher->process->source.binaries) {
        if (binary != watcher->process->source.binaries.items && binary != python_binary(python))
            continue;
        symbols_find(binary, true, names, symbols, COUNT_OF(names));
        if (symbols[0] != 0)
            return (struct births){watcher, .word = symbols[0] + CONFIG_TRACING};
        if (symbols[1] != 0)
            break;
    }
    const struct machine_code code = code_of(watcher);
    const uint64_t runtime = python->runtime->address;
    return (struct births){
        watcher, .word = machine_code_first_read(&code, symbols[1], runtime,
                                                 runtime + (uint64_t)python->layout->runtime_size)};
}

enum birth_event births_read(struct births *births, const struct birth_hit *hit, uint64_t *object)
{
    const struct machine_state state = {hit->hit.place, (const uint64_t *)hit->registers,
                                        (const uint64_t *)hit->stack, HIT_STACK_WORDS};
    uint32_t *index = map_entry(&births->place_of, state.place);
    if (*index == NONE) {
        const struct machine_code code = code_of(births->watcher);
        struct birth_place place = {0};
        machine_code_follow_guard(&code, &state, births->word, place.arguments);
        *index = (uint32_t)births->places.count;
        vec_push(&births->places, place);
    }
    struct birth_place *place = &births->places.items[*index];
    uint64_t dies = 0;
    if (!machine_code_evaluate(&place->arguments[0], &state, object) || *object == 0 ||
        *object % WORD != 0 ||
        (births->watcher->python.layout->has_traced_deaths &&
         !machine_code_evaluate(&place->arguments[1], &state, &dies)))
        return EVENT_UNKNOWN;
    if ((uint32_t)dies == 0)
        return EVENT_BIRTH;
    if (!place->has_no_stacks && place->arguments[1].kind == FORMULA_CONSTANT)
        hit_program_omit_stacks(&births->watcher->watchpoints.program, state.place);
    place->has_no_stacks = true;
    return EVENT_DEATH;
}

/* A str, a bytes and a tuple have a hash before their contents, which is filled in later. */
static struct range find_contents(const struct python *python, uint64_t type, const uint8_t *header)
{
    const struct layout *layout = python->layout;
    const uint64_t flags = python_word(python, type + layout->type_flags);
    const uint64_t length = MIN(load_word(header + layout->object_length), FINGERPRINT_BYTES);
    if (flags & TYPE_FLAG_STR) {
        const bool is_ascii = load_word(header + layout->str_state) >> layout->str_ascii_bit & 1;
        const uint64_t start = is_ascii ? layout->str_ascii_size : layout->str_compact_size;
        return (struct range){start, start + length};
    }
    if (flags & TYPE_FLAG_BYTES)
        return (struct range){layout->bytes_data, layout->bytes_data + length};
    if (flags & TYPE_FLAG_TUPLE)
        return (struct range){layout->tuple_items, layout->tuple_items + length * WORD};
    if (flags & TYPE_FLAG_INT)
        return (struct range){layout->object_size, layout->int_digits + sizeof(uint32_t)};
    return (struct range){layout->object_size, python_word(python, type + layout->type_basicsize)};
}

uint64_t births_fingerprint(const struct watcher *watcher, uint64_t object, uint64_t *type)
{
    uint8_t header[OBJECT_HEADER_BYTES];
    uint8_t bytes[FINGERPRINT_BYTES];
    *type = watcher_read_header(watcher, object, header);
    if (*type == 0)
        return 0;
    const struct range contents = find_contents(&watcher->python, *type, header);
    const size_t length = MIN(contents.end - MIN(contents.start, contents.end), sizeof bytes);
    return watcher_read(watcher, object + contents.start, bytes, length)
               ? XXH3_64bits_withSeed(bytes, length, *type) | 1
               : 0;
}

void births_free(struct births *births)
{
    map_free(&births->place_of);
    vec_free(&births->places);
}
