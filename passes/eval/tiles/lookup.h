// Costly work on a lane of one or two bytes becomes a table of its value for every bit pattern.
// This comes last, as a program is run, so that a whole chain of ops takes one table.

#ifndef PRERUN_EVAL_TILES_LOOKUP_H
#define PRERUN_EVAL_TILES_LOOKUP_H

#include "passes/eval/tiles/program.h"

enum { LOOKUP_CACHE_SIZE = 8 };

/// One thread's latest programs, which must outlive it. Start it zeroed.
typedef struct {
  const Program *originals[LOOKUP_CACHE_SIZE];
  Program *rewritten[LOOKUP_CACHE_SIZE];
  int next;
} LookupCache;

/// `program`, or a faster one with the same results that lives until the next call.
const Program *withLookupTables(LookupCache *cache, const Kernels *kernels, const Program *program);

void lookupCacheDestroy(LookupCache *cache);

#endif // PRERUN_EVAL_TILES_LOOKUP_H
