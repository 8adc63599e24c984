/* --list: the Python processes of this machine. */
#ifndef DUMPER_CLI_LIST_H
#define DUMPER_CLI_LIST_H

#include <stdbool.h>
#include <stdio.h>

/* Writes them as a table or as JSON, and tells stderr of any that it may not read. */
void list_processes(bool as_json, FILE *out);

#endif
