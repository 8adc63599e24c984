/* What a method does to its object, as far as its name tells. */
#ifndef DUMPER_MENTIONS_METHODS_H
#define DUMPER_MENTIONS_METHODS_H

#include "common/base.h"
#include "schema/format.h"

struct method {
    enum use_kind use;
    bool gives_item; /* as `get` does */
};

struct method method_named(const char *name);

#endif
