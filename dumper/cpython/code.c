#include "dumper/cpython/code.h"

#include "dumper/cpython/type_object.h"

#define VARIABLE_IS_FREE 0x80
/* Stack references: the low bit marks an uncounted one, and both low bits an int. */
#define TAG_BITS ((uint64_t)3)

enum line_table_format {
    LINES_INCREMENTS = 0, /* pairs: bytes to the next line's start, and lines to add then */
    LINES_RANGES = 1,     /* pairs: bytes in the range, and lines to add before it */
    LINES_LOCATIONS = 2,  /* entries of several forms, with columns */
};

struct variables code_variables(const struct python *python, uint64_t code)
{
    const struct layout *layout = python->layout;
    struct variables variables = {.tuples = {
                                      python_field(python, code, layout->code_variables),
                                      python_field(python, code, layout->code_cell_variables),
                                      python_field(python, code, layout->code_free_variables),
                                  }};
    for (size_t i = 0; i < COUNT_OF(variables.tuples); i++) {
        variables.lengths[i] = variables.tuples[i] ? tuple_length(python, variables.tuples[i]) : 0;
        variables.count += variables.lengths[i];
    }
    return variables;
}

uint64_t variables_name(const struct python *python, const struct variables *variables,
                        uint64_t slot)
{
    for (size_t i = 0; i < COUNT_OF(variables->tuples); slot -= variables->lengths[i++])
        if (slot < variables->lengths[i])
            return tuple_item(python, variables->tuples[i], slot);
    return 0;
}

bool variables_is_free(const struct python *python, uint64_t code,
                       const struct variables *variables, uint64_t slot)
{
    const struct layout *layout = python->layout;
    if (layout->code_variable_kinds == ABSENT)
        return slot >= variables->count - variables->lengths[2];
    uint64_t kinds = python_word(python, code + layout->code_variable_kinds);
    return (python_u8(python, kinds + layout->bytes_data + slot) & VARIABLE_IS_FREE) != 0;
}

uint32_t code_first_line(const struct python *python, uint64_t code)
{
    return python_u32(python, code + python->layout->code_first_line);
}

uint64_t code_name(const struct python *python, uint64_t code)
{
    return python_word(python, code + python->layout->code_name);
}

uint64_t code_file(const struct python *python, uint64_t code)
{
    return python_word(python, code + python->layout->code_filename);
}

static void advance_by_increments(struct line_cursor *cursor, uint64_t offset)
{
    for (; cursor->end - cursor->at >= 2 && cursor->reached + cursor->at[0] <= offset;
         cursor->at += 2) {
        cursor->reached += cursor->at[0];
        cursor->line += (uint32_t)(int8_t)cursor->at[1];
    }
}

static void advance_by_ranges(struct line_cursor *cursor, uint64_t offset)
{
    for (; cursor->end - cursor->at >= 2 && cursor->reached <= offset; cursor->at += 2) {
        cursor->reached += cursor->at[0];
        if ((int8_t)cursor->at[1] != INT8_MIN) /* a range without a line */
            cursor->line += (uint32_t)(int8_t)cursor->at[1];
    }
}

/* Six bits a byte, least first, with the sign in the lowest bit. */
static uint32_t read_signed_varint(const uint8_t *at, const uint8_t *end)
{
    uint32_t value = 0;
    for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
        value |= (uint32_t)(*at & 63) << shift;
        if ((*at++ & 64) == 0)
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set. Below that are its form and its length. */
static void advance_by_locations(struct line_cursor *cursor, uint64_t offset)
{
    while (cursor->at < cursor->end && cursor->reached <= offset) {
        uint8_t first = *cursor->at++;
        if ((first & 0x80) == 0)
            continue;
        unsigned form = first >> 3 & 15;
        if (form == 13 || form == 14)
            cursor->line += read_signed_varint(cursor->at, cursor->end);
        else if (form >= 10 && form <= 12)
            cursor->line += form - 10;
        cursor->reached += (uint64_t)((first & 7) + 1) * CODE_UNIT;
    }
}

struct line_cursor code_lines(const struct python *python, uint64_t code)
{
    const struct layout *layout = python->layout;
    uint64_t bytes = python_word(python, code + layout->code_line_table);
    uint64_t length = object_length(python, bytes);
    const uint8_t *start = python_bytes(python, bytes + layout->bytes_data, length);
    return (struct line_cursor){start, start != NULL ? start + MIN(length, 4 * MIB) : NULL,
                                layout->line_table_format, 0, code_first_line(python, code)};
}

uint32_t line_cursor_advance(struct line_cursor *cursor, uint64_t offset)
{
    if (cursor->at == NULL)
        return cursor->line;
    if (cursor->format == LINES_LOCATIONS)
        advance_by_locations(cursor, offset);
    else if (cursor->format == LINES_RANGES)
        advance_by_ranges(cursor, offset);
    else
        advance_by_increments(cursor, offset);
    return cursor->line;
}

/* In bytes from the first instruction. */
static int64_t instruction_offset(const struct python *python, uint64_t code, uint64_t word,
                                  uint32_t copy)
{
    const struct layout *layout = python->layout;
    if (layout->line_table_format != LINES_LOCATIONS)
        return (int64_t)(int32_t)word * (layout->line_table_format == LINES_RANGES ? CODE_UNIT : 1);
    uint64_t first = code + layout->code_instructions;
    if (copy != 0) /* each thread runs its own copy, from an array after a count */
        first = python_word(python, python_word(python, code + layout->code_thread_copies) +
                                        (1 + (uint64_t)copy) * WORD);
    return (int64_t)(word - first);
}

uint32_t code_line_at(const struct python *python, uint64_t code, uint64_t instruction,
                      uint32_t copy)
{
    struct line_cursor lines = code_lines(python, code);
    int64_t offset = instruction_offset(python, code, instruction, copy);
    return offset < 0 ? lines.line : line_cursor_advance(&lines, (uint64_t)offset);
}

uint32_t frame_line(const struct python *python, uint64_t frame, uint64_t code)
{
    const struct layout *layout = python->layout;
    return code_line_at(python, code, python_word(python, frame + layout->frame_instruction),
                        (uint32_t)python_field(python, frame, layout->frame_thread_copy));
}

uint64_t frame_slot_target(const struct layout *layout, uint64_t word)
{
    if (!layout->has_stack_references)
        return word;
    return (word & TAG_BITS) == TAG_BITS ? 0 : word & ~TAG_BITS;
}

uint64_t frame_executable(const struct python *python, uint64_t frame)
{
    const struct layout *layout = python->layout;
    if (layout->has_interpreter_frames &&
        python_u8(python, frame + layout->frame_owner) > layout->owner_frame_object)
        return 0;
    return frame_slot_target(layout, python_word(python, frame + layout->frame_code));
}

bool object_is_code(const struct python *python, uint64_t object)
{
    uint64_t type = python_word(python, object + python->layout->object_type);
    return type_object_is_builtin(python, type) &&
           string_equal(type_object_c_name(python, type), "code");
}

uint64_t frame_code(const struct python *python, uint64_t frame)
{
    uint64_t code = frame_executable(python, frame);
    return object_is_code(python, code) ? code : 0;
}

uint64_t frame_caller(const struct python *python, uint64_t frame)
{
    return python_word(python, frame + python->layout->frame_previous);
}

uint64_t frame_generator(const struct python *python, uint64_t frame)
{
    const struct layout *layout = python->layout;
    bool inside = layout->has_interpreter_frames &&
                  python_u8(python, frame + layout->frame_owner) == layout->owner_generator;
    return inside ? frame - layout->generator_frame : 0;
}

uint64_t thread_frame(const struct python *python, uint64_t thread)
{
    const struct layout *layout = python->layout;
    uint64_t frame = python_word(python, thread + layout->thread_frame);
    return layout->cframe_frame != ABSENT ? python_word(python, frame + layout->cframe_frame)
                                          : frame;
}
