/* What pyheapdump and its BPF program share: the board, which both read and write, and the records
 * that the program sends. It is compiled for both, and so has only the kernel's types. */
#ifndef DUMPER_WATCH_BPF_PROTOCOL_H
#define DUMPER_WATCH_BPF_PROTOCOL_H

#include <linux/types.h>

enum {
    SLOTS = 4, /* a thread's debug registers */
    HIT_FRAMES = 48,
    HIT_REGISTERS = 21, /* the first words of the kernel's pt_regs */
    HIT_STACK_WORDS = 40,
    HIT_GENERATIONS = 3,
    HIT_TYPES = 200,
    HIT_NAME_BYTES = 48,
    /* The walk runs with interrupts off, and this many take about 4 ms. */
    MOST_WALKED = 20000,
    MOST_FRAME_BYTES = 128,
    /* A count that is over this is the link of a freed block. */
    MOST_TRIAL_COUNT = 1 << 24,
};

/* What the program does at a hit, and what it then sends. */
enum role {
    ROLE_WRITE,      /* a struct write_hit */
    ROLE_BIRTH,      /* a struct birth_hit */
    ROLE_TRIAL,      /* nothing while the word is a live object's count; then a struct hit */
    ROLE_COLLECTING, /* a struct collecting_hit */
    ROLE_SEARCH,     /* a struct garbage_hit for each collection, with a wake-up */
    ROLE_GARBAGE,    /* the same without */
};

/* A watchpoint. Its costs are nanoseconds of the target's time, and only rise. */
struct slot {
    __u64 address;    /* 0 while it is off */
    __u64 references; /* for ROLE_WRITE: the address of the object's count */
    __u32 role;
    __u32 turn; /* another for each aim, so that late records are known */
    __u64 spent;
    __u64 alarm; /* whoever waits for records is woken when `spent` passes this, or the limit */
    __u64 limit; /* from here on, hits are only paid for */
    __u64 hits;
    __u32 missed; /* hits over the limit, and records that had no room */
    __u32 cuts;   /* changes whenever the watchdog has turned it off */
};

/* Where things are in the target. Those that a version lacks are negative. */
struct whereabouts {
    __u64 first_interpreter; /* the address of that pointer */
    __s64 interpreter_next;
    __s64 interpreter_threads;
    __s64 thread_next;
    __s64 thread_ident;
    __s64 thread_frame;
    __u64 most_thread_bytes;
    __s64 cframe_frame;
    __u64 frame_bytes; /* as far as the following reach */
    __s64 frame_previous;
    __s64 frame_code;
    __s64 frame_instruction;
    __s64 frame_thread_copy;
    __s64 frame_owner;
    __s64 last_owner; /* a frame with a higher one only marks a call from C */
    __s64 type_name;
    __u64 statistics[HIT_GENERATIONS];
    __s64 ring_bytes[HIT_GENERATIONS]; /* the index of the newest statistics is behind them */
    __s64 statistics_size;
    __s64 statistics_collections;
    __s64 statistics_collected;
};

struct board {
    struct slot slots[SLOTS];
    struct whereabouts at;
    __u64 trap_cost;  /* of a hit, before and after the program */
    __u32 has_walked; /* in the present collection */
};

struct hit {
    __u32 slot;
    __u32 turn;
    __u32 missed; /* the slot's, so far */
    __u32 count;  /* of the frames or types that follow */
    __u64 time;   /* nanoseconds on the monotonic clock */
    __u64 value;  /* the word at the slot's address, if that is watched for writes */
    __u64 place;  /* the instruction that the thread goes on with */
};

struct raw_frame {
    __u64 code;
    __u64 instruction;
    __u64 thread_copy;
};

struct write_hit {
    struct hit hit;
    __u64 references;                    /* the word at that address */
    struct raw_frame frames[HIT_FRAMES]; /* the innermost first */
};

struct birth_hit {
    struct hit hit;
    __u64 registers[HIT_REGISTERS];
    __u64 stack[HIT_STACK_WORDS]; /* zeros if it could not be read */
    struct raw_frame frames[HIT_FRAMES];
};

struct collecting_hit {
    struct hit hit;
    __u64 collections[HIT_GENERATIONS];
    __u64 collected[HIT_GENERATIONS];
};

struct raw_type {
    __u64 address;
    __u64 count;
    char name[HIT_NAME_BYTES]; /* its tp_name, as the collection may free the type too */
};

/* Its `value` is true if some objects were not counted. */
struct garbage_hit {
    struct hit hit;
    struct raw_type types[HIT_TYPES];
};

#endif
