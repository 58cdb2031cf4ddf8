// A placeholder is a resource without a blob. It stands for a constant whose data goes past MLIR's
// parser or printer. Its key is a prefix that no model uses, and a number.

#ifndef PRERUN_CORE_PLACEHOLDERS_H
#define PRERUN_CORE_PLACEHOLDERS_H

#include "capi/core/ir.h"

/// MLIR makes `key` unique. Null after an error.
MlirAttribute resourceWithoutBlob(MlirType type, MlirStringRef key);

/// The caller frees it.
char *randomPlaceholderPrefix(void);

MlirAttribute placeholderCreate(MlirType type, const char *prefix, ptrdiff_t number);

/// -1 for any other attribute.
ptrdiff_t placeholderNumber(MlirAttribute attribute, const char *prefix);

/// Returns the attribute to put in the place of `attribute`, or null to keep it.
typedef MlirAttribute (*AttributeReplacer)(MlirAttribute attribute, void *userData);

/// Visits the op's own attributes, and not those inside them. Returns how many it has replaced. An
/// inherent attribute stays if the op cannot hold the new one's kind.
ptrdiff_t opReplaceAttributes(MlirOperation op, AttributeReplacer replace, void *userData);

#endif // PRERUN_CORE_PLACEHOLDERS_H
