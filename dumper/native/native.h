/* Native memory: what is in use outside objects' sizes, and whose it is. All of it is inference.
 * native_find comes first, and the other two may follow. */
#ifndef DUMPER_NATIVE_NATIVE_H
#define DUMPER_NATIVE_NATIVE_H

#include "dumper/discover/audit.h"
#include "dumper/native/pointers.h"
#include "dumper/native/survey.h"

struct native {
    struct inventory *inventory;
    struct registry registry;
    struct pointers pointers;
    struct ownership ownership;
};

/* `survey.inventory` is `inventory`, which native_charge adds owned blocks to. */
void native_find(struct native *native, struct inventory *inventory,
                 const struct survey_input *survey, const struct runtime_state *state,
                 const struct audit *audit);
void native_free(struct native *native);

/* In references.c. A piece's pointer to an object becomes a guessed reference from the piece's
 * owner, if the object's count has room for it. */
void native_guess_references(const struct native *native, const struct heap *heap,
                             struct audit *audit);

/* In charge.c. Sets the native bytes of the heap's objects and threads, its shares and its
 * libraries. What an object's __sizeof__ claims goes to its size instead, as far as it has pieces
 * of its own to show for it. */
void native_charge(const struct native *native, const vec_size_claim *claims, struct heap *heap);

#endif
