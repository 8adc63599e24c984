#include "dumper/native/libraries.h"

#include "dumper/discover/fields.h"

/* What a large piece has further in is data, more likely than not. */
#define VOTING_BYTES (16 * KIB)

/* The words of a group of pieces that point into one library. */
struct votes {
    uint32_t group;
    uint32_t library;
    uint64_t count;
};

struct election {
    const struct native *native;
    const struct source *source;
    uint32_t *library; /* by node */
    uint32_t *leader;  /* by lost piece: another of its group, or itself */
    bool *is_runtime;  /* by binary */
    VEC(struct votes) votes;
    struct map votes_of;
};

/* All code points into these, so they are named only if nothing else is. */
static bool is_runtime(const struct python *python, const struct binary *binary)
{
    static const char *const prefixes[] = {"libc.",      "libc-",    "ld-",    "libpthread",
                                           "libstdc++.", "libgcc_s", "libc++."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (string_starts_with(string_after_last(binary->path, '/'), prefixes[i]))
            return true;
    return binary == python_binary(python);
}

static uint32_t library_at(const struct source *source, uint64_t address)
{
    const struct binary *binary = source_binary_at(source, address);
    return binary != NULL ? (uint32_t)(binary - source->binaries.items) : NONE;
}

/* A module points to its definition, and a class to its functions. */
static uint32_t library_of_definition(const struct election *election, const struct heap *heap,
                                      uint32_t id)
{
    const struct inventory *inventory = election->native->inventory;
    struct range fields = fields_of(inventory, heap, id);
    for (uint64_t at = fields.start; at < fields.end; at += WORD) {
        uint32_t library = library_at(election->source, image_word(inventory->image, at));
        if (library != NONE && !election->is_runtime[library])
            return library;
    }
    return library_at(election->source, inventory->python->runtime->address);
}

static void name_the_owned(struct election *election, const struct heap *heap)
{
    const struct pointers *pointers = &election->native->pointers;
    const uint32_t *owner = election->native->ownership.owner;
    for (uint32_t node = pointers->graph.node_count; node-- > pointers->first_root;) {
        struct pointer_origin origin = pointers_origin(pointers, node);
        election->library[node] = origin.kind == ORIGIN_LIBRARY ? origin.id
                                  : origin.kind == ORIGIN_DEFINITION
                                      ? library_of_definition(election, heap, origin.id)
                                      : NONE;
    }
    for (uint32_t piece = 0; piece < pointers->first_root; piece++)
        election->library[piece] =
            owner[piece] < pointers->first_object ? election->library[owner[piece]] : NONE;
}

static uint32_t group_of(struct election *election, uint32_t piece)
{
    uint32_t *leader = election->leader;
    while (leader[piece] != piece)
        piece = leader[piece] = leader[leader[piece]];
    return piece;
}

static void vote(struct election *election, uint32_t piece, uint32_t library)
{
    if (library == NONE)
        return;
    uint32_t group = group_of(election, piece);
    uint32_t *index = map_entry(&election->votes_of, (uint64_t)group << 32 | library);
    if (*index == NONE) {
        *index = (uint32_t)election->votes.count;
        vec_push(&election->votes, (struct votes){group, library, 0});
    }
    election->votes.items[*index].count++;
}

/* Each word that points into a library is a vote for it. So is a pointer to a piece that the
 * library owns, such as a table of algorithms that OpenSSL has built. A stack is filled from its
 * end. */
static void cast_votes(struct election *election, uint32_t node)
{
    const struct graph *graph = &election->native->pointers.graph;
    const struct piece *piece = &election->native->registry.pieces.items[node];
    uint64_t length = MIN(piece->end - piece->start, VOTING_BYTES);
    uint64_t start = piece->kind == PIECE_STACK ? piece->end - length : piece->start;
    struct data_cursor cursor = {election->native->registry.image, {start, start + length}};
    const uint8_t *words;
    for (size_t count; (count = data_cursor_next(&cursor, &words)) > 0;)
        for (size_t i = 0; i < count; i++)
            if (load_word(words + i * WORD) >> ARCH_ADDRESS_BITS == 0)
                vote(election, node, library_at(election->source, load_word(words + i * WORD)));
    for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
        if (graph_edge_keeps_alive(graph, edge))
            vote(election, node, election->library[graph->target[edge]]);
}

static bool wins_over(const struct election *election, const struct votes *a, const struct votes *b)
{
    if (election->is_runtime[a->library] != election->is_runtime[b->library])
        return election->is_runtime[b->library];
    return a->count != b->count ? a->count > b->count : a->library < b->library;
}

static void name_the_lost(struct election *election)
{
    const struct graph *graph = &election->native->pointers.graph;
    const uint32_t *owner = election->native->ownership.owner;
    uint32_t count = election->native->pointers.first_root;
    for (uint32_t piece = 0; piece < count; piece++)
        election->leader[piece] = piece;
    for (uint32_t piece = 0; piece < count; piece++)
        for (uint32_t edge = graph->first[piece]; edge < graph->first[piece + 1]; edge++)
            if (owner[piece] == NONE && owner[graph->target[edge]] == NONE &&
                graph_edge_keeps_alive(graph, edge))
                election->leader[group_of(election, graph->target[edge])] =
                    group_of(election, piece);
    for (uint32_t piece = 0; piece < count; piece++)
        if (owner[piece] == NONE)
            cast_votes(election, piece);

    AUTO_MAP winners = {.budget = election->votes.budget};
    for (uint32_t i = 0; i < election->votes.count; i++) {
        const struct votes *votes = &election->votes.items[i];
        uint32_t *winner = map_entry(&winners, votes->group);
        if (*winner == NONE || wins_over(election, votes, &election->votes.items[*winner]))
            *winner = i;
    }
    for (uint32_t piece = 0; piece < count; piece++) {
        uint32_t winner =
            owner[piece] == NONE ? map_get(&winners, group_of(election, piece)) : NONE;
        if (winner != NONE)
            election->library[piece] = election->votes.items[winner].library;
    }
}

uint32_t *libraries_find(const struct native *native, const struct heap *heap)
{
    const struct source *source = native->registry.image->source;
    AUTO_FREE uint32_t *leader = NEW_ARRAY(heap->budget, uint32_t, native->pointers.first_root);
    AUTO_FREE bool *runtimes = NEW_ARRAY(NULL, bool, source->binaries.count);
    for (size_t i = 0; i < source->binaries.count; i++)
        runtimes[i] = is_runtime(native->inventory->python, &source->binaries.items[i]);
    struct election election = {
        native,
        source,
        NEW_ARRAY(heap->budget, uint32_t, native->pointers.graph.node_count),
        leader,
        runtimes,
        .votes.budget = heap->budget,
        .votes_of.budget = heap->budget};
    name_the_owned(&election, heap);
    name_the_lost(&election);
    vec_free(&election.votes);
    map_free(&election.votes_of);
    return election.library;
}
