// Puts numbered items, such as steps or tensors, into groups that only ever merge: a disjoint-set
// forest. It is an stb_ds array with each item's parent, and one item of a group is its leader.

#ifndef PRERUN_ANALYSIS_GROUPS_H
#define PRERUN_ANALYSIS_GROUPS_H

#include "capi/core/support.h"

/// An item that the array does not reach yet starts in a group of its own.
static inline int groupLeader(int **groups, int item) {
  for (int next = (int)arrlen(*groups); !*groups || next <= item; ++next)
    arrput(*groups, next);
  int *parents = *groups;
  while (parents[item] != item)
    item = parents[item] = parents[parents[item]];
  return item;
}

/// Merges the group of `item` into that of `other`, whose leader stays.
static inline void groupJoin(int **groups, int item, int other) {
  int from = groupLeader(groups, item), to = groupLeader(groups, other);
  (*groups)[from] = to;
}

#endif // PRERUN_ANALYSIS_GROUPS_H
