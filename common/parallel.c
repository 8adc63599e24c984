#include "common/parallel.h"

#include <pthread.h>
#include <stdbool.h>

struct call {
    void (*function)(void *);
    void *argument;
};

static void *run_call(void *argument)
{
    const struct call *call = argument;
    call->function(call->argument);
    return NULL;
}

void parallel_run(void (*first)(void *), void *first_argument, void (*second)(void *),
                  void *second_argument)
{
    struct call call = {second, second_argument};
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, run_call, &call) == 0;
    first(first_argument);
    if (started)
        pthread_join(thread, NULL);
    else
        second(second_argument);
}
