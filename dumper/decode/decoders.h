/* The decoders, by file. decoders.c says which type each is for. */
#ifndef DUMPER_DECODE_DECODERS_H
#define DUMPER_DECODE_DECODERS_H

#include "dumper/cpython/dicts.h"
#include "dumper/decode/decode.h"

#define SET_ENTRY (2 * WORD)

/* decode_scalars.c */
void decode_str(struct decoding *decoding);
void decode_bytes(struct decoding *decoding);
void decode_int(struct decoding *decoding);

/* decode_containers.c */
void decode_tuple(struct decoding *decoding);
void decode_list(struct decoding *decoding);
void decode_set(struct decoding *decoding);
/* These, and decode_dict_table, refer to the entries of any table, and set the length. These two
 * return false if there is no room for so large a table at that address. */
bool decode_list_table(struct decoding *decoding, uint64_t table, uint64_t count);
bool decode_set_table(struct decoding *decoding, uint64_t table, uint64_t slots);

/* decode_dicts.c */
void decode_dict(struct decoding *decoding);
struct dict_keys decode_dict_table(struct decoding *decoding, uint64_t keys, uint64_t values);
/* An instance's __dict__ or bare values, wherever its type keeps them. */
void decode_attributes(struct decoding *decoding);
/* The keys that a class's instances share, and their strs. */
void decode_shared_keys(struct decoding *decoding, uint64_t address);

/* decode_definitions.c */
void decode_type(struct decoding *decoding);
void decode_module(struct decoding *decoding);
void decode_function(struct decoding *decoding);
void decode_code(struct decoding *decoding);
void decode_method(struct decoding *decoding);
void decode_builtin_function(struct decoding *decoding);
void decode_builtin_method(struct decoding *decoding);
void decode_descriptor(struct decoding *decoding);
void decode_cell(struct decoding *decoding);
void decode_weakref(struct decoding *decoding);

/* decode_frames.c */
void decode_frame(struct decoding *decoding);
void decode_generator(struct decoding *decoding);
void decode_coroutine(struct decoding *decoding);
void decode_async_generator(struct decoding *decoding);
void decode_greenlet(struct decoding *decoding);
void decode_exception(struct decoding *decoding);
void decode_traceback(struct decoding *decoding);
/* As frame_code, but quicker. */
uint64_t decode_frame_code(struct decoding *decoding, uint64_t frame);
/* In the second pass: the detail with a frame's function, file and current line, or 0. */
uint32_t decode_frame_detail(struct decoding *decoding, uint64_t frame);
/* What a frame holds: its function, its variables and its value stack. */
void decode_frame_contents(struct decoding *decoding, uint64_t frame);

/* decode_buffers.c */
void decode_bytearray(struct decoding *decoding);
void decode_memoryview(struct decoding *decoding);
void decode_managed_buffer(struct decoding *decoding);
void decode_array(struct decoding *decoding);
void decode_bytes_io(struct decoding *decoding);
void decode_ndarray(struct decoding *decoding);
/* In the second pass: a detail such as "float64 (100, 3)". `shape` is the address of the sizes. */
uint32_t describe_shape(struct decoding *decoding, const char *dtype, uint64_t shape,
                        uint32_t rank);

/* decode_tensors.c */
uint32_t describe_tensor(struct decoding *decoding);

/* decode_library.c */
void decode_deque(struct decoding *decoding);
void decode_lru_cache(struct decoding *decoding);
void decode_context(struct decoding *decoding);
void decode_context_variable(struct decoding *decoding);
void decode_hamt(struct decoding *decoding);
void decode_hamt_node(struct decoding *decoding);

#endif
