#include "passes/ops/table.h"

const OpRow llvmRows[] = {
    {"llvm.addrspacecast", .bufferShift = unknownShift},
    {"llvm.alloca", .traits = TRAIT_NEW_BUFFER},
    {"llvm.cmpxchg", .traits = TRAIT_SYNCHRONISES},
    {"llvm.getelementptr", .bufferShift = unknownShift},
    {"llvm.inline_asm", .traits = TRAIT_SYNCHRONISES},
    {"llvm.mlir.addressof", .traits = TRAIT_NEW_BUFFER},
    {"llvm.", .traits = TRAIT_PLAIN_ACCESS},
};
