/* Linked into a copy of pyheapdump, this makes one field of every layout wrong. PYHEAP_SHIFT has
 * the field's name and what to add to it, as in "dict_keys 8". A field of 0 or 1 that is to be
 * turned over gets "^". */
#include <string.h>

#include "common/text.h"
#include "dumper/cpython/layout/layout.h"

void real_candidates(uint32_t version, vec_layout *layouts) __asm__("__real_layout_candidates");
void shifted_candidates(uint32_t version, vec_layout *layouts) __asm__("__wrap_layout_candidates");

static void shift(int64_t *field, const char *name)
{
    const char *order = getenv("PYHEAP_SHIFT");
    if (order == NULL || !string_starts_with(order, name) || *field == ABSENT)
        return;
    order += strlen(name);
    *field = *order == '^' ? !*field : *field + strtol(order, NULL, 10);
}

void shifted_candidates(uint32_t version, vec_layout *layouts)
{
    real_candidates(version, layouts);
    vec_each (layout, layouts) {
#define FIELD(name, expression) shift(&layout->name, #name " ");
#include "dumper/cpython/layout/fields.def"
#undef FIELD
    }
}
