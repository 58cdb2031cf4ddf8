#include "passes/transforms/gpu/flag_graph.h"

#include "capi/core/ir.h"

struct FlagNode {
  const void *key;
  unsigned flags;
  /// The nodes that lead to this one, as an stb_ds array.
  ptrdiff_t *sources;
};

static ptrdiff_t indexOf(FlagGraph *graph, const void *node) {
  if (hmgeti(graph->nodes, node) < 0)
    hmputs(graph->nodes, (FlagNode){.key = node});
  return hmgeti(graph->nodes, node);
}

/// Adds `flags` to a node and to all that lead to it.
static void addFlags(FlagGraph *graph, ptrdiff_t index, unsigned flags) {
  ptrdiff_t *pending = NULL;
  arrput(pending, index);
  while (arrlen(pending)) {
    FlagNode *node = &graph->nodes[arrpop(pending)];
    if ((node->flags & flags) == flags)
      continue;
    node->flags |= flags;
    for (ptrdiff_t i = 0; i < arrlen(node->sources); ++i)
      arrput(pending, node->sources[i]);
  }
  arrfree(pending);
}

unsigned flagGraphGet(FlagGraph *graph, const void *node) {
  ptrdiff_t index = indexOf(graph, node);
  for (; graph->numVisited < hmlen(graph->nodes); ++graph->numVisited)
    addFlags(graph, graph->numVisited,
             graph->visit(graph->nodes[graph->numVisited].key, graph->userData));
  return graph->nodes[index].flags;
}

void flagGraphAddEdge(FlagGraph *graph, const void *target) {
  ptrdiff_t index = indexOf(graph, target);
  arrput(graph->nodes[index].sources, graph->numVisited);
  addFlags(graph, graph->numVisited, graph->nodes[index].flags);
}

void flagGraphDestroy(FlagGraph *graph) {
  for (ptrdiff_t i = 0; i < hmlen(graph->nodes); ++i)
    arrfree(graph->nodes[i].sources);
  hmfree(graph->nodes);
}
