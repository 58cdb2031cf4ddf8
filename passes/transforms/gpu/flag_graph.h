// Gives each node of a graph the union of its own flags and those of all that it leads to. The
// graph may have cycles, and is explored on demand, each node once.

#ifndef PRERUN_GPU_FLAG_GRAPH_H
#define PRERUN_GPU_FLAG_GRAPH_H

#include <stddef.h>

typedef struct FlagNode FlagNode;

typedef struct {
  /// Returns a node's own flags, and calls flagGraphAddEdge for each node that it leads to.
  unsigned (*visit)(const void *node, void *userData);
  void *userData;
  /// The rest starts as zeros. Nothing is deleted from this stb_ds map, so its indices last.
  FlagNode *nodes;
  ptrdiff_t numVisited;
} FlagGraph;

unsigned flagGraphGet(FlagGraph *graph, const void *node);

/// Only from `visit`: the visited node leads to `target`.
void flagGraphAddEdge(FlagGraph *graph, const void *target);

void flagGraphDestroy(FlagGraph *graph);

#endif // PRERUN_GPU_FLAG_GRAPH_H
