/* Scanning memory for pointers to pieces, one node of their graph after another. */
#ifndef DUMPER_NATIVE_SCANNER_H
#define DUMPER_NATIVE_SCANNER_H

#include "dumper/native/evidence.h"
#include "dumper/native/pointers.h"

/* A larger piece is taken for an array, whose words are all one field. */
#define LARGEST_STRUCT (8 * KIB)

/* What is being scanned. */
struct subject {
    uint32_t node;
    struct range range;
    struct range self; /* pointers into this say nothing */
    uint64_t unused;   /* from here on it has only leftovers; or 0 */
    uint32_t first_field;
    bool is_exact; /* its kind is surely one type */
    bool is_array;
    bool is_stack;
    bool is_static;
    bool is_object;
    bool is_held; /* an object that no other is known to refer to */
    bool may_mention;
};

struct scanner {
    struct pointers_input input;
    const struct image *image;
    const struct piece *pieces;
    struct pointers *pointers; /* gets the mentions */
    struct evidence evidence;
    /* By piece: one more than the bytes in use, if it is seen to be a vector's; or 0. */
    uint32_t *vector_length;
    vec_u32 first;
    vec_u32 targets;
    vec_u32 fields;
    VEC(uint8_t) forms;
    uint32_t *last_edge; /* by piece: one more than the latest edge to it */
};

void scanner_init(struct scanner *scanner, const struct pointers_input *input,
                  struct pointers *pointers);
void scanner_free(struct scanner *scanner);

/* Starts the next node, which the edges from here on are from. */
void scanner_open(struct scanner *scanner);
/* Takes the node back if it has no edges, and returns whether it stays. */
bool scanner_close(struct scanner *scanner);
void scanner_scan(struct scanner *scanner, const struct subject *subject);
void scanner_add(struct scanner *scanner, uint32_t target, enum grade grade);
/* Returns the nodes so far with their edges graded, and with their fields as labels. The caller
 * frees that. The scanner starts anew, but keeps what it has learned. */
struct graph scanner_take_graph(struct scanner *scanner);

#endif
