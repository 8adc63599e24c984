/* Frames and what holds them: generators, coroutines, greenlets, exceptions and tracebacks. */
#include "dumper/cpython/code.h"
#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

#define MAX_STACK_SIZE 65536
/* A greenlet points to a C++ object of a few hundred bytes, which points to its top frame. */
#define GREENLET_IMPLEMENTATION (2 * WORD)
#define GREENLET_WORDS 40
#define MAX_GREENLET_FRAMES 100000

uint64_t decode_frame_code(struct decoding *decoding, uint64_t frame)
{
    uint64_t code = frame_executable(decoding->python, frame);
    return object_is(&decoding->types, code, FAMILY_CODE) ? code : 0;
}

uint32_t decode_frame_detail(struct decoding *decoding, uint64_t frame)
{
    uint64_t code = decode_frame_code(decoding, frame);
    return code != 0
               ? labels_code(decoding->labels, code, frame_line(decoding->python, frame, code))
               : 0;
}

static uint64_t stack_size(const struct python *python, uint64_t code)
{
    uint32_t size = python_u32(python, code + python->layout->code_stack_size);
    return MIN(size, MAX_STACK_SIZE);
}

/* A tagged reference to a mortal object is borrowed from a caller's frame or, in a free-threaded
 * build, deferred. */
static void refer_slot(struct decoding *decoding, uint64_t word, enum label_form form,
                       uint32_t label)
{
    uint64_t target = frame_slot_target(decoding->layout, word);
    enum edge_kind kind = EDGE_STRONG;
    if (target != word && target != 0) {
        struct refcount refcount = object_refcount(decoding->python, target);
        kind = refcount.immortal ? EDGE_STRONG : refcount.deferred ? EDGE_UNCOUNTED : EDGE_WEAK;
    }
    refer(decoding, target, kind, form, label);
}

static void refer_variable(struct decoding *decoding, uint64_t word, uint64_t variable)
{
    uint32_t name = decoding->labels != NULL ? labels_variable(decoding->labels, variable) : 0;
    if (name != 0 || decoding->labels == NULL)
        refer_slot(decoding, word, LABEL_LOCAL, name);
    else
        refer_slot(decoding, word, LABEL_EACH, decode_literal(decoding, "local"));
}

/* How many slots are in use, or more than there are if that is unknown: a running frame keeps the
 * top of its stack in a register. */
static uint64_t slots_in_use(const struct python *python, uint64_t frame, uint64_t variables)
{
    const struct layout *layout = python->layout;
    if (layout->frame_stack_pointer != ABSENT)
        return (python_word(python, frame + layout->frame_stack_pointer) - frame -
                layout->frame_slots) /
               WORD;
    if (layout->frame_stack_top != ABSENT)
        return python_u32(python, frame + layout->frame_stack_top);
    return variables + python_u32(python, frame + layout->frame_stack_depth);
}

/* Before 3.11 a frame that has returned looks like a running one, but for a flag. */
static bool may_be_running(const struct python *python, uint64_t frame)
{
    const struct layout *layout = python->layout;
    return layout->frame_running == ABSENT || python_u8(python, frame + layout->frame_running) != 0;
}

static void decode_slots(struct decoding *decoding, uint64_t frame, uint64_t code)
{
    const struct python *python = decoding->python;
    struct variables variables = code_variables(python, code);
    uint64_t capacity = variables.count + stack_size(python, code);
    const uint8_t *slots =
        python_array(python, frame + decoding->layout->frame_slots, capacity, WORD);
    /* Without the names, variables can't be told from the stack. */
    if (slots == NULL || !object_is(&decoding->types, variables.tuples[0], FAMILY_TUPLE))
        return;
    uint64_t used = slots_in_use(python, frame, variables.count);
    uint64_t known = used <= capacity ? used : variables.count;
    for (uint64_t i = 0; i < known; i++) {
        uint64_t word = load_word(slots + i * WORD);
        if (i >= variables.count)
            refer_slot(decoding, word, LABEL_EACH, decode_literal(decoding, "stack"));
        else if (word != 0)
            refer_variable(decoding, word, variables_name(python, &variables, i));
    }
    for (uint64_t i = known; used > capacity && i < capacity && may_be_running(python, frame); i++)
        refer_named(decoding, frame_slot_target(decoding->layout, load_word(slots + i * WORD)),
                    EDGE_GUESSED, "*guess");
}

void decode_frame_contents(struct decoding *decoding, uint64_t frame)
{
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    uint64_t code = decode_frame_code(decoding, frame);
    if (code == 0)
        return;
    decode_slots(decoding, frame, code);
    refer_slot(decoding, python_word(python, frame + layout->frame_code), LABEL_INTERNAL,
               decode_literal(decoding, "code"));
    refer_slot(decoding, python_field(python, frame, layout->frame_function), LABEL_INTERNAL,
               decode_literal(decoding, "function"));
    refer_named(decoding, python_word(python, frame + layout->frame_locals), EDGE_STRONG,
                "<locals>");
    refer_named(decoding, python_field(python, frame, layout->frame_object), EDGE_STRONG,
                "<frame>");
}

/* Frame objects and generators are allocated with a slot for each variable and stack item, but
 * from 3.11 they don't record how many. */
static void measure_slots(struct decoding *decoding, uint64_t code)
{
    const struct python *python = decoding->python;
    decoding->size = decoding->type->basic_size;
    if (object_is(&decoding->types, code, FAMILY_CODE))
        decoding->size += (code_variables(python, code).count + stack_size(python, code)) * WORD;
}

void decode_frame(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    uint64_t frame = decoding->object;
    if (!layout->has_interpreter_frames) {
        decode_frame_contents(decoding, frame);
        refer_field(decoding, layout->frame_globals, EDGE_STRONG, "f_globals");
        refer_field(decoding, layout->frame_builtins, EDGE_STRONG, "f_builtins");
    } else {
        /* While the function runs, its thread or generator has the contents. */
        frame = decode_field(decoding, layout->frame_object_frame);
        if (python_u8(python, frame + layout->frame_owner) == layout->owner_frame_object)
            decode_frame_contents(decoding, frame);
        measure_slots(decoding, decode_frame_code(decoding, frame));
    }
    refer_field(decoding, layout->frame_object_back, EDGE_STRONG, "f_back");
    refer_field(decoding, layout->frame_object_trace, EDGE_STRONG, "f_trace");
    for (int64_t at = layout->frame_object_extras; at != ABSENT && at < layout->frame_object_data;
         at += WORD)
        refer_field(decoding, at, EDGE_STRONG, "*extra locals");
    if (decoding->labels != NULL)
        decoding->detail = decode_frame_detail(decoding, frame);
}

void decode_generator(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    uint64_t frame = decode_field(decoding, layout->generator_frame);
    uint64_t code = decode_field(decoding, layout->generator_code);
    refer_named(decoding, code, EDGE_STRONG, "<code>");
    if (!layout->has_interpreter_frames) {
        refer_named(decoding, frame, EDGE_STRONG, "<frame>");
    } else {
        frame = decoding->object + layout->generator_frame;
        bool cleared =
            (int8_t)decode_field(decoding, layout->generator_state) >= layout->state_cleared;
        uint64_t word = python_word(python, frame + layout->frame_code);
        if (!cleared)
            decode_frame_contents(decoding, frame);
        else if (code == 0) /* a cleared frame keeps its code */
            refer_slot(decoding, word, LABEL_INTERNAL, decode_literal(decoding, "code"));
        code = code != 0 ? code : frame_slot_target(layout, word);
        frame = cleared ? 0 : frame;
        measure_slots(decoding, code);
    }
    refer_field(decoding, layout->generator_name, EDGE_STRONG, "__name__");
    refer_field(decoding, layout->generator_qualname, EDGE_STRONG, "__qualname__");
    refer_field(decoding, layout->generator_exception, EDGE_STRONG, "<exception>");
    refer_field(decoding, layout->generator_exception_type, EDGE_STRONG, "<exception type>");
    refer_field(decoding, layout->generator_traceback, EDGE_STRONG, "<traceback>");
    if (decoding->labels != NULL)
        decoding->detail = frame != 0
                               ? decode_frame_detail(decoding, frame)
                               : labels_code(decoding->labels, code, code_first_line(python, code));
}

void decode_coroutine(struct decoding *decoding)
{
    decode_generator(decoding);
    refer_field(decoding, decoding->layout->generator_extra, EDGE_HIDDEN, "cr_origin");
}

void decode_async_generator(struct decoding *decoding)
{
    decode_generator(decoding);
    refer_field(decoding, decoding->layout->generator_extra, EDGE_STRONG, "<finalizer>");
}

/* Only a suspended greenlet has a top frame. */
static uint64_t greenlet_top_frame(struct decoding *decoding)
{
    const struct python *python = decoding->python;
    uint64_t implementation =
        decode_field(decoding, decoding->layout->object_size + (int64_t)GREENLET_IMPLEMENTATION);
    for (uint64_t i = 0; i < GREENLET_WORDS; i++) {
        uint64_t word = python_word(python, implementation + i * WORD);
        const struct type *type =
            word % WORD == 0 ? object_live_type(&decoding->types, word) : NULL;
        if (type != NULL && type->family == FAMILY_FRAME)
            return decoding->layout->has_interpreter_frames
                       ? python_word(python, word + decoding->layout->frame_object_frame)
                       : word;
    }
    return 0;
}

/* Its frames are on no thread's stack, and its tp_traverse leaves them out. */
void decode_greenlet(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    uint64_t frame = greenlet_top_frame(decoding);
    if (frame != 0 && decoding->labels != NULL) {
        struct detail place;
        intern_read(decoding->labels->details, decode_frame_detail(decoding, frame), &place);
        place.name = decode_literal(decoding, "greenlet");
        decoding->detail = labels_detail(decoding->labels, place);
    }
    AUTO_MAP seen = {0};
    while (frame != 0 && seen.count < MAX_GREENLET_FRAMES &&
           decode_frame_code(decoding, frame) != 0 && map_get(&seen, frame) == NONE) {
        *map_entry(&seen, frame) = 0;
        if (!layout->has_interpreter_frames)
            refer_named(decoding, frame, EDGE_STRONG, "*frame");
        else if (frame_generator(python, frame) == 0)
            decode_frame_contents(decoding, frame);
        frame = frame_caller(python, frame);
    }
    vec_each (reference, &decoding->references)
        if (edge_kind_of(reference->form) == EDGE_STRONG)
            reference->form = edge_form(EDGE_HIDDEN, label_form_of(reference->form));
}

void decode_exception(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    refer_field(decoding, layout->exception_traceback, EDGE_STRONG, "__traceback__");
    refer_field(decoding, layout->exception_args, EDGE_STRONG, "args");
    refer_field(decoding, layout->exception_cause, EDGE_STRONG, "__cause__");
    refer_field(decoding, layout->exception_context, EDGE_STRONG, "__context__");
    refer_field(decoding, layout->exception_notes, EDGE_STRONG, "__notes__");
}

void decode_traceback(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->traceback_next, EDGE_STRONG, "tb_next");
    refer_field(decoding, decoding->layout->traceback_frame, EDGE_STRONG, "tb_frame");
}
