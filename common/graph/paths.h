/* One best path to every node: the shortest from the most preferred roots that reach it. Call
 * paths_extend for each group of roots, the most preferred first. */
#ifndef COMMON_GRAPH_PATHS_H
#define COMMON_GRAPH_PATHS_H

#include "common/graph/graph.h"
#include "common/intern.h"

#define PATH_START (NONE - 1)

struct paths {
    uint32_t *parent; /* PATH_START where a path starts, NONE where none has come yet */
    uint32_t *edge;   /* from the parent; for a start, the tag that it was given */
    uint32_t *order;  /* the nodes reached, each after its parent */
    uint32_t count;
    uint32_t expanded;
    vec_u32 guesses; /* sources and edges, in pairs, that wait for guesses to be allowed */
    /* The labels of the attributes that paths go round if they can, or 0; and those that wait. */
    uint32_t detour_labels[2];
    vec_u32 detours;
    const struct intern_table *names; /* the labels' text, or NULL */
};

void paths_init(struct paths *paths, uint32_t node_count, struct budget *budget);
/* Starts a path at a node, unless one has reached it. */
void paths_start(struct paths *paths, uint32_t node, uint32_t tag);
/* Takes this edge from a node that has a path, unless its target has one too. */
void paths_follow(struct paths *paths, const struct graph *graph, uint32_t node, uint32_t edge);
/* Extends the paths as far as they go. A hop into a namespace doesn't add to a path's length. */
void paths_extend(struct paths *paths, const struct graph *graph, bool allow_guesses);
/* Goes on by the detours that have waited, and by any from now on. Call paths_extend next. */
void paths_take_detours(struct paths *paths, const struct graph *graph);
void paths_free(struct paths *paths);

#endif
