/* Following names in a heap's graph, as Python would in the process. Objects are ids, and names are
 * ids in the heap's strings. NONE is no object, and may be given wherever one can. */
#ifndef DUMPER_MENTIONS_LOOKUP_H
#define DUMPER_MENTIONS_LOOKUP_H

#include "schema/heap.h"

/* Start it with the rest zeroed. */
struct lookup {
    const struct heap *heap;
    uint32_t mro;     /* the name __mro__ */
    struct map index; /* of the named references of objects that have many */
};

/* An object, and the one that refers to it. */
struct found {
    uint32_t object;
    uint32_t referrer;
};

/* The id of a text, or 0 if the heap has no such string. */
uint32_t lookup_name(const struct lookup *lookup, const char *text);
/* What an object's reference of this form and name leads to. A namespace has the name 0. */
uint32_t lookup_reference(struct lookup *lookup, uint32_t object, enum label_form form,
                          uint32_t name);
/* The tuple of a class's bases, itself included. */
uint32_t lookup_mro(struct lookup *lookup, uint32_t class);
/* The class of an object. */
uint32_t lookup_class(const struct lookup *lookup, uint32_t object);
/* An attribute of the object's own, or else of a class. It runs no descriptor. */
struct found lookup_attribute(struct lookup *lookup, uint32_t object, uint32_t name);
void lookup_free(struct lookup *lookup);

/* Loops over an object's first references, up to `most` of them. */
#define lookup_each_edge(edge, heap, object, most)                                                 \
    for (uint32_t edge = (object) != NONE ? (heap)->graph.first[object] : 0;                       \
         (object) != NONE && (edge) < (heap)->graph.first[(object) + 1] &&                         \
         (edge) - (heap)->graph.first[object] < (most);                                            \
         (edge)++)

/* No real class has nearly so many bases. */
#define LOOKUP_MAX_BASES 64

#endif
