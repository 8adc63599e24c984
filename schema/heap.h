/* A heap in memory: everything that a snapshot holds, as the dumper builds it and the writer takes
 * it. format2.sql and docs/schema.md say what each part means. */
#ifndef SCHEMA_HEAP_H
#define SCHEMA_HEAP_H

#include "common/graph/dominators.h"
#include "common/graph/holders.h"
#include "common/intern.h"
#include "schema/category.h"
#include "schema/facts.h"
#include "schema/format.h"

#define NO_LENGTH UINT64_MAX

/* Names and files are ids in heap.strings, where 0 is "", and details are ids in heap.details,
 * where 0 is none. */
struct detail {
    uint32_t name;
    uint32_t file;
    uint32_t line;
};

struct tally {
    uint64_t count;
    uint64_t size;
    uint64_t retained;
    uint64_t native;
    uint64_t native_retained;
};

struct heap_type {
    uint32_t name;
    uint32_t module;
    uint32_t object;
    struct detail place;
    uint64_t replay_failures;
    struct tally tally;
};

struct heap_total {
    const char *grouping;
    uint32_t name;
    struct tally tally;
};

struct heap_root {
    uint32_t object;
    enum root_kind kind;
    uint32_t route; /* how a path from it starts */
    uint32_t count;
    uint32_t detail; /* of the frame, for a variable */
};

enum value_kind {
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_TEXT,
};

struct value {
    enum value_kind kind;
    union {
        int64_t integer;
        double real;
        uint32_t text;
    };
};

struct heap_value {
    uint32_t object;
    struct value value;
};

struct heap_thread {
    int64_t interpreter;
    uint64_t ident;
    uint64_t native_id;
    uint32_t name;
    bool has_gil;
    uint32_t object; /* its threading.Thread, or NONE */
    struct native_bytes native;
    uint32_t holder; /* derived */
};

/* C memory that no object or thread holds. */
struct heap_library {
    uint32_t path;
    struct native_bytes native;
    uint32_t holder; /* derived; NONE if it has no bytes */
};

struct heap_frame {
    uint32_t thread;
    uint32_t depth;
    uint32_t detail;
};

struct heap_local {
    uint32_t frame;
    uint32_t name;
    uint32_t object;
};

struct heap_task {
    uint32_t object;
    uint32_t name;
    uint32_t coroutine;
    uint32_t waits_at;
};

struct heap_waste {
    const char *kind;
    uint32_t holder;
    uint32_t type;
    uint64_t count;
    uint64_t wasted;
    uint32_t example;
};

struct heap_mention {
    uint32_t holder;
    uint32_t rank;
    uint32_t detail;
    enum use_kind use;
    uint32_t method;
    bool guessed;
};

struct heap_ledger_row {
    enum category category;
    uint64_t bytes;
    uint64_t swap;
    uint64_t shared;
};

struct heap_ledger_item {
    enum category category;
    uint32_t name;
    uint64_t bytes;
};

struct heap_size_class {
    uint64_t block_size;
    uint64_t pools;
    uint64_t used;
    uint64_t capacity;
};

struct heap_bucket {
    uint64_t least_size;
    uint64_t count;
    uint64_t bytes;
};

struct heap_survivor {
    uint32_t holder;
    uint32_t type;
    uint32_t example;
    uint64_t count;
    uint64_t size;
    uint64_t pinned;
};

struct heap_trace {
    uint64_t count;
    uint64_t size;
};

struct heap_trace_frame {
    uint32_t trace;
    uint32_t depth;
    uint32_t file;
    uint32_t line;
};

/* The sampled objects that one stack allocated and one holder has, and their share of that holder.
 */
struct heap_traced {
    uint32_t trace;
    uint32_t holder;
    uint64_t samples;
    uint64_t count;
    uint64_t size;
};

struct heap_watched {
    uint32_t object;
    enum watched_measure measure;
    int64_t change;
    double seconds;
};

struct heap_writer {
    uint32_t watched;
    uint32_t stack;
    uint64_t writes;
    int64_t net;
};

struct heap_writer_frame {
    uint32_t stack;
    uint32_t depth;
    uint32_t detail;
};

struct heap {
    struct budget *budget;
    struct intern_table strings;
    struct intern_table details;
    struct routes routes;
    struct facts facts;
    VEC(struct heap_type) types;

    /* By object. */
    uint32_t count;
    uint64_t *address;
    uint32_t *type;
    uint64_t *size;
    uint32_t *refcount;
    uint8_t *flags;
    uint64_t *length;
    uint32_t *detail;
    uint64_t *native; /* NULL if no object has any */
    /* The part of its size and its own native bytes that is not on private pages; NULL if that is
     * unknown. */
    uint64_t *not_private;
    uint32_t *trace; /* one more than an index in `traces`, or 0; NULL without any */
    VEC(struct heap_value) values;

    struct shares shares;
    VEC(struct heap_library) libraries;
    struct native_bytes unknown;

    struct graph graph;
    VEC(struct heap_root) roots; /* the ones that paths prefer come first */
    VEC(struct heap_thread) threads;
    VEC(struct heap_frame) frames;
    VEC(struct heap_local) locals;
    VEC(struct heap_task) tasks;

    VEC(struct heap_ledger_row) ledger;
    VEC(struct heap_ledger_item) ledger_items;
    VEC(struct heap_size_class) size_classes;
    VEC(struct heap_bucket) buckets;
    VEC(struct heap_trace) traces;
    VEC(struct heap_trace_frame) trace_frames;

    /* Derived from the above. */
    struct graph reverse;
    struct dominators dominators;
    struct paths paths;
    uint64_t *retained;
    uint64_t *native_retained;
    struct holders holders;
    uint64_t *holder_private; /* by holder, or NULL */
    VEC(struct heap_total) totals;
    VEC(struct heap_waste) waste;
    VEC(struct heap_survivor) survivors;
    VEC(struct heap_mention) mentions;

    /* From a watch. */
    VEC(struct heap_watched) watched;
    VEC(struct heap_writer) writers;
    VEC(struct heap_writer_frame) writer_frames;
    VEC(struct heap_traced) sampled;
};

void heap_init(struct heap *heap, struct budget *budget);
void heap_free(struct heap *heap);

/* The text must be harmless already. */
uint32_t heap_string(struct heap *heap, const char *text);
const char *heap_text(const struct heap *heap, uint32_t string);
uint32_t heap_add_detail(struct heap *heap, struct detail detail);
struct detail heap_detail(const struct heap *heap, uint32_t id);

#endif
