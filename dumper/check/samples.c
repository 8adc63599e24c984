/* Trying the decoders on a sample of the objects. The sample has a few of each shape, which is the
 * set of fields that are not 0, so that a field that is seldom set is tried too. */
#include "dumper/check/check.h"
#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/cpython/type_object.h"
#include "dumper/discover/merge.h"
#include "dumper/image/bulk.h"

/* For each decoder: how many objects are looked at, and how many of those are replayed. */
#define MOST_SEEN 8192
#define MOST_SAMPLES 512
#define MOST_SEEN_OF_A_CLASS 64
#define SAMPLES_OF_A_SHAPE 4
#define MOST_REFERENCES 4096
#define SHAPE_WORDS 64
/* PyCodeObject's _co_cached. */
#define CACHE_WORDS 4

struct record {
    const struct decoder *decoder;
    uint32_t seen[2]; /* plain objects, and the others */
    uint32_t samples;
    uint32_t suspect; /* one more than the id of an object that failed, or 0 */
    bool has_failed;
};

struct sampler {
    const struct inventory *inventory;
    const struct heap *heap;
    struct decoding *decoding;
    VEC(struct record) records;
    uint32_t *record_of_type;
    struct map shapes;
    vec_u32 chosen;
};

static void list_decoders(struct sampler *sampler)
{
    AUTO_MAP by_decoder = {0};
    sampler->record_of_type = NEW_ARRAY(NULL, uint32_t, sampler->heap->types.count);
    for (size_t i = 0; i < sampler->heap->types.count; i++) {
        const struct decoder *decoder = sampler->inventory->types->all.items[i]->decoder;
        uint32_t *record = map_entry(&by_decoder, (uintptr_t)decoder);
        if (*record == NONE) {
            *record = (uint32_t)sampler->records.count;
            vec_push(&sampler->records, (struct record){.decoder = decoder});
        }
        sampler->record_of_type[i] = *record;
    }
}

static struct record *record_of(const struct sampler *sampler, uint32_t id)
{
    return &sampler->records.items[sampler->record_of_type[sampler->heap->type[id]]];
}

/* One object may be the one that a thread was changing, unless it is of a kind that never does. */
static void note_failure(const struct sampler *sampler, uint32_t id)
{
    struct record *record = record_of(sampler, id);
    record->has_failed |= (record->suspect != 0 && record->suspect != id + 1) ||
                          inventory_type(sampler->inventory, sampler->heap, id)->is_leaf;
    record->suspect = id + 1;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * 0x9e3779b97f4a7c15U + 1;
}

static uint64_t shape_of(const struct sampler *sampler, uint32_t id, const struct type *type)
{
    const struct python *python = sampler->inventory->python;
    const struct graph *graph = &sampler->heap->graph;
    uint64_t object = sampler->heap->address[id];
    uint64_t bytes = type->header_size + type->basic_size;
    if (type->family == FAMILY_STR) /* without its characters */
        bytes = MIN(bytes, sampler->heap->size[id] - sampler->heap->length[id]);
    uint64_t set = 0;
    for (uint64_t i = 0; i < MIN(bytes / WORD, SHAPE_WORDS); i++)
        set |= (uint64_t)(python_word(python, object - type->header_size + i * WORD) != 0) << i;
    uint64_t shape = mix(mix((uintptr_t)type->decoder, type->flags), set);
    if (type->family == FAMILY_STR)
        return mix(shape, python_u32(python, object + python->layout->str_state));
    if (type->family == FAMILY_INT) /* zero has no digit, and may have room for one */
        return mix(shape, int_digit_count(python, object) == 0);
    /* These tell a dict of strs from another, and a large table from a small one. */
    uint32_t edges = graph->first[id + 1] - graph->first[id];
    return edges > 0 ? mix(mix(shape, graph->form[graph->first[id + 1] - 1]), __builtin_clz(edges))
                     : shape;
}

/* Any word is tried as a pointer, and a stale one into bulk data must not cost another copy. */
static bool is_worth_following(const struct sampler *sampler, uint64_t word)
{
    return word % WORD == 0 && !bulk_has(sampler->inventory->image, word);
}

/* True for a pointer to a kind of object that the interpreter's structures never merely borrow. */
static bool is_plain_data(const struct sampler *sampler, uint64_t word)
{
    const struct type *type = is_worth_following(sampler, word)
                                  ? object_live_type(&sampler->decoding->types, word)
                                  : NULL;
    return type != NULL && (type->family == FAMILY_STR || type->family == FAMILY_BYTES ||
                            type->family == FAMILY_TUPLE || type->family == FAMILY_DICT);
}

static bool is_missed(const struct sampler *sampler, uint32_t id, uint64_t word)
{
    const struct heap *heap = sampler->heap;
    if (!is_plain_data(sampler, word))
        return false;
    for (uint32_t edge = heap->graph.first[id]; edge < heap->graph.first[id + 1]; edge++)
        if (heap->address[heap->graph.target[edge]] == word)
            return false;
    return true;
}

static bool is_missed_cache(const struct sampler *sampler, uint32_t id, uint64_t block)
{
    const struct python *python = sampler->inventory->python;
    if (!is_worth_following(sampler, block))
        return false;
    bool any = false;
    for (uint64_t i = 0; i < CACHE_WORDS; i++) {
        uint64_t word = python_word(python, block + i * WORD);
        if (word != 0 && !is_plain_data(sampler, word))
            return false;
        any |= is_missed(sampler, id, word);
    }
    return any;
}

/* For the structures with references that no tp_traverse tells of. */
static bool has_missed_field(const struct sampler *sampler, uint32_t id, const struct type *type)
{
    const struct python *python = sampler->inventory->python;
    uint64_t object = sampler->heap->address[id];
    uint64_t size = MIN(MIN(type->decoded_size, sampler->heap->size[id]), PAGE_BYTES);
    bool has_cache = type->family == FAMILY_CODE && python->layout->code_cached != ABSENT;
    if (has_cache) /* further on there is a field that only a free-threaded build initializes */
        size = MIN(size, python->layout->code_cached + 2 * WORD);
    for (uint64_t at = python->layout->object_size; at < size; at += WORD) {
        uint64_t word = python_word(python, object + at);
        if (is_missed(sampler, id, word) || (has_cache && is_missed_cache(sampler, id, word)))
            return true;
    }
    return false;
}

/* Nearly all strs are ASCII, and would crowd out those with more fields. Other ints would crowd out
 * zero, which is static. */
static bool is_unusual(const struct sampler *sampler, uint32_t id, const struct record *record)
{
    const struct heap *heap = sampler->heap;
    if (record->decoder->family == FAMILY_INT)
        return (heap->flags[id] & OBJECT_IMMORTAL) != 0;
    return record->decoder->family == FAMILY_STR &&
           heap->size[id] - heap->length[id] - 1 !=
               (uint64_t)sampler->inventory->python->layout->str_ascii_size;
}

static void look_at(struct sampler *sampler, uint32_t id, struct record *record)
{
    const struct type *type = inventory_type(sampler->inventory, sampler->heap, id);
    const struct graph *graph = &sampler->heap->graph;
    if (graph->first[id + 1] - graph->first[id] > MOST_REFERENCES)
        return;
    if ((type->decoder->flags & DECODER_HIDES) && has_missed_field(sampler, id, type))
        note_failure(sampler, id);
    if (type->needs_replay || type->is_opaque || record->samples == MOST_SAMPLES)
        return;
    uint32_t *count = map_entry(&sampler->shapes, shape_of(sampler, id, type));
    *count = *count == NONE ? 1 : *count + 1;
    if (*count > SAMPLES_OF_A_SHAPE)
        return;
    decode_object(sampler->decoding, sampler->heap->address[id], type);
    if (sampler->decoding->unsettled != 0)
        return;
    record->samples++;
    vec_push(&sampler->chosen, id);
}

/* The __sizeof__ that should agree with the decoder, or 0. A split dict's leaves out shared keys,
 * and an old frame's the room from an earlier use. */
static uint64_t find_sizeof(const struct python *python, uint64_t object, const struct type *type)
{
    bool is_split = type->family == FAMILY_DICT &&
                    python_word(python, object + python->layout->dict_values) != 0;
    bool is_reused = type->family == FAMILY_FRAME && !python->layout->has_interpreter_frames;
    if (!(type->decoder->flags & DECODER_SIZED) || type->is_python || is_split || is_reused)
        return 0;
    return type_object_own_sizeof(python, type->address);
}

/* The traversals come first, as the other calls allocate. */
static void make_requests(const struct sampler *sampler, vec_request *requests)
{
    const struct python *python = sampler->inventory->python;
    const struct layout *layout = python->layout;
    for (int sizes = 0; sizes <= 1; sizes++) {
        vec_each (id, &sampler->chosen) {
            const struct type *type = inventory_type(sampler->inventory, sampler->heap, *id);
            uint64_t object = sampler->heap->address[*id];
            struct replay_request request = {
                REPLAY_TRAVERSE, python_word(python, type->address + layout->type_traverse), object,
                python_word(python, type->address + layout->type_is_gc)};
            if (sizes)
                request = (struct replay_request){REPLAY_SIZE, find_sizeof(python, object, type),
                                                  object, 0};
            if (request.function != 0 && (sizes || (type->flags & TYPE_FLAG_GC)))
                vec_push(requests, request);
        }
    }
}

/* A class's own leaves out its members and its documentation. */
static uint64_t expected_size(struct decoding *decoding)
{
    if (decoding->type->family != FAMILY_TYPE)
        return decoding->size;
    const struct type *self = type_cache_get(&decoding->types, decoding->object);
    if (self == NULL || !(self->flags & TYPE_FLAG_HEAP))
        return decoding->size;
    return decoding->layout->heap_type_size +
           dict_keys_read(decoding->python, self->shared_keys).size;
}

/* `*first` is where this traversal's references are among those of the merger. */
static bool agrees(struct decoding *decoding, struct merger *merger, uint64_t operation,
                   struct replay_answer answer, uint64_t *first)
{
    if (answer.status != REPLAY_DONE)
        return false;
    if (operation == REPLAY_SIZE)
        return answer.value == expected_size(decoding);
    struct replayed replayed = {decoding->object, *first, .count = (uint32_t)answer.value};
    struct merge_result result = merge_replayed(merger, decoding, &replayed);
    *first += answer.value;
    return result.missing + result.unvisited + result.wild == 0;
}

static void compare_with_replay(struct sampler *sampler, struct replay *replay)
{
    AUTO_VEC vec_request requests = {0};
    CLEANUP(replay_output_free) struct replay_output output = {0};
    make_requests(sampler, &requests);
    if (!replay_run(replay, &requests, &output))
        return;
    CLEANUP(merger_free) struct merger merger;
    merger_init(&merger, sampler->inventory, &output.visited);
    struct decoding *decoding = sampler->decoding;
    uint64_t first = 0;
    for (size_t i = 0; i < requests.count; i++) {
        const struct replay_request *request = &requests.items[i];
        decode_object(decoding, request->object, object_type(&decoding->types, request->object));
        if (!agrees(decoding, &merger, request->operation, output.answers.items[i], &first))
            note_failure(sampler, inventory_id(sampler->inventory, request->object));
    }
}

void check_samples(const struct inventory *inventory, const struct heap *heap,
                   struct decoding *decoding, struct replay *replay, struct text *misfits)
{
    struct sampler sampler = {inventory, heap, decoding, .record_of_type = NULL};
    list_decoders(&sampler);
    AUTO_FREE uint32_t *seen_of_class = NEW_ARRAY(NULL, uint32_t, heap->types.count);
    for (uint32_t id = 0; id < heap->count; id++) {
        struct record *record = record_of(&sampler, id);
        bool is_class = inventory_type(inventory, heap, id)->is_python;
        if (is_class && seen_of_class[heap->type[id]]++ >= MOST_SEEN_OF_A_CLASS)
            continue;
        if (record->seen[is_unusual(&sampler, id, record)]++ < MOST_SEEN)
            look_at(&sampler, id, record);
    }
    compare_with_replay(&sampler, replay);
    vec_each (record, &sampler.records)
        if (record->has_failed)
            check_add_misfit(misfits, record->decoder->name);
    vec_free(&sampler.records);
    memory_free(sampler.record_of_type);
    map_free(&sampler.shapes);
    vec_free(&sampler.chosen);
}
