#include "dumper/watch/stacks.h"

#include "common/format.h"
#include "dumper/cpython/code.h"
#include "dumper/cpython/scalars.h"

/* Other code can come to be at an address, so a frame is read again after this long. */
#define KNOWN_SECONDS 0.5
/* A recursive program has no end of stacks. Beyond these, a new one is only its innermost frame. */
#define MOST_STACKS 20000
#define FREED_CODE "<freed code>"

/* Before 3.11 the instruction is an int, and the word has another beside it. */
static uint64_t frame_hash(const struct layout *layout, const struct raw_frame *frame)
{
    return hash_mix(hash_mix(frame->code) + (layout->has_interpreter_frames
                                                 ? frame->instruction
                                                 : (uint32_t)frame->instruction));
}

uint64_t stack_hash(const struct layout *layout, const struct raw_frame *frames, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash + frame_hash(layout, &frames[i]));
    return hash;
}

static uint32_t read_name(struct stack_reader *reader, uint64_t object)
{
    AUTO_TEXT text = {0};
    struct str str;
    if (str_read(reader->python, object, &str))
        str_append(&str, SNAPSHOT_MAX_NAME, &text);
    return intern_string(&reader->observations->strings, text_string(&text));
}

/* Its line is NONE for the few bytecodes that the interpreter runs of its own, as after an
 * __init__. */
static struct detail read_frame(struct stack_reader *reader, const struct raw_frame *frame)
{
    const struct python *python = reader->python;
    const uint64_t code = frame_slot_target(python->layout, frame->code);
    if (!object_is_alive(python, code) || !object_is_code(python, code)) {
        const uint32_t freed = intern_string(&reader->observations->strings, FREED_CODE);
        return (struct detail){freed, freed, 0};
    }
    if (code_first_line(python, code) == 0)
        return (struct detail){.line = NONE};
    const uint32_t name = read_name(reader, code_name(python, code));
    const uint32_t file = read_name(reader, code_file(python, code));
    return (struct detail){
        name, file, code_line_at(python, code, frame->instruction, (uint32_t)frame->thread_copy)};
}

uint32_t stack_read(struct stack_reader *reader, const struct raw_frame *frames, size_t count)
{
    if (clock_now() - reader->known_since > KNOWN_SECONDS) {
        reader->known_since = clock_now();
        reader->frames.count = 0;
        map_clear(&reader->known);
    }
    struct detail stack[HIT_FRAMES];
    size_t depth = 0;
    for (size_t i = 0; i < MIN(count, HIT_FRAMES); i++) {
        uint32_t *index = map_entry(&reader->known, frame_hash(reader->python->layout, &frames[i]));
        if (*index == NONE) {
            *index = (uint32_t)reader->frames.count;
            vec_push(&reader->frames, read_frame(reader, &frames[i]));
        }
        if (reader->frames.items[*index].line != NONE)
            stack[depth++] = reader->frames.items[*index];
    }
    struct intern_table *stacks = &reader->observations->stacks;
    if (intern_count(stacks) >= MOST_STACKS &&
        intern_find(stacks, stack, depth * sizeof *stack) == NONE)
        depth = MIN(depth, 1);
    return intern_bytes(stacks, stack, depth * sizeof *stack);
}

void stack_reader_free(struct stack_reader *reader)
{
    map_free(&reader->known);
    vec_free(&reader->frames);
}
