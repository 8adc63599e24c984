/* The graph is made twice. The first time, pieces are of one kind if they have one size and, where
 * they start with one, one table of virtual functions. That mixes many types, but finds the regular
 * fields. The second time, a piece is of a kind with those that the same field leads to. */
#include "dumper/native/pointers.h"

#include "dumper/discover/fields.h"
#include "dumper/discover/stacks.h"
#include "dumper/native/scanner.h"

/* malloc hands out a larger block than it must, where the rest would be too small to keep. */
#define MOST_SLACK 32
/* glibc's struct pthread is no longer than this. */
#define DESCRIPTOR_BYTES 2304

struct finder {
    struct scanner scanner;
    struct pointers *pointers;
    uint32_t *context; /* by piece: the field that leads to it, or NO_FIELD; NULL the first time */
    struct map smallest; /* by table of virtual functions: the least size of a piece that has it */
    struct map thread_of_stack; /* by piece: an index in the image's threads */
    struct map stack_of_id;     /* by the kernel's id of a thread */
    struct map descriptors;     /* by piece of a thread's descriptor: that thread's stack */
};

/* A kind is a key for evidence_fields. That of a C++ object is the address of its table of virtual
 * functions, or 0 for a block with none. These others set the low bits, so as to differ from it. */
static uint64_t kind_of_objects(const struct type *type)
{
    return type->native | 1;
}

static uint64_t kind_of_array(uint64_t start)
{
    return start | 2;
}

static uint64_t kind_in_context(uint32_t field)
{
    return (uint64_t)field << 2 | 3;
}

static void choose_fields(struct finder *finder, struct subject *subject, uint64_t kind,
                          uint32_t context)
{
    struct evidence *evidence = &finder->scanner.evidence;
    uint64_t length = subject->range.end - subject->range.start;
    size_t count = length / WORD + 1;
    subject->is_array = length > LARGEST_STRUCT;
    subject->is_exact = kind != 0 || context != NO_FIELD;
    subject->first_field =
        subject->is_array ? evidence_fields(evidence, kind_of_array(subject->range.start), 1, true)
                          : evidence_fields(evidence, kind, count, kind != 0);
    if (!subject->is_array && kind == 0 && context != NO_FIELD)
        subject->first_field =
            evidence_refine(evidence, subject->first_field, kind_in_context(context), count);
}

/* Where the part of a piece starts that its user never wrote, or 0 if that is unknown. */
static uint64_t find_unused(struct finder *finder, uint32_t node, uint64_t table)
{
    const struct piece *piece = &finder->scanner.pieces[node];
    uint32_t length = (uint32_t)MIN(piece->end - piece->start, LARGEST_STRUCT);
    if (finder->context != NULL && finder->scanner.vector_length[node] != 0)
        return piece->start + finder->scanner.vector_length[node] - 1;
    if (table == 0 || piece->kind != PIECE_BLOCK)
        return 0;
    uint32_t *smallest = map_entry(&finder->smallest, table);
    *smallest = MIN(*smallest, length);
    return *smallest < length && length - *smallest <= MOST_SLACK ? piece->start + *smallest : 0;
}

/* What lies below the stack pointer is left over from calls that have returned. */
static uint64_t find_top(const struct finder *finder, uint32_t stack)
{
    const struct image *image = finder->scanner.image;
    uint32_t thread = map_get(&finder->thread_of_stack, stack);
    uint64_t start = finder->scanner.pieces[stack].start;
    return thread != NONE ? MAX(stack_in_use(image, &image->threads.items[thread]).start, start)
                          : start;
}

/* The first time, arrays are passed over: most are data, and large. */
static void add_piece(struct finder *finder, uint32_t node)
{
    struct scanner *scanner = &finder->scanner;
    const struct piece *piece = &scanner->pieces[node];
    struct range range = {piece->start, piece->end};
    bool is_first = finder->context == NULL;
    scanner_open(scanner);
    if (piece->kind > PIECE_STACK || piece->is_spare ||
        (is_first && range.end - range.start > LARGEST_STRUCT))
        return;
    uint64_t head = image_word(scanner->image, piece->start);
    bool has_table = head >= PAGE_BYTES && head % WORD == 0 &&
                     source_binary_at(scanner->image->source, head) != NULL;
    struct subject subject = {node, range, range, find_unused(finder, node, has_table ? head : 0),
                              .is_stack = piece->kind == PIECE_STACK ||
                                          map_get(&finder->descriptors, node) != NONE};
    subject.may_mention = !is_first && !subject.is_stack &&
                          !address_set_has(&scanner->input.inventory->buffers, piece->start);
    if (subject.is_stack)
        subject.range.start = find_top(finder, node);
    choose_fields(finder, &subject, has_table ? head : 0,
                  is_first ? NO_FIELD : finder->context[node]);
    scanner_scan(scanner, &subject);
    if (node + 1 < scanner->input.registry->pieces.count && piece[1].may_be_tail)
        scanner_add(scanner, node + 1, GRADE_DOUBTFUL);
}

/* A root that leads nowhere needs no node. */
static void close_root(struct finder *finder, enum origin_kind kind, uint32_t id)
{
    if (scanner_close(&finder->scanner))
        vec_push(&finder->pointers->origins, (struct pointer_origin){kind, id});
}

static void bind(struct scanner *scanner, uint64_t address)
{
    uint32_t piece = registry_find(scanner->input.registry, address);
    if (piece != NONE)
        scanner_add(scanner, piece, GRADE_BINDING);
}

static void find_stacks(struct finder *finder)
{
    const struct scanner *scanner = &finder->scanner;
    for (uint32_t i = 0; i < scanner->image->threads.count; i++) {
        const struct thread_registers *thread = &scanner->image->threads.items[i];
        uint32_t stack =
            registry_find(scanner->input.registry, arch_stack_pointer(&thread->registers));
        if (stack != NONE && scanner->pieces[stack].kind == PIECE_STACK) {
            *map_entry(&finder->thread_of_stack, stack) = i;
            *map_entry(&finder->stack_of_id, (uint64_t)thread->id) = stack;
        }
    }
}

/* A thread's ident is the address of its descriptor, which leads to its C variables and to malloc's
 * caches. A lock that it holds has that too, as stdin's does during a read, and owns none of them.
 * Other threads have the descriptor on their stacks, so the main thread's counts as a stack too. */
static void find_descriptors(struct finder *finder)
{
    const struct scanner *scanner = &finder->scanner;
    vec_each (thread, &scanner->input.heap->threads) {
        uint32_t stack = map_get(&finder->stack_of_id, thread->native_id);
        if (stack == NONE)
            continue;
        for (uint32_t piece = registry_find(scanner->input.registry, thread->ident);
             piece < finder->pointers->first_root &&
             scanner->pieces[piece].kind == PIECE_ESTIMATE &&
             scanner->pieces[piece].start < thread->ident + DESCRIPTOR_BYTES;
             piece++)
            *map_entry(&finder->descriptors, piece) = stack;
    }
}

/* The stack of a thread that Python doesn't know is a piece like any other. */
static void add_threads(struct finder *finder)
{
    struct scanner *scanner = &finder->scanner;
    for (uint32_t i = 0; i < scanner->input.heap->threads.count; i++) {
        scanner_open(scanner);
        bind(scanner, scanner->input.state->threads.items[i].address);
        const struct heap_thread *thread = &scanner->input.heap->threads.items[i];
        uint32_t stack = map_get(&finder->stack_of_id, thread->native_id);
        if (stack != NONE)
            scanner_add(scanner, stack, GRADE_BINDING);
        for (uint32_t piece = registry_find(scanner->input.registry, thread->ident);
             stack != NONE && map_get(&finder->descriptors, piece) == stack; piece++)
            scanner_add(scanner, piece, GRADE_BINDING);
        close_root(finder, ORIGIN_THREAD, i);
    }
}

/* Many objects point to their interpreter, and stale pointers to its spares. None owns those. */
static void bind_to_python(struct finder *finder)
{
    struct scanner *scanner = &finder->scanner;
    vec_each (interpreter, &scanner->input.state->interpreters)
        bind(scanner, interpreter->address);
    for (uint32_t piece = 0; piece < finder->pointers->first_root; piece++)
        if (scanner->pieces[piece].is_spare)
            scanner_add(scanner, piece, GRADE_BINDING);
}

static void add_libraries(struct finder *finder)
{
    struct scanner *scanner = &finder->scanner;
    const struct source *source = scanner->image->source;
    for (uint32_t i = 0; i < source->binaries.count; i++) {
        const struct binary *binary = &source->binaries.items[i];
        scanner_open(scanner);
        scanner_scan(scanner, &(struct subject){.range = {binary->start, binary->end},
                                                .first_field = NO_FIELD,
                                                .is_array = true,
                                                .is_static = true});
        if (binary == python_binary(scanner->input.inventory->python))
            bind_to_python(finder);
        close_root(finder, ORIGIN_LIBRARY, i);
    }
}

static void add_objects(struct finder *finder, enum origin_kind kind)
{
    struct scanner *scanner = &finder->scanner;
    const struct inventory *inventory = scanner->input.inventory;
    const struct heap *heap = scanner->input.heap;
    AUTO_FREE bool *is_wanted = NEW_ARRAY(NULL, bool, inventory->types->all.count);
    vec_each (type, &inventory->types->all) {
        bool is_definition = (*type)->family == FAMILY_TYPE || (*type)->family == FAMILY_MODULE;
        is_wanted[(*type)->index] =
            (*type)->is_opaque && is_definition == (kind == ORIGIN_DEFINITION);
    }
    for (uint32_t id = 0; id < heap->count; id++) {
        if (!is_wanted[heap->type[id]])
            continue;
        struct range fields = fields_of(inventory, heap, id);
        int32_t surplus = scanner->input.surplus[id];
        struct subject subject = {.range = fields,
                                  .self = {heap->address[id], fields.end},
                                  .is_object = true,
                                  .is_held = kind == ORIGIN_OBJECT && surplus > 0 &&
                                             (uint32_t)surplus == heap->refcount[id]};
        choose_fields(finder, &subject, kind_of_objects(inventory_type(inventory, heap, id)),
                      NO_FIELD);
        scanner_open(scanner);
        scanner_scan(scanner, &subject);
        close_root(finder, kind, id);
    }
}

static void find_contexts(struct finder *finder)
{
    struct pointers *pointers = finder->pointers;
    for (uint32_t piece = 0; piece < pointers->first_root; piece++)
        add_piece(finder, piece);
    add_objects(finder, ORIGIN_OBJECT);
    CLEANUP(graph_free) struct graph graph = scanner_take_graph(&finder->scanner);
    finder->context = NEW_ARRAY(finder->scanner.image->budget, uint32_t, pointers->first_root);
    evidence_find_contexts(&finder->scanner.evidence, &graph, finder->context,
                           pointers->first_root);
    evidence_start_again(&finder->scanner.evidence);
    pointers->origins.count = 0;
}

void pointers_find(struct pointers *pointers, const struct pointers_input *input)
{
    struct budget *budget = input->registry->image->budget;
    *pointers = (struct pointers){.origins.budget = budget,
                                  .first_root = (uint32_t)input->registry->pieces.count,
                                  .mentions.budget = budget};
    struct finder finder = {.pointers = pointers, .smallest.budget = budget};
    scanner_init(&finder.scanner, input, pointers);
    find_stacks(&finder);
    find_descriptors(&finder);
    find_contexts(&finder);

    for (uint32_t piece = 0; piece < pointers->first_root; piece++)
        add_piece(&finder, piece);
    add_threads(&finder);
    add_libraries(&finder);
    add_objects(&finder, ORIGIN_DEFINITION);
    pointers->first_object = pointers->first_root + (uint32_t)pointers->origins.count;
    add_objects(&finder, ORIGIN_OBJECT);
    pointers->graph = scanner_take_graph(&finder.scanner);
    evidence_mark_many(&finder.scanner.evidence, &pointers->graph, budget);
    memory_free(pointers->graph.label);
    pointers->graph.label = NULL;
    scanner_free(&finder.scanner);
    memory_free(finder.context);
    map_free(&finder.smallest);
    map_free(&finder.thread_of_stack);
    map_free(&finder.stack_of_id);
    map_free(&finder.descriptors);
}

void pointers_free(struct pointers *pointers)
{
    graph_free(&pointers->graph);
    vec_free(&pointers->origins);
    vec_free(&pointers->mentions);
}
