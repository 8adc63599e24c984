#include "dumper/native/scanner.h"

/* How far into a piece a pointer back to its object is looked for. */
#define BACK_POINTER_REACH 512
/* Counts, flags and kinds are below this; one real pointer in 65,536 has such a lower half. */
#define SMALL_INT 65536
#define POINTER_TAG ((uint64_t)1)

void scanner_init(struct scanner *scanner, const struct pointers_input *input,
                  struct pointers *pointers)
{
    const struct registry *registry = input->registry;
    struct budget *budget = registry->image->budget;
    *scanner =
        (struct scanner){*input,
                         registry->image,
                         registry->pieces.items,
                         pointers,
                         .vector_length = NEW_ARRAY(budget, uint32_t, registry->pieces.count),
                         .last_edge = NEW_ARRAY(budget, uint32_t, registry->pieces.count)};
    scanner->first.budget = scanner->targets.budget = budget;
    scanner->fields.budget = scanner->forms.budget = budget;
    evidence_init(&scanner->evidence, budget);
}

void scanner_free(struct scanner *scanner)
{
    evidence_free(&scanner->evidence);
    memory_free(scanner->vector_length);
    memory_free(scanner->last_edge);
}

void scanner_open(struct scanner *scanner)
{
    vec_push(&scanner->first, (uint32_t)scanner->targets.count);
}

bool scanner_close(struct scanner *scanner)
{
    bool stays = *vec_last(&scanner->first) < scanner->targets.count;
    scanner->first.count -= !stays;
    return stays;
}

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

void scanner_add(struct scanner *scanner, uint32_t target, enum grade grade)
{
    add_edge(scanner, target, grade_form(grade), NO_FIELD);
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

/* A C++ vector has its start, its end and the end of its room side by side. */
static void note_vector(struct scanner *scanner, uint64_t at, uint32_t target)
{
    const struct piece *piece = &scanner->pieces[target];
    uint64_t length = piece->end - piece->start;
    uint64_t used = image_word(scanner->image, at + WORD) - piece->start;
    uint64_t room = image_word(scanner->image, at + 2 * WORD) - piece->start;
    if (used <= room && room <= length && room >= length / 3 && used < UINT32_MAX)
        scanner->vector_length[target] = MAX(scanner->vector_length[target], (uint32_t)used + 1);
}

/* Where blocks have no headers, a vector's ends may be the start of the next block. */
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

/* The padding after an int keeps the upper half of a pointer that was there before, as in each of
 * numpy's ufuncs. Together they lead into whatever lies across a multiple of 4 GiB, as a big
 * mapping does, and all to the same place, which looks regular. */
static bool is_padded_int(uint64_t word, const struct piece *piece)
{
    return (uint32_t)word < SMALL_INT && evidence_aim(word - piece->start) == AIM_FAR;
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
    if (word % WORD != 0 || is_link || is_padded_int(word, piece))
        return NONE;
    return ends_vector(scanner, at, word, around) ? NONE : around;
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

/* Half of malloc's blocks end with a word that wasn't asked for. A loop leaves the same leftover
 * there each time, which then looks regular. And what a library's variable leads to in unread
 * memory may be its allocator's list of all blocks. */
static bool is_suspect(const struct subject *subject, uint64_t at, enum aim aim,
                       const struct piece *target)
{
    if (subject->is_static)
        return target->kind == PIECE_ESTIMATE;
    return !subject->is_object && aim == AIM_FAR && at + WORD == subject->range.end;
}

static void scan_word(struct scanner *scanner, const struct subject *subject, uint64_t at,
                      uint64_t word)
{
    uint32_t field = subject->first_field;
    bool is_leftover = subject->unused != 0 && at >= subject->unused;
    if (is_leftover)
        field = NO_FIELD;
    else if (field != NO_FIELD && !subject->is_array)
        field += (uint32_t)((at - subject->range.start) / WORD);
    uint32_t around = registry_find(scanner->input.registry, word);
    uint32_t target = around != NONE ? find_target(scanner, subject, at, word, around) : NONE;
    if (target == NONE) {
        if (around == NONE && subject->may_mention && !is_leftover)
            note_mention(scanner, subject, word);
        if (subject->is_array ? around != NONE
                              : !subject->is_exact || !is_other_pointer(scanner, word))
            evidence_note_miss(&scanner->evidence, field);
        return;
    }
    const struct piece *piece = &scanner->pieces[target];
    enum aim aim = evidence_note_hit(&scanner->evidence, field, word - piece->start);
    if (aim == AIM_START && !subject->is_stack)
        note_vector(scanner, at, target);
    if (subject->is_stack && aim == AIM_FAR && piece->kind != PIECE_ESTIMATE)
        return;
    uint8_t form = evidence_form(aim);
    if (subject->is_stack)
        form = grade_form(GRADE_FAINT);
    else if (is_leftover || is_suspect(subject, at, aim, piece))
        form = grade_form(GRADE_DOUBTFUL);
    else if (subject->is_object && aim != AIM_FAR && points_back(scanner, piece, subject->self))
        form = grade_form(subject->is_held ? GRADE_HELD : GRADE_BINDING);
    add_edge(scanner, target, form, field);
}

void scanner_scan(struct scanner *scanner, const struct subject *subject)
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

struct graph scanner_take_graph(struct scanner *scanner)
{
    struct budget *budget = scanner->image->budget;
    scanner_open(scanner);
    struct graph graph = {(uint32_t)scanner->first.count - 1, scanner->first.items,
                          scanner->targets.items, scanner->forms.items, scanner->fields.items};
    evidence_grade(&scanner->evidence, &graph, budget);
    scanner->first = scanner->targets = scanner->fields = (vec_u32){.budget = budget};
    scanner->forms = (__typeof__(scanner->forms)){.budget = budget};
    memset(scanner->last_edge, 0, scanner->input.registry->pieces.count * sizeof(uint32_t));
    return graph;
}
