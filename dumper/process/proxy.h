/* Pauses that one process makes for another. Yama may let only a process's ancestors trace it. So
 * the pyheapdump that started a command stops it, while a child of that pyheapdump copies it. */
#ifndef DUMPER_PROCESS_PROXY_H
#define DUMPER_PROCESS_PROXY_H

#include "dumper/process/freeze.h"

/* The child's end of a stream socket. */
struct proxy {
    int socket;
    bool is_granted; /* the next pause is made without being asked for */
};

/* In the child: as freeze_run. */
bool proxy_freeze(struct proxy *proxy, struct freeze *freeze, struct error *error);

/* In the parent, once its end can be read: returns false if the child has closed its own. */
bool proxy_take_request(int socket, bool *wants_pause);

struct grant {
    pid_t child;
    int socket;
    int interruption; /* or -1 */
};

/* Keeps the process stopped until the child is done or dead, or `limit` seconds have passed. Only
 * the child is told of a failure. If `interruption` can be read first, it returns false, and has
 * killed the child, which would take a running process for a stopped one. */
bool proxy_grant(struct grant grant, struct process *process, double limit);

#endif
