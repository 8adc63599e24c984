/* The target's names as ids in a table of strings, and places in its code as ids in a table of
 * details. Each thread that decodes has its own, with its own tables. */
#ifndef DUMPER_DECODE_LABELS_H
#define DUMPER_DECODE_LABELS_H

#include "dumper/decode/names.h"
#include "schema/heap.h"

/* The latest answer for an address. */
struct remembered {
    uint64_t address;
    uint32_t string;
};

struct slot_label {
    enum label_form form;
    uint32_t string;
};

struct labels {
    const struct python *python;
    const struct names *names;
    struct intern_table *strings; /* 0 is "" */
    struct intern_table *details; /* 0 is none */
    uint32_t value_length;        /* characters of each value to keep; 0 for none */

    struct text scratch;
    struct remembered strs[4096];
    struct remembered keys[4096];
    struct remembered c_strings[4096];
    struct {
        uint64_t address;
        struct slot_label label;
    } slots[1024];
    struct remembered literals[256];
};

/* All that it is given is borrowed. The tables are a heap's, or empty. All names have been learned.
 */
struct labels *labels_new(const struct names *names, struct intern_table *strings,
                          struct intern_table *details, uint32_t value_length);
/* It may be NULL. */
void labels_free(struct labels *labels);

/* The id of a text, which must be harmless already. */
uint32_t labels_text(struct labels *labels, const char *text);
/* The same for a string literal, less a "<" or "*" before it and a ">" after. */
uint32_t labels_literal(struct labels *labels, const char *literal);
/* The id of a str, or of a C string, that is a name by where it is; 0 if it isn't readable. */
uint32_t labels_str(struct labels *labels, uint64_t object);
uint32_t labels_c_string(struct labels *labels, uint64_t address);
/* The id of a key or an attribute if it is a known name; 0 if it may be a value. */
uint32_t labels_key(struct labels *labels, uint64_t object);
/* The label of a slot of a Python class, whose name is a C string and may be data. */
struct slot_label labels_slot(struct labels *labels, uint64_t address);
/* The id of the str that names a code's variable; 0 if it was made from data. */
uint32_t labels_variable(struct labels *labels, uint64_t object);

uint32_t labels_detail(struct labels *labels, struct detail detail);
/* The detail with a code object's name and file, and this line. */
uint32_t labels_code(struct labels *labels, uint64_t code, uint32_t line);

#endif
