/* Threads and asyncio tasks, with the names that the program gave them. Both need the graph. */
#ifndef DUMPER_DISCOVER_THREADS_H
#define DUMPER_DISCOVER_THREADS_H

#include "dumper/cpython/python.h"

/* Adds one of the heap's threads for each of the state's, in the same order. */
void threads_record(struct python *python);
void threads_record_tasks(struct python *python);

#endif
