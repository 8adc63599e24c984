/* The snapshots in a directory, and what each says of itself. */
#ifndef SCHEMA_READ_DIRECTORY_H
#define SCHEMA_READ_DIRECTORY_H

#include "common/text.h"
#include "schema/read/snapshot.h"

/* Paths, which belong to the list. */
typedef VEC(char *) vec_files;

void files_free(vec_files *files);

/* Appends its snapshots, in the order of their names. Returns false if it is no directory. */
bool directory_list(const char *path, vec_files *files);

/* Snapshots with only their paths and facts: there may be more than can be open at once. */
typedef VEC(struct snapshot) vec_sketches;

/* It borrows the path. Fails, and adds nothing, if that can't be opened. */
bool sketches_add(vec_sketches *sketches, char *path, struct error *error);
void sketches_free(vec_sketches *sketches);

#endif
