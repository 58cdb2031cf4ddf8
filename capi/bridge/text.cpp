#include "capi/bridge/text.h"

#include "llvm/ADT/StringRef.h"

unsigned bridgeEditDistance(MlirStringRef a, MlirStringRef b, unsigned most) {
  return llvm::StringRef(a.data, a.length).edit_distance({b.data, b.length}, true, most);
}
