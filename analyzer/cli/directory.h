/* A directory in place of snapshots. */
#ifndef ANALYZER_CLI_DIRECTORY_H
#define ANALYZER_CLI_DIRECTORY_H

#include "schema/read/directory.h"

bool directory_exists(const char *path);
/* Sets the error for one that has none, and returns false. */
bool directory_is_empty(const char *path, struct error *error);
/* For a command that takes one snapshot, or two: appends the last or, where there is one that was
 * taken on a trigger, the highest in RSS; and if a pair is wanted, the first before it. Fails, with
 * the files to choose from, if they are of several processes. */
bool directory_choose(const char *path, bool wants_pair, vec_files *files, struct error *error);
/* After that has failed for one of two paths: if they are directories of one tree, replaces the
 * error with one that has each process's pair of files. */
void directory_offer_pairs(const char *before, const char *after, struct error *error);

#endif
