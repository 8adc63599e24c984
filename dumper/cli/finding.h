/* The one answer of the analyzer's that the dumper gives itself. */
#ifndef DUMPER_CLI_FINDING_H
#define DUMPER_CLI_FINDING_H

/* Prints what `pyheapq suspects` would list first, from a process of its own. */
void finding_say_first(const char *path);

#endif
