/* Running two independent pieces of work on two cores. */
#ifndef COMMON_PARALLEL_H
#define COMMON_PARALLEL_H

/* Returns when both calls have. Where no thread can be started they run in turn. */
void parallel_run(void (*first)(void *), void *first_argument, void (*second)(void *),
                  void *second_argument);

#endif
