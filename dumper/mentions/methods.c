#include "dumper/mentions/methods.h"

#include <stdlib.h>
#include <string.h>

struct row {
    const char *name;
    struct method method;
};

/* Those of the standard containers, queues and streams, whose names other classes copy. One that
 * takes something out counts as reading: it is no place to look for growth. They are sorted. */
static const struct row rows[] = {
    {"__contains__", {USE_READS, false}}, {"__getitem__", {USE_READS, true}},
    {"__setitem__", {USE_ADDS, false}},   {"add", {USE_ADDS, false}},
    {"append", {USE_ADDS, false}},        {"appendleft", {USE_ADDS, false}},
    {"clear", {USE_READS, false}},        {"copy", {USE_READS, false}},
    {"count", {USE_READS, false}},        {"discard", {USE_READS, false}},
    {"empty", {USE_READS, false}},        {"extend", {USE_ADDS, false}},
    {"extendleft", {USE_ADDS, false}},    {"get", {USE_READS, true}},
    {"get_nowait", {USE_READS, false}},   {"getvalue", {USE_READS, false}},
    {"index", {USE_READS, false}},        {"insert", {USE_ADDS, false}},
    {"items", {USE_READS, false}},        {"keys", {USE_READS, false}},
    {"most_common", {USE_READS, false}},  {"move_to_end", {USE_READS, false}},
    {"pop", {USE_READS, false}},          {"popitem", {USE_READS, false}},
    {"popleft", {USE_READS, false}},      {"push", {USE_ADDS, false}},
    {"put", {USE_ADDS, false}},           {"put_nowait", {USE_ADDS, false}},
    {"qsize", {USE_READS, false}},        {"remove", {USE_READS, false}},
    {"reverse", {USE_READS, false}},      {"setdefault", {USE_ADDS, true}},
    {"sort", {USE_READS, false}},         {"update", {USE_ADDS, false}},
    {"values", {USE_READS, false}},       {"write", {USE_ADDS, false}},
    {"writelines", {USE_ADDS, false}},
};

static int compare_name(const void *name, const void *row)
{
    return strcmp(name, ((const struct row *)row)->name);
}

struct method method_named(const char *name)
{
    const struct row *row = bsearch(name, rows, COUNT_OF(rows), sizeof rows[0], compare_name);
    return row != NULL ? row->method : (struct method){USE_CALLS, false};
}
