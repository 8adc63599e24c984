/* Grading pointers by what holds across the instances of a kind. Every deflate state has a pointer
 * to the start of a block in one field, so those are real. A compressor's `next_out` leads into a
 * block here and to free memory there, so those are stale. It reads no memory. */
#ifndef DUMPER_NATIVE_EVIDENCE_H
#define DUMPER_NATIVE_EVIDENCE_H

#include "dumper/native/ownership.h"

/* Enough for a header, and for alignment to a cache line. */
#define NEAR_BYTES 64

/* Where in a piece a word leads. */
enum aim {
    AIM_START,
    AIM_NEAR, /* past a header or some padding, as with SQLite's blocks and std::make_shared */
    AIM_FAR,
};

static inline enum aim evidence_aim(uint64_t offset)
{
    return offset == 0 ? AIM_START : offset <= NEAR_BYTES ? AIM_NEAR : AIM_FAR;
}

/* One word of all the instances of a kind, or all the words of one large piece. */
struct field {
    uint32_t set; /* how many might have been pointers to pieces */
    uint32_t near;
    uint32_t repeated; /* far ones that lead just as far in as the one before */
    uint32_t last_offset : 31;
    /* Its instances are surely of one kind, so that a field which mostly misses tells against the
     * rest. Blocks of one size need not be. */
    uint32_t is_of_one_kind : 1;
    uint32_t first;     /* of its kind */
    uint32_t instances; /* of its kind, in that first field */
    uint32_t wider;     /* the same field of a kind that has this one in it, or NO_FIELD */
};

struct evidence {
    VEC(struct field) fields;
    struct map first_of_kind;
};

#define NO_FIELD NONE

void evidence_init(struct evidence *evidence, struct budget *budget);
void evidence_free(struct evidence *evidence);

/* Counts an instance, and returns the first of its kind's `count` fields, which are added if the
 * kind is new. Equal kinds must have equal counts. */
uint32_t evidence_fields(struct evidence *evidence, uint64_t kind, size_t count, bool is_exact);

/* The same for some instances of a kind whose fields start at `wider`. Their words count for both
 * kinds, and the wider one speaks for them while they are too few. */
uint32_t evidence_refine(struct evidence *evidence, uint32_t wider, uint64_t kind, size_t count);

/* Notes a word that is set, and leads to no piece. `index` is its field's, or NO_FIELD. */
void evidence_note_miss(struct evidence *evidence, uint32_t index);

/* Notes a word that leads so far into a piece. */
enum aim evidence_note_hit(struct evidence *evidence, uint32_t index, uint64_t offset);

/* The form of an edge that is yet to be graded. Its label is its field. */
static inline uint8_t evidence_form(enum aim aim)
{
    return grade_form((enum grade)(GRADE_FAINT + 1 + aim));
}

/* Grades those edges, when all words have been noted. */
void evidence_grade(const struct evidence *evidence, struct graph *graph, struct budget *budget);

/* Adds FORM_ONE_OF_MANY to the graded edges that are. */
void evidence_mark_many(const struct evidence *evidence, struct graph *graph,
                        struct budget *budget);
/* Sets `context`, for each piece, to the commonest regular field that leads to it, or NO_FIELD. */
void evidence_find_contexts(const struct evidence *evidence, const struct graph *graph,
                            uint32_t *context, uint32_t piece_count);
/* Forgets the words that were noted, and keeps the fields. */
void evidence_start_again(struct evidence *evidence);

#endif
