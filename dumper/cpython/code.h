/* Reading code objects and frames: variables' names, and the line that a frame is at. A frame is
 * the frame object up to 3.10, and the interpreter's own frame from 3.11. */
#ifndef DUMPER_CPYTHON_CODE_H
#define DUMPER_CPYTHON_CODE_H

#include "dumper/cpython/python.h"

#define CODE_UNIT 2 /* an opcode and its argument */

/* The names of a frame's slots: locals, cells and free variables, in up to three tuples. */
struct variables {
    uint64_t tuples[3];
    uint64_t lengths[3];
    uint64_t count;
};

struct variables code_variables(const struct python *python, uint64_t code);
/* The str that names a slot, or 0. */
uint64_t variables_name(const struct python *python, const struct variables *variables,
                        uint64_t slot);
/* True for a variable of an enclosing function. */
bool variables_is_free(const struct python *python, uint64_t code,
                       const struct variables *variables, uint64_t slot);

bool object_is_code(const struct python *python, uint64_t object);
/* These two are strs. */
uint64_t code_name(const struct python *python, uint64_t code);
uint64_t code_file(const struct python *python, uint64_t code);
uint32_t code_first_line(const struct python *python, uint64_t code);

/* Goes once through a code's table of lines. */
struct line_cursor {
    const uint8_t *at;
    const uint8_t *end;
    int64_t format;
    uint64_t reached;
    uint32_t line;
};

struct line_cursor code_lines(const struct python *python, uint64_t code);
/* The line of the instruction at so many bytes, which are no fewer than in the call before. */
uint32_t line_cursor_advance(struct line_cursor *cursor, uint64_t offset);
/* As frame_line, from what a frame had in its fields frame_instruction and frame_thread_copy. */
uint32_t code_line_at(const struct python *python, uint64_t code, uint64_t instruction,
                      uint32_t copy);

/* The innermost frame of the thread whose state is at an address, or 0. */
uint64_t thread_frame(const struct python *python, uint64_t thread);
/* The next frame outwards, or 0. In a damaged or running process they can lead round. */
uint64_t frame_caller(const struct python *python, uint64_t frame);
/* What the frame runs, which is not checked; or 0 for one that only marks a call from C. */
uint64_t frame_executable(const struct python *python, uint64_t frame);
/* The same if that is a code object, or else 0. */
uint64_t frame_code(const struct python *python, uint64_t frame);
/* The line that a frame with this code is at, or the code's first if that can't be told. */
uint32_t frame_line(const struct python *python, uint64_t frame, uint64_t code);
/* The object that a slot of a frame refers to, or 0. */
uint64_t frame_slot_target(const struct layout *layout, uint64_t word);
/* The generator that an interpreter frame is inside, or 0. */
uint64_t frame_generator(const struct python *python, uint64_t frame);

#endif
