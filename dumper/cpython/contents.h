/* What depends on the contents of strs, bytes and numbers. Nothing else reads them. */
#ifndef DUMPER_CPYTHON_CONTENTS_H
#define DUMPER_CPYTHON_CONTENTS_H

#include "dumper/cpython/python.h"

/* Stores each object's value, cut to python->value_length. Only for --values. */
void contents_store_values(struct python *python);

/* Sets the spare bytes of each str and bytes that equals an earlier one. Nothing is kept of what
 * they hold, not even which are equal. It may run beside the audit. */
void contents_find_duplicates(const struct python *python);

#endif
