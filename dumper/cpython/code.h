/* Reading code objects and frames: variables' names, and the line that a frame is at. A frame is
 * the frame object up to 3.10, and the interpreter's own frame from 3.11. */
#ifndef DUMPER_CPYTHON_CODE_H
#define DUMPER_CPYTHON_CODE_H

#include "dumper/cpython/python.h"

/* The names of a frame's slots: locals, cells and free variables, in up to three tuples. */
struct variables {
    uint64_t tuples[3];
    uint64_t lengths[3];
    uint64_t count;
};

struct variables code_variables(struct python *python, uint64_t code);
/* The str that names a slot, or 0. */
uint64_t variables_name(const struct python *python, const struct variables *variables,
                        uint64_t slot);

uint32_t code_first_line(const struct python *python, uint64_t code);
/* The detail with the code's name and file, and this line. */
uint32_t code_detail(struct python *python, uint64_t code, uint32_t line);

/* The object that a slot of a frame refers to, or 0. */
uint64_t frame_slot_target(const struct layout *layout, uint64_t word);
/* The frame's code object, or 0 for a frame that only marks a call from C. */
uint64_t frame_code(struct python *python, uint64_t frame);
/* The detail with the frame's function, file and current line. */
uint32_t frame_detail(struct python *python, uint64_t frame);
/* The generator that an interpreter frame is inside, or 0. */
uint64_t frame_generator(const struct python *python, uint64_t frame);
/* A thread's innermost frame, or 0. */
uint64_t thread_frame(const struct python *python, const struct thread *thread);

#endif
