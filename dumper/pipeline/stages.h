/* The stages of a dump, from the copy to the finished file. stages_run lists them. */
#ifndef DUMPER_PIPELINE_STAGES_H
#define DUMPER_PIPELINE_STAGES_H

#include "dumper/pipeline/dump.h"
#include "dumper/pipeline/input.h"
#include "dumper/pipeline/room.h"

/* A dump that has been made ready: Python is found, and the room and the output are open. */
struct dump {
    const struct dump_request *request;
    double start; /* on clock_now */
    struct input input;
    struct room room;
    struct output output;
};

/* Commits the output, or fails. Either way the input has been unloaded. */
bool stages_run(struct dump *dump, struct dump_result *result, struct error *error);
/* The last of them alone, for an output that core_write has filled. */
bool stages_commit_core(struct dump *dump, struct dump_result *result, struct error *error);

#endif
