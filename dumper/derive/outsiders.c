#include "dumper/derive/outsiders.h"

#include <string.h>

#include "dumper/derive/crews.h"

/* A Thread object that retains more has the program's data in it, and is a finding of its own. */
#define MOST_BOOKKEEPING (16 * KIB)

static uint32_t add_holder(struct outsiders *outsiders, uint32_t parent, uint32_t route,
                           uint32_t flags, uint32_t place)
{
    vec_push(&outsiders->holders,
             (struct holder){.parent = parent,
                             .route = route,
                             .type = NONE,
                             .form = parent != NONE ? LABEL_INTERNAL : STEP_START,
                             .flags = flags,
                             .place = place});
    return (uint32_t)outsiders->holders.count - 1;
}

static uint32_t origin(struct heap *heap, const char *name)
{
    return routes_extend(&heap->routes, NONE, (struct hop){HOP_ORIGIN, name});
}

/* As <threads pool.worker>. A package's own file goes by the package's name. */
static uint32_t add_crew(struct outsiders *outsiders, struct heap *heap, uint32_t entry)
{
    struct detail function = heap_detail(heap, entry);
    AUTO_TEXT file = {0};
    text_append(&file, heap_text(heap, function.file));
    const char *suffix = string_ends_with(text_string(&file), "/__init__.py") ? "/__init__.py"
                         : string_ends_with(text_string(&file), ".py")        ? ".py"
                                                                              : "";
    text_truncate(&file, text_length(&file) - strlen(suffix));
    AUTO_TEXT name = {0};
    if (entry != 0)
        text_printf(&name, "threads %s.%s", string_after_last(text_string(&file), '/'),
                    heap_text(heap, function.name));
    else
        text_append(&name, "threads outside Python");
    return add_holder(outsiders, NONE, origin(heap, text_string(&name)), HOLDER_THREADS, entry);
}

static uint32_t add_stack(struct outsiders *outsiders, struct heap *heap, uint32_t crew,
                          uint32_t waits_at)
{
    const char *function = waits_at != 0 ? heap_text(heap, heap_detail(heap, waits_at).name) : "C";
    uint32_t route = routes_extend(&heap->routes, outsiders->holders.items[crew].route,
                                   (struct hop){HOP_INTERNAL, function});
    return add_holder(outsiders, crew, route, HOLDER_THREADS, waits_at);
}

static void add_threads(struct outsiders *outsiders, struct heap *heap, const uint8_t *traits)
{
    AUTO_FREE struct crew_member *members = crews_find(heap, traits);
    for (uint32_t id = 0; id < heap->threads.count; id++)
        if (members[id].leader == id)
            heap->threads.items[id].holder = add_crew(outsiders, heap, members[id].entry);
    AUTO_FREE uint32_t *crew_of = NEW_ARRAY(NULL, uint32_t, heap->threads.count);
    for (uint32_t id = 0; id < heap->threads.count; id++)
        crew_of[id] = heap->threads.items[members[id].leader].holder;

    for (uint32_t id = 0; id < heap->threads.count; id++) {
        struct heap_thread *thread = &heap->threads.items[id];
        thread->holder = members[id].twin == id
                             ? add_stack(outsiders, heap, crew_of[id], members[id].waits_at)
                             : heap->threads.items[members[id].twin].holder;
        struct holder *holder = &outsiders->holders.items[thread->holder];
        native_add(&holder->native, thread->native);
        holder->entries++;
        outsiders->holders.items[holder->parent].entries++;
        if (thread->object != NONE &&
            heap->retained[thread->object] + heap->native_retained[thread->object] <=
                MOST_BOOKKEEPING)
            *map_entry(&outsiders->attached, thread->object) = thread->holder;
    }
}

static void add_libraries(struct outsiders *outsiders, struct heap *heap)
{
    vec_each (library, &heap->libraries) {
        library->holder = NONE;
        if (library->native.bytes == 0)
            continue;
        /* An upgrade that replaces the file must not rename the holder. */
        AUTO_TEXT name = {0};
        text_append(&name, string_after_last(heap_text(heap, library->path), '/'));
        if (string_ends_with(text_string(&name), " (deleted)"))
            text_truncate(&name, text_length(&name) - strlen(" (deleted)"));
        library->holder =
            add_holder(outsiders, NONE, origin(heap, text_string(&name)), HOLDER_LIBRARY, 0);
        vec_last(&outsiders->holders)->native = library->native;
    }
    if (heap->unknown.bytes > 0) {
        add_holder(outsiders, NONE, origin(heap, "C memory"), HOLDER_UNKNOWN, 0);
        vec_last(&outsiders->holders)->native = heap->unknown;
    }
}

void outsiders_find(struct outsiders *outsiders, struct heap *heap, const uint8_t *traits)
{
    *outsiders = (struct outsiders){0};
    add_threads(outsiders, heap, traits);
    add_libraries(outsiders, heap);
}

void outsiders_free(struct outsiders *outsiders)
{
    vec_free(&outsiders->holders);
    map_free(&outsiders->attached);
}
