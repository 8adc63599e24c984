/* Reading type objects: whether an address has one, and what it is called. */
#ifndef DUMPER_CPYTHON_TYPE_OBJECT_H
#define DUMPER_CPYTHON_TYPE_OBJECT_H

#include "dumper/cpython/python.h"

/* True if there is a live type at the address, whose sizes make sense. */
bool type_object_is_live(const struct python *python, uint64_t type);
/* True for a type that a class statement made. */
bool type_object_is_python(const struct python *python, uint64_t type);
/* True for one that is compiled into the interpreter. */
bool type_object_is_builtin(const struct python *python, uint64_t type);
/* tp_name, unescaped; "" if it can't be read. */
const char *type_object_c_name(const struct python *python, uint64_t type);
/* Appends the type's `module.QualName`, bare for a builtin, and its module's name, both escaped.
 * Each part is cut to `limit` characters. */
void type_object_name(const struct python *python, uint64_t type, uint64_t limit, struct text *name,
                      struct text *module);

#endif
