/* What the dumper and the replay helper share. The helper gets two files: the plan, which it can
 * only read, and the results, which code from the target can overwrite and the dumper never trusts.
 * This header is also compiled into the helper, which has no C library. */
#ifndef DUMPER_REPLAY_PROTOCOL_H
#define DUMPER_REPLAY_PROTOCOL_H

#include <stdint.h>

/* The helper and all that it needs live in a window this wide, which starts with its ELF header. */
#define REPLAY_WINDOW ((uint64_t)1 << 34)

#define REPLAY_PLAN_FD 0

enum replay_operation {
    REPLAY_TRAVERSE, /* tp_traverse; `argument` is tp_is_gc, or 0 */
    REPLAY_SIZE,     /* __sizeof__ */
    REPLAY_GET,      /* an attribute's getter; `argument` is its closure */
    REPLAY_PROBE,    /* does `function` return whatever is stored at `object`? */
};

enum replay_status {
    REPLAY_NOT_RUN,
    REPLAY_DONE,
    REPLAY_CRASHED,
    REPLAY_SYSTEM_CALL,
    REPLAY_TOO_SLOW,
    REPLAY_TOO_MANY, /* references */
    REPLAY_SKIPPED,  /* the same function has been too slow too often */
};

/* How far the helper got, which tells why there is no sandbox. */
enum replay_stage {
    HELPER_START,
    HELPER_MAPPING,
    HELPER_CONFINING,
    HELPER_RUNNING,
};

struct replay_request {
    uint64_t operation;
    uint64_t function;
    uint64_t object;
    uint64_t argument;
};

struct replay_answer {
    uint64_t status;
    /* For a traversal, how many references it added to `visited`. For a crash, at which address. */
    uint64_t value;
};

struct replay_mapping {
    uint64_t address;
    uint64_t length;
    uint64_t offset;
    int32_t fd; /* -1 for zeros */
    uint32_t protection;
};

/* Stored before each call. */
struct replay_poke {
    uint64_t address;
    uint64_t value;
    uint64_t bytes; /* 4 or 8; 0 for none */
};

/* The mappings follow it, and then the requests. */
struct replay_plan {
    uint64_t length;
    uint64_t results_length;
    uint64_t results_fd;
    uint64_t parent;
    uint64_t mapping_count;
    uint64_t request_count;
    uint64_t visited_capacity;
    uint64_t thread_pointer;
    struct replay_poke pokes[5];
    uint64_t set_allocator; /* PyMem_SetAllocator, or 0 */
    uint64_t int_count;     /* the offset of an int's count of digits */
    uint64_t int_count_shift;
    uint64_t int_digits;
    uint64_t object_mutex; /* its offset in a free-threaded build, or 0 */
};

/* An answer for each request follows it, and then the references visited. The helper exits when it
 * has answered all, or has no room for more references. */
struct replay_results {
    uint64_t stage;
    uint64_t answered;
};

#endif
