#include "dumper/cpython/locate.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "dumper/target/symbols.h"

#define DEBUG_COOKIE "xdebugpy"
#define MAX_SCANNED_BYTES (16 * MIB)
#define SCANNED_WORDS (PAGE_BYTES / WORD)
/* Offsets that the target reports beyond this are not believed. */
#define MAX_STRUCT_BYTES (4 * MIB)

enum {
    SYMBOL_RUNTIME,
    SYMBOL_SECTION,
    SYMBOL_VERSION,
    SYMBOL_ANY_PYTHON,
    SYMBOL_COUNT,
};

static const char *const symbol_names[] = {"_PyRuntime", ".PyRuntime", "Py_Version",
                                           "Py_GetVersion"};

struct search {
    const struct source *source;
    struct runtime *runtime;
    const struct binary *python; /* one that is plainly Python's */
    uint32_t version;            /* its version, if it tells */
};

uint64_t runtime_gc_state(const struct runtime *runtime, uint64_t interpreter)
{
    const struct layout *layout = &runtime->layout;
    return layout->runtime_gc != ABSENT ? runtime->address + layout->runtime_gc
                                        : interpreter + layout->interpreter_gc;
}

bool path_is_named_python(const char *path)
{
    const char *name = string_after_last(path, '/');
    return string_starts_with(name, "libpython") || string_starts_with(name, "python");
}

static bool text_is_at(const struct source *source, uint64_t address, const char *text, size_t size)
{
    char found[16];
    return source->read(source, address, found, size) && memcmp(found, text, size) == 0;
}

static bool type_is_named(const struct source *source, const struct layout *layout, uint64_t type,
                          const char *name)
{
    return text_is_at(source, source_word(source, type + layout->type_name), name,
                      strlen(name) + 1);
}

/* From 3.13 the target says where some fields are, which holds in releases newer than our
 * tables. */
static void apply_debug_offsets(const struct source *source, uint64_t address,
                                struct layout *layout)
{
#define OVERRIDE(name)                                                                             \
    {                                                                                              \
        &layout->name, layout->debug_##name                                                        \
    }
    const struct {
        int64_t *field;
        int64_t told_at;
    } overrides[] = {
        OVERRIDE(runtime_size),        OVERRIDE(runtime_interpreters),
        OVERRIDE(interpreter_size),    OVERRIDE(interpreter_next),
        OVERRIDE(interpreter_id),      OVERRIDE(interpreter_threads),
        OVERRIDE(interpreter_gc),      OVERRIDE(interpreter_gil),
        OVERRIDE(interpreter_modules), OVERRIDE(interpreter_sysdict),
        OVERRIDE(gc_collecting),       OVERRIDE(interpreter_builtins),
        OVERRIDE(thread_next),         OVERRIDE(thread_interpreter),
        OVERRIDE(thread_frame),        OVERRIDE(thread_ident),
        OVERRIDE(thread_native_id),
    };
#undef OVERRIDE
    for (size_t i = 0; i < COUNT_OF(overrides); i++) {
        uint64_t value = source_word(source, address + overrides[i].told_at);
        if (value < MAX_STRUCT_BYTES)
            *overrides[i].field = (int64_t)value;
    }
}

static uint64_t type_of_field(const struct source *source, const struct layout *layout,
                              uint64_t field)
{
    return source_word(source, source_word(source, field) + layout->object_type);
}

/* An interpreter and its first thread point at each other, three fields are dicts, the collector
 * has its list of garbage, and `type` is its own type. Its size tells 3.9 from 3.10, which are
 * otherwise alike here. */
static bool interpreter_is_valid(const struct source *source, struct runtime *runtime,
                                 uint64_t interpreter)
{
    const struct layout *layout = &runtime->layout;
    uint64_t thread = source_word(source, interpreter + layout->interpreter_threads);
    if (thread != 0 && source_word(source, thread + layout->thread_interpreter) != interpreter)
        return false;
    uint64_t dict = type_of_field(source, layout, interpreter + layout->interpreter_sysdict);
    uint64_t type = source_word(source, dict + layout->object_type);
    uint64_t garbage = runtime_gc_state(runtime, interpreter) + layout->gc_garbage;
    runtime->interpreter = interpreter;
    runtime->dict_type = dict;
    runtime->type_type = type;
    return type != 0 && source_word(source, type + layout->object_type) == type &&
           source_word(source, type + layout->type_basicsize) == (uint64_t)layout->heap_type_size &&
           type_of_field(source, layout, interpreter + layout->interpreter_builtins) == dict &&
           type_of_field(source, layout, interpreter + layout->interpreter_modules) == dict &&
           type_is_named(source, layout, dict, "dict") &&
           type_is_named(source, layout, type_of_field(source, layout, garbage), "list");
}

/* The newest interpreter may still be starting up, so any one will do. */
static bool runtime_is_valid(const struct source *source, struct runtime *runtime)
{
    const struct layout *layout = &runtime->layout;
    uint64_t interpreter = source_word(source, runtime->address + layout->runtime_interpreters);
    for (int i = 0; interpreter != 0 && i < 4; i++) {
        if (interpreter_is_valid(source, runtime, interpreter))
            return true;
        interpreter = source_word(source, interpreter + layout->interpreter_next);
    }
    return false;
}

/* True if sys.__dict__ is in a segment of mimalloc's, as this layout has them. */
static bool sys_is_in_mimalloc(const struct source *source, const struct runtime *runtime)
{
    const struct layout *layout = &runtime->layout;
    if (layout->segment_alignment <= 0)
        return false;
    uint64_t sys = source_word(source, runtime->interpreter + layout->interpreter_sysdict);
    uint64_t segment = sys - sys % layout->segment_alignment;
    /* Under pymalloc the address is anyone's, and gVisor allocates an untouched page if it is read.
     */
    if (!layout->free_threaded &&
        mappings_find(&source->mappings, segment) != mappings_find(&source->mappings, sys))
        return false;
    uint64_t size = source_word(source, segment + layout->segment_size);
    return size == (uint64_t)layout->segment_alignment &&
           size == source_word(source, segment + layout->segment_slice_total) *
                       layout->segment_slice_bytes;
}

static bool has_glibc(const struct source *source)
{
    vec_each (binary, &source->binaries) {
        const char *name = string_after_last(binary->path, '/');
        if (string_starts_with(name, "libc.so.6") || string_starts_with(name, "libc-2."))
            return true;
    }
    return false;
}

static bool try_layout(struct search *search, uint64_t address, const struct layout *layout,
                       uint32_t version)
{
    struct runtime *runtime = search->runtime;
    runtime->address = address;
    runtime->version = version != 0 ? version : layout->release & 0xffff0000;
    runtime->layout = *layout;
    if (layout->is_for_glibc && !has_glibc(search->source))
        return false;
    if (layout->debug_version != ABSENT) {
        if (!text_is_at(search->source, address, DEBUG_COOKIE, strlen(DEBUG_COOKIE)) ||
            source_word(search->source, address + layout->debug_version) != version ||
            source_word(search->source, address + layout->debug_free_threaded) !=
                (uint64_t)layout->free_threaded)
            return false;
        apply_debug_offsets(search->source, address, &runtime->layout);
    }
    if (!runtime_is_valid(search->source, runtime))
        return false;
    runtime->layout.has_objects_in_mimalloc = sys_is_in_mimalloc(search->source, runtime);
    return runtime->layout.has_objects_in_mimalloc || !layout->free_threaded;
}

static bool try_address(struct search *search, uint64_t address, uint32_t version)
{
    if (text_is_at(search->source, address, DEBUG_COOKIE, strlen(DEBUG_COOKIE)))
        search->version = version = source_u32(search->source, address + strlen(DEBUG_COOKIE));
    AUTO_VEC vec_layout layouts = {0};
    layout_candidates(version, &layouts);
    /* Patch releases can differ in mimalloc alone, and the tables don't have every one. */
    const struct layout *likeliest = NULL;
    vec_each (layout, &layouts) {
        if (!try_layout(search, address, layout, version))
            continue;
        if (search->runtime->layout.has_objects_in_mimalloc || layout->segment_size == ABSENT)
            return true;
        likeliest = likeliest != NULL ? likeliest : layout;
    }
    return likeliest != NULL && try_layout(search, address, likeliest, version);
}

static bool try_symbols(struct search *search, const struct binary *binary, bool exported_only)
{
    uint64_t symbols[SYMBOL_COUNT];
    symbols_find(binary, exported_only, symbol_names, symbols, SYMBOL_COUNT);
    uint64_t address = symbols[SYMBOL_RUNTIME] ? symbols[SYMBOL_RUNTIME] : symbols[SYMBOL_SECTION];
    if (address == 0 && symbols[SYMBOL_ANY_PYTHON] == 0)
        return false;
    uint32_t version = source_u32(search->source, symbols[SYMBOL_VERSION]);
    search->python = binary;
    search->version = version;
    return address != 0 && try_address(search, address, version);
}

/* Before 3.13 there is no cookie, but the runtime has the same pointer twice in a row: to its
 * first interpreter and to its main one, unless there are subinterpreters. */
static bool try_pointer_pair(struct search *search, uint64_t address, const vec_layout *layouts)
{
    vec_each (layout, layouts)
        if (layout->debug_version == ABSENT &&
            try_layout(search, address - layout->runtime_interpreters, layout, 0))
            return true;
    return false;
}

static bool scan_mapping(struct search *search, const struct mapping *mapping, bool thoroughly,
                         const vec_layout *layouts)
{
    const struct source *source = search->source;
    uint64_t end = MIN(mapping->end, mapping->start + MAX_SCANNED_BYTES);
    for (uint64_t page = mapping->start; page < end; page += PAGE_BYTES) {
        uint64_t words[SCANNED_WORDS + 2] = {0}; /* with the two that follow the page */
        if (!source->read(source, page, words, page + PAGE_BYTES < end ? sizeof words : PAGE_BYTES))
            continue;
        for (size_t i = 0; i < SCANNED_WORDS; i++) {
            uint64_t address = page + i * WORD;
            if (memcmp(&words[i], DEBUG_COOKIE, WORD) == 0 && try_address(search, address, 0))
                return true;
            if (thoroughly && words[i] != 0 && words[i] == words[i + 1] &&
                words[i + 2] - 1 < MAX_INTERPRETERS && try_pointer_pair(search, address, layouts))
                return true;
        }
    }
    return false;
}

/* For a binary that is wholly stripped, or whose file is gone. */
static bool scan_data(struct search *search)
{
    const struct source *source = search->source;
    AUTO_VEC vec_layout layouts = {0};
    layout_candidates(0, &layouts);
    vec_each (mapping, &source->mappings.list) {
        const struct binary *binary = source_binary_at(source, mapping->start);
        if (binary == NULL || !(mapping->protection & PROT_WRITE) ||
            !mapping_is_private_memory(&source->mappings, mapping))
            continue;
        bool thoroughly = path_is_named_python(binary->path) || binary == source->binaries.items;
        if (scan_mapping(search, mapping, thoroughly, &layouts))
            return true;
    }
    return false;
}

/* For a version too old to say which it is: "libpython3.7m.so" gives 3.7. */
static uint32_t version_in_name(const char *path)
{
    const char *name = strstr(string_after_last(path, '/'), "python");
    if (name == NULL || !isdigit((unsigned char)name[6]) || name[7] != '.')
        return 0;
    return (uint32_t)(name[6] - '0') << 24 | (uint32_t)(strtoul(name + 8, NULL, 10) & 0xff) << 16;
}

static bool explain_failure(const struct search *search, struct error *error)
{
    const char *target = search->source->name;
    *search->runtime = (struct runtime){0};
    if (search->python == NULL && search->version == 0) {
        (void)error_set(error, "%s is not Python: no CPython runtime is loaded in it", target);
        return error_remedy(error, "List the Python processes with: pyheapdump --list");
    }
    uint32_t version = search->version ? search->version : version_in_name(search->python->path);
    search->runtime->version = version;
    AUTO_VEC vec_layout layouts = {0};
    layout_candidates(version, &layouts);
    if (layouts.count == 0) {
        (void)error_set(error, "%s runs Python %u.%u, which is not supported", target,
                        version >> 24, version >> 16 & 0xff);
        return error_remedy(error, "This pyheapdump supports CPython %s.",
                            layout_supported_versions().text);
    }
    (void)error_set(error, "%s has Python loaded, but no running interpreter was found", target);
    (void)error_remedy(error, "If it is starting up or exiting, try again.");
    if (search->version != 0)
        return error_remedy(error,
                            "Otherwise this build of Python %s is not laid out like any that this "
                            "pyheapdump knows, and needs a newer one.",
                            layout_version_name(version).text);
    return error_remedy(error,
                        "Otherwise it is an unsupported version or build: pyheapdump "
                        "supports CPython %s on " ARCH_NAME ".",
                        layout_supported_versions().text);
}

bool runtime_locate(const struct source *source, struct runtime *runtime, struct error *error)
{
    struct search search = {.source = source, .runtime = runtime};
    vec_each (binary, &source->binaries)
        if ((path_is_named_python(binary->path) || binary == source->binaries.items) &&
            try_symbols(&search, binary, false))
            return true;
    vec_each (binary, &source->binaries)
        if (try_symbols(&search, binary, true))
            return true;
    return scan_data(&search) || explain_failure(&search, error);
}

bool runtime_is_collecting(const struct source *source, const struct runtime *runtime)
{
    const struct layout *layout = &runtime->layout;
    uint64_t interpreter = source_word(source, runtime->address + layout->runtime_interpreters);
    for (int i = 0; interpreter != 0 && i < MAX_INTERPRETERS; i++) {
        if (source_u32(source, runtime_gc_state(runtime, interpreter) + layout->gc_collecting) != 0)
            return true;
        interpreter = source_word(source, interpreter + layout->interpreter_next);
    }
    return false;
}

struct formatted runtime_version_name(const struct runtime *runtime)
{
    struct formatted name = layout_version_name(runtime->version);
    size_t length = strlen(name.text);
    if ((runtime->version & 0xffff) == 0)
        name.text[length - 2] = '\0';
    else if (runtime->layout.free_threaded)
        snprintf(name.text + length, sizeof name.text - length, "t");
    return name;
}
