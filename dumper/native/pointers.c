#include "dumper/native/pointers.h"

#include "dumper/discover/fields.h"
#include "dumper/native/evidence.h"

/* A larger piece is taken for an array, whose words are all one field. */
#define LARGEST_STRUCT (8 * KIB)
/* How far into a piece a pointer back to its object is looked for. */
#define BACK_POINTER_REACH 512
#define POINTER_TAG ((uint64_t)1)

/* What is being scanned. */
struct subject {
    uint32_t node;
    struct range range;
    struct range self; /* pointers into this say nothing */
    uint32_t first_field;
    bool is_exact; /* its kind is surely one type */
    bool is_array;
    bool is_stack;
    bool is_static;
    bool is_object;
    bool may_mention;
};

struct scanner {
    struct pointers_input input;
    const struct image *image;
    const struct piece *pieces;
    struct pointers *pointers;
    struct evidence evidence;
    vec_u32 first;
    vec_u32 targets;
    vec_u32 fields;
    VEC(uint8_t) forms;
    uint32_t *last_edge; /* by piece: one more than the latest edge to it */
};

/* An array may point to one piece millions of times. */
static void add_edge(struct scanner *scanner, uint32_t target, uint8_t form, uint32_t field)
{
    uint32_t last = scanner->last_edge[target];
    if (last > *vec_last(&scanner->first) && scanner->forms.items[last - 1] <= form &&
        scanner->fields.items[last - 1] == field)
        return;
    if (scanner->targets.count == SNAPSHOT_MAX_REFERENCES)
        return;
    vec_push(&scanner->targets, target);
    vec_push(&scanner->forms, form);
    vec_push(&scanner->fields, field);
    scanner->last_edge[target] = (uint32_t)scanner->targets.count;
}

static bool is_within(uint64_t address, struct range range)
{
    return address - range.start < range.end - range.start;
}

/* As a deflate state does to its stream, and a tensor's body to its Python object. */
static bool points_back(const struct scanner *scanner, const struct piece *piece, struct range to)
{
    uint64_t end = piece->kind <= PIECE_ESTIMATE ? piece->end : 0;
    for (uint64_t at = piece->start; at < MIN(end, piece->start + BACK_POINTER_REACH); at += WORD)
        if (is_within(image_word(scanner->image, at), to))
            return true;
    return false;
}

/* A vector has its start, its end and its capacity side by side. Where blocks have no headers, the
 * last two may be the start of the next block. */
static bool ends_vector(const struct scanner *scanner, uint64_t at, uint64_t word, uint32_t target)
{
    if (target == 0 || scanner->pieces[target - 1].end != word)
        return false;
    struct range before = {scanner->pieces[target - 1].start, word};
    uint64_t previous = image_word(scanner->image, at - WORD);
    uint64_t earlier = image_word(scanner->image, at - 2 * WORD);
    return (is_within(earlier, before) && earlier <= previous && previous <= word) ||
           (is_within(previous, before) && image_word(scanner->image, at + WORD) == word);
}

/* The piece that the word at `at` may be a pointer to, or NONE. */
static uint32_t find_target(const struct scanner *scanner, const struct subject *subject,
                            uint64_t at, uint64_t word, uint32_t around)
{
    const struct piece *piece = &scanner->pieces[around];
    /* The C library links all stacks, and glibc's links to a chunk lead into the block before. */
    bool is_link =
        piece->kind == PIECE_STACK
            ? subject->is_stack || subject->is_static
            : piece->kind == PIECE_BLOCK && word != piece->start && piece->end - word <= WORD;
    return word % WORD != 0 || is_link || ends_vector(scanner, at, word, around) ? NONE : around;
}

static void note_mention(struct scanner *scanner, const struct subject *subject, uint64_t word)
{
    uint32_t id = inventory_id(scanner->input.inventory, word & ~POINTER_TAG);
    if (id != NONE && scanner->input.surplus[id] > 0)
        vec_push(&scanner->pointers->mentions, (struct mention){subject->node, id});
}

/* A field that leads now to a piece and now to a constant or an object is still a pointer. */
static bool is_other_pointer(const struct scanner *scanner, uint64_t word)
{
    return inventory_id(scanner->input.inventory, word) != NONE ||
           source_binary_at(scanner->image->source, word) != NULL;
}

static void scan_word(struct scanner *scanner, const struct subject *subject, uint64_t at,
                      uint64_t word)
{
    uint32_t field = subject->first_field;
    if (field != NO_FIELD && !subject->is_array)
        field += (uint32_t)((at - subject->range.start) / WORD);
    uint32_t around = registry_find(scanner->input.registry, word);
    uint32_t target = around != NONE ? find_target(scanner, subject, at, word, around) : NONE;
    if (target == NONE) {
        if (around == NONE && subject->may_mention)
            note_mention(scanner, subject, word);
        if (subject->is_array ? around != NONE
                              : !subject->is_exact || !is_other_pointer(scanner, word))
            evidence_note_miss(&scanner->evidence, field);
        return;
    }
    const struct piece *piece = &scanner->pieces[target];
    enum aim aim = evidence_note_hit(&scanner->evidence, field, word - piece->start);
    uint8_t form = evidence_form(aim);
    if (subject->is_stack)
        form = grade_form(GRADE_FAINT);
    else if (subject->is_static && piece->kind == PIECE_ESTIMATE)
        form = grade_form(GRADE_DOUBTFUL); /* it may be an allocator's own, which leads to all */
    else if (subject->is_object && aim != AIM_FAR && points_back(scanner, piece, subject->self))
        form = grade_form(GRADE_BINDING);
    add_edge(scanner, target, form, field);
}

static void scan(struct scanner *scanner, const struct subject *subject)
{
    /* Most of an array's words are data, and tell nothing unless they could be addresses. */
    uint64_t least = subject->is_array ? PAGE_BYTES : 1;
    uint64_t most = subject->is_array ? (uint64_t)1 << ARCH_ADDRESS_BITS : UINT64_MAX;
    struct data_cursor cursor = {scanner->image, subject->range};
    const uint8_t *words;
    for (size_t count; (count = data_cursor_next(&cursor, &words)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            uint64_t word = load_word(words + i * WORD);
            if (word - least < most - least && !is_within(word, subject->self))
                scan_word(scanner, subject, cursor.rest.start - (count - i) * WORD, word);
        }
    }
}

static void choose_fields(struct scanner *scanner, struct subject *subject, uint64_t kind,
                          bool is_exact)
{
    uint64_t length = subject->range.end - subject->range.start;
    subject->is_exact = is_exact;
    subject->is_array = length > LARGEST_STRUCT;
    subject->first_field =
        subject->is_array ? evidence_fields(&scanner->evidence, ~subject->range.start, 1, true)
                          : evidence_fields(&scanner->evidence, kind, length / WORD + 1, is_exact);
}

/* Pieces are of one kind if they have one size and, if they start with one, one table of virtual
 * functions. */
static void scan_piece(struct scanner *scanner, uint32_t node)
{
    const struct piece *piece = &scanner->pieces[node];
    struct range range = {piece->start, piece->end};
    struct subject subject = {node, range, range, .is_stack = piece->kind == PIECE_STACK};
    subject.may_mention =
        !subject.is_stack && !address_set_has(&scanner->input.inventory->buffers, piece->start);
    vec_push(&scanner->first, (uint32_t)scanner->targets.count);
    if (piece->kind > PIECE_STACK)
        return;
    uint64_t head = image_word(scanner->image, piece->start);
    bool has_table = head >= PAGE_BYTES && source_binary_at(scanner->image->source, head) != NULL;
    choose_fields(scanner, &subject, has_table ? head : 0, has_table);
    scan(scanner, &subject);
    if (node + 1 < scanner->input.registry->pieces.count && piece[1].may_be_tail)
        add_edge(scanner, node + 1, grade_form(GRADE_DOUBTFUL), NO_FIELD);
}

static void open_root(struct scanner *scanner, enum origin_kind kind, uint32_t id)
{
    vec_push(&scanner->first, (uint32_t)scanner->targets.count);
    vec_push(&scanner->pointers->origins, (struct pointer_origin){kind, id});
}

/* A root that leads nowhere needs no node. */
static void close_root(struct scanner *scanner)
{
    if (*vec_last(&scanner->first) == scanner->targets.count) {
        scanner->first.count--;
        scanner->pointers->origins.count--;
    }
}

static void bind(struct scanner *scanner, uint64_t address)
{
    uint32_t piece = registry_find(scanner->input.registry, address);
    if (piece != NONE)
        add_edge(scanner, piece, grade_form(GRADE_BINDING), NO_FIELD);
}

static void add_threads(struct scanner *scanner)
{
    const vec_threads *threads = &scanner->image->threads;
    AUTO_MAP by_id = {0};
    for (uint32_t i = 0; i < threads->count; i++)
        *map_entry(&by_id, (uint64_t)threads->items[i].id) = i;
    for (uint32_t i = 0; i < scanner->input.heap->threads.count; i++) {
        open_root(scanner, ORIGIN_THREAD, i);
        bind(scanner, scanner->input.state->threads.items[i].address);
        uint32_t found = map_get(&by_id, scanner->input.heap->threads.items[i].native_id);
        uint64_t top = found != NONE ? arch_stack_pointer(&threads->items[found].registers) : 0;
        uint32_t stack = registry_find(scanner->input.registry, top);
        if (stack != NONE && scanner->pieces[stack].kind == PIECE_STACK)
            bind(scanner, top);
        close_root(scanner);
    }
}

static void add_libraries(struct scanner *scanner)
{
    const struct source *source = scanner->image->source;
    for (uint32_t i = 0; i < source->binaries.count; i++) {
        const struct binary *binary = &source->binaries.items[i];
        open_root(scanner, ORIGIN_LIBRARY, i);
        scan(scanner, &(struct subject){.range = {binary->start, binary->end},
                                        .first_field = NO_FIELD,
                                        .is_array = true,
                                        .is_static = true});
        /* Many objects point to their interpreter, and none owns it. */
        if (binary == python_binary(scanner->input.inventory->python))
            vec_each (interpreter, &scanner->input.state->interpreters)
                bind(scanner, interpreter->address);
        close_root(scanner);
    }
}

static void add_objects(struct scanner *scanner, enum origin_kind kind)
{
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
        struct subject subject = {
            .range = fields, .self = {heap->address[id], fields.end}, .is_object = true};
        /* A type's address is aligned, and so is no table of functions plus one. */
        choose_fields(scanner, &subject, inventory_type(inventory, heap, id)->native + 1, true);
        open_root(scanner, kind, id);
        scan(scanner, &subject);
        close_root(scanner);
    }
}

void pointers_find(struct pointers *pointers, const struct pointers_input *input)
{
    const struct registry *registry = input->registry;
    struct budget *budget = registry->image->budget;
    *pointers = (struct pointers){.origins.budget = budget,
                                  .first_root = (uint32_t)registry->pieces.count,
                                  .mentions.budget = budget};
    struct scanner scanner = {*input, registry->image, registry->pieces.items, pointers,
                              .last_edge = NEW_ARRAY(budget, uint32_t, registry->pieces.count)};
    scanner.first.budget = scanner.targets.budget = budget;
    scanner.fields.budget = scanner.forms.budget = budget;
    evidence_init(&scanner.evidence, budget);
    for (uint32_t piece = 0; piece < pointers->first_root; piece++)
        scan_piece(&scanner, piece);
    add_threads(&scanner);
    add_libraries(&scanner);
    add_objects(&scanner, ORIGIN_DEFINITION);
    pointers->first_object = (uint32_t)scanner.first.count;
    add_objects(&scanner, ORIGIN_OBJECT);
    vec_push(&scanner.first, (uint32_t)scanner.targets.count);
    memory_free(scanner.last_edge);

    pointers->graph =
        (struct graph){(uint32_t)scanner.first.count - 1, scanner.first.items,
                       scanner.targets.items, scanner.forms.items, scanner.fields.items};
    evidence_grade(&scanner.evidence, &pointers->graph, budget);
    evidence_free(&scanner.evidence);
    vec_free(&scanner.fields);
    pointers->graph.label = NULL;
}

void pointers_free(struct pointers *pointers)
{
    graph_free(&pointers->graph);
    vec_free(&pointers->origins);
    vec_free(&pointers->mentions);
}
