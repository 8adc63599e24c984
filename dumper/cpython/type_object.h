/* Reading type objects: whether an address has one, and what it is called. */
#ifndef DUMPER_CPYTHON_TYPE_OBJECT_H
#define DUMPER_CPYTHON_TYPE_OBJECT_H

#include "dumper/cpython/python.h"

/* Bounds every walk of a type's methods or members. */
#define MAX_DEFINITIONS 65536

/* PyMemberDef, which is part of the stable ABI. */
enum {
    MEMBER_KIND = 8,
    MEMBER_OFFSET = 16,
    MEMBER_SIZE = 40,
    MEMBER_OBJECT = 6,
    MEMBER_OBJECT_OR_ERROR = 16,
};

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

/* The C function that the type itself has for __sizeof__, if it can be called with zeros; or 0. */
uint64_t type_object_own_sizeof(const struct python *python, uint64_t type);
/* The offset that the type's own tp_members give for a name, or ABSENT. */
int64_t type_object_member_offset(const struct python *python, uint64_t type, const char *name);

#endif
