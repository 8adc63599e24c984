#include "dumper/watch/watch.h"

#include "common/format.h"
#include "dumper/watch/bursts.h"

bool watch_run(const struct watch_request *request, struct watcher *watcher,
               struct observations *observations, struct error *error)
{
    CLEANUP(lookout_free) struct lookout lookout;
    if (!lookout_open(&lookout, watcher, request->object, error))
        return false;
    CLEANUP(stack_reader_free)
    struct stack_reader stacks = {&watcher->python, .observations = observations};
    CLEANUP(writes_free) struct writes writes;
    CLEANUP(bursts_free) struct bursts bursts;
    watcher_begin(watcher, request->seconds, request->interruption);
    writes_init(&writes, &lookout, &stacks);
    bursts_init(&bursts, watcher, &stacks, &writes);
    writes_advance(&writes);
    bursts_advance(&bursts);
    request->begin(request->context, watcher->process->pid);

    for (bool is_busy = true; watcher_wait(watcher, is_busy);) {
        bursts_advance(&bursts);
        is_busy = false;
        if (!bursts_need_attention(&bursts)) {
            writes_advance(&writes);
            is_busy = lookout_step(&lookout);
        }
    }
    writes_finish(&writes);
    bursts_finish(&bursts);
    observations->seconds = clock_now() - watcher->start;
    observations->cost = watcher->watchpoints.cost;
    if (request->object == 0 && !lookout.has_searched)
        text_append(&observations->notes,
                    "the watch was over before the heap had been searched for containers\n");
    return watcher->ending != ENDING_PROCESS ? watcher_check(watcher, error)
                                             : process_is_gone(watcher->process, error);
}
