/* The numbers of the snapshot format. format2.sql has its tables, and docs/schema.md its meaning.
 * The numbers of edge kinds, label forms and kinds of hop are in common/graph. */
#ifndef SCHEMA_FORMAT_H
#define SCHEMA_FORMAT_H

#include "common/base.h"

#define SNAPSHOT_APPLICATION_ID 0x50794870 /* "PyHp" */
#define SNAPSHOT_FORMAT 2

/* Ids of objects and of edges fit 32 bits, with room for a few marks. */
#define SNAPSHOT_MAX_OBJECTS 2000000000U
#define SNAPSHOT_MAX_REFERENCES 4000000000U

/* A finding's joint holders are looked for among so many of an object's referrers. What has more is
 * everybody's. A brief snapshot keeps no others. */
#define SNAPSHOT_MOST_REFERRERS 256
/* A frame object and a cell can stand between a running frame and its variable's object. */
#define SNAPSHOT_MOST_GO_BETWEENS 2

/* Longer names are cut, in characters. */
#define SNAPSHOT_MAX_NAME 256
#define SNAPSHOT_MAX_MENTIONS 10 /* of one holder */

/* object.flags */
enum object_flag {
    OBJECT_GENERATION = 7, /* a mask: one more than the generation, or 0 if untracked */
    OBJECT_IMMORTAL = 8,   /* or static */
    OBJECT_GARBAGE = 16,
    OBJECT_UNEXPLAINED = 32, /* only unknown C code keeps it alive */
    OBJECT_ESTIMATED = 64,   /* most of its own native bytes are in no allocator that can be read */
};

#define GENERATION_FROZEN 3

/* root.kind, in the order that paths prefer them. */
enum root_kind {
    ROOT_MODULE = 0,      /* in sys.modules */
    ROOT_FRAME = 1,       /* a running frame, or one of its variables */
    ROOT_THREAD = 2,      /* in a thread's state */
    ROOT_INTERPRETER = 3, /* in an interpreter's state */
    ROOT_STATIC = 4,      /* part of a binary */
    ROOT_STACK = 5,       /* guessed to be on a running frame's value stack */
    ROOT_IMMORTAL = 6,
    ROOT_EXTERNAL = 7, /* has references that nothing explains, so C code holds it */
    ROOT_KIND_COUNT,
};

/* holder.flags. The first four are also set on every holder whose path leads through one. */
enum holder_flag {
    HOLDER_PLURAL = 1,    /* its path stands for many objects: it has a [*] or a folded chain */
    HOLDER_GUESSED = 2,   /* its path has a guessed reference */
    HOLDER_GARBAGE = 4,   /* its path starts at <garbage> */
    HOLDER_EXTERNAL = 8,  /* its path starts at <C code> */
    HOLDER_JOINT = 16,    /* it has rows in holder_owner */
    HOLDER_VARIABLE = 32, /* a module's global, a class's attribute or a running frame's local */
    HOLDER_OVERHEAD = 64, /* modules, classes, functions, code, and the interpreter's own objects */
    HOLDER_OTHER = 128,   /* the parent's children that are too small for a row of their own */
    /* These three are on holders that have no objects, and only native bytes. */
    HOLDER_LIBRARY = 256,  /* it has a row in holder_library */
    HOLDER_THREADS = 512,  /* its `entries` count threads: those of holder_thread, at or below it */
    HOLDER_UNKNOWN = 1024, /* the C memory that has neither a holder nor a library */
    HOLDER_ESTIMATED = 2048, /* most of its own native bytes are in no allocator that can be read */
};

/* The texts of format1.sql and format2.sql. */
extern const char format1_sql[], format2_sql[];

/* What a line of code does with an object, the likeliest to make it grow first. */
enum use_kind {
    USE_ADDS = 0,    /* x.append(y), x[key] = y, x += y */
    USE_UPDATES = 1, /* x = Node(x) */
    USE_CALLS = 2,   /* x.remember(y), x(y) */
    USE_STORES = 3,  /* x = load() */
    USE_PASSES = 4,  /* heappush(x, y) */
    USE_READS = 5,   /* len(x), x[key], x.get(key) */
    USE_DEFINES = 6, /* x = [], or any other store in __init__ or a module's body */
    USE_KIND_COUNT,
};

#define use_may_write(kind) ((kind) <= USE_STORES)

/* What a watchpoint was on. */
enum watched_measure {
    WATCHED_LENGTH = 0,
    WATCHED_REFERENCES = 1,
    WATCHED_MEASURE_COUNT,
};

#endif
