/* One dump, from a process or a core to a finished file. */
#ifndef DUMPER_PIPELINE_DUMP_H
#define DUMPER_PIPELINE_DUMP_H

#include "dumper/cli/options.h"
#include "dumper/cpython/locate.h"
#include "dumper/process/process.h"

struct dump_result {
    pid_t pid;
    uint64_t objects;
    uint64_t size; /* of those, or with --capture-only of the memory copied */
    uint64_t file_size;
    double pause;
    double seconds;
    struct text partial; /* why the snapshot is, if it is */
    struct text notes;   /* whole lines for the user */
};

#define AUTO_DUMP_RESULT CLEANUP(dump_result_free) struct dump_result

/* The first step of dump_process: checks that there are room and descriptors enough, and finds
 * Python. */
bool dump_prepare(const struct options *options, struct process *process, struct runtime *runtime,
                  struct error *error);
/* Everything that can be found wrong beforehand is, before the process is paused. */
bool dump_process(const struct options *options, struct process *process, const char *path,
                  struct dump_result *result, struct error *error);
/* From options->core to options->output. */
bool dump_core(const struct options *options, struct dump_result *result, struct error *error);
void dump_result_free(struct dump_result *result);

#endif
