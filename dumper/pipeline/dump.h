/* One dump, from a process or a core to a finished file. */
#ifndef DUMPER_PIPELINE_DUMP_H
#define DUMPER_PIPELINE_DUMP_H

#include "dumper/cpython/locate.h"
#include "dumper/process/proxy.h"
#include "dumper/watch/observations.h"

struct dump_settings {
    bool capture_only;
    bool copy_all; /* leave no bulk data out of the copy */
    bool brief;
    bool force; /* replace the file if it exists */
    bool replay;
    bool verify;
    uint32_t value_length; /* characters of each value to keep; 0 for none */
    double max_pause;
    uint64_t max_memory; /* 0 for what is available */
    uint32_t jobs;       /* the most workers; 0 for one for each processor */
};

/* In order. A dump that only captures goes from the first to the last. */
enum stage {
    STAGE_COPYING,
    STAGE_FINDING,
    STAGE_READING,
    STAGE_AUDITING,
    STAGE_DERIVING,
    STAGE_WRITING,
    STAGE_COUNT,
};

/* Who is told how far a dump has got. `start` begins the first stage, with about how many bytes
 * there are to read. If that has been called, so is `finish`, whatever the result. */
struct dump_listener {
    void (*start)(void *context, uint64_t bytes);
    void (*enter)(void *context, enum stage stage);
    void (*finish)(void *context);
    void *context;
};

/* Who looks after the copy of a moment that can't be had again, such as a peak. */
struct dump_keeper {
    /* Called while the process is still paused, once the copy is on disk. */
    void (*secure)(void *context);
    /* Called when the process runs again, with its status as of the copy. It returns when the dump
     * is to go on. If the copy is `at_rest`, that may be much later, and in a forked child. */
    void (*keep)(void *context, const struct process_status *status, double paused, bool at_rest);
    void *context;
};

struct dump_request {
    const struct dump_settings *settings;
    const char *path; /* of the file to write */
    struct dump_listener listener;
    /* The rest is for a process. */
    const char *trigger;                     /* why it is dumped */
    struct proxy *proxy;                     /* NULL if we stop it ourselves */
    const struct dump_keeper *keeper;        /* NULL if any moment will do */
    const struct observations *observations; /* of a watch that has just ended, or NULL */
};

struct dump_result {
    pid_t pid;
    uint64_t objects;
    uint64_t size; /* of those, or with --capture-only of the memory copied */
    uint64_t file_size;
    uint64_t spilled; /* the bytes of working data that went to disk */
    uint64_t copied;  /* of a live process, as are the next three */
    uint64_t bulk;
    unsigned stops;
    double pause; /* the longest */
    unsigned workers;
    double seconds;
    struct text partial; /* why the snapshot is, if it is */
    struct text notes;   /* whole lines for the user */
};

#define AUTO_DUMP_RESULT CLEANUP(dump_result_free) struct dump_result

/* The first step of dump_process: checks that there are room and descriptors enough, and finds
 * Python. */
bool dump_prepare(const struct dump_settings *settings, struct process *process,
                  struct runtime *runtime, struct error *error);
/* Everything that can be found wrong beforehand is, before the process is paused. `result` starts
 * zeroed, here and below, and the caller frees it either way. */
bool dump_process(const struct dump_request *request, struct process *process,
                  struct dump_result *result, struct error *error);
/* `sysroot` is NULL for this machine's files. */
bool dump_core(const struct dump_request *request, const char *path, const char *sysroot,
               struct dump_result *result, struct error *error);
void dump_result_free(struct dump_result *result);

#endif
