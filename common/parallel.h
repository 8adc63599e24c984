/* Threads that have a job of their own. Work that can be shared goes to common/pool.h. */
#ifndef COMMON_PARALLEL_H
#define COMMON_PARALLEL_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* Like pthread_create, for a thread that takes no signal. Ctrl-Z is held off while the target is
 * paused, and would get in through any thread that did. */
int parallel_start(pthread_t *thread, void *(*function)(void *), void *argument);

/* Waits for the semaphore until a time on clock_now, and returns false if that came first. */
bool parallel_wait(sem_t *semaphore, double deadline);

#endif
