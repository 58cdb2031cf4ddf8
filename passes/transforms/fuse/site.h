// An operand that is a permuted weight, and the two ways to read the weight itself instead.

#ifndef PRERUN_FUSE_SITE_H
#define PRERUN_FUSE_SITE_H

#include "passes/plan/rewrite/rewriter.h"
#include "passes/transforms/fuse/layout.h"

typedef struct {
  MlirOperation consumer;
  int operand;
  /// From the operand back to the weight, which is the input of the last. An stb_ds array.
  CopyLink *links;
  /// Of the operand.
  StridedView layout;
} FusionSite;

static inline MlirValue siteWeight(const FusionSite *site) { return arrlast(site->links).input; }

/// Whether the body of a structured op can do the link's conversion.
bool bodyCanConvert(const CopyLink *link);

/// For a structured consumer. Returns the op that reads the weight now, which may have replaced the
/// consumer. Null, with nothing changed, if no map will do.
MlirOperation readThroughMap(Rewriter *rewriter, const FusionSite *site);

/// For a tosa.matmul: the bytes that swapFactors would have each call transpose, or -1 if it cannot
/// be done. A dynamic extent counts as 1.
int64_t bytesMovedBySwap(const FusionSite *site);

/// Returns the op whose result has replaced the consumer's.
MlirOperation swapFactors(Rewriter *rewriter, const FusionSite *site);

#endif // PRERUN_FUSE_SITE_H
