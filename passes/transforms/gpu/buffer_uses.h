// Follows a buffer forward through views, calls and launches, to learn what is done with it and
// whether its address can get to where origins.h loses sight of it. Answers are kept, so all the
// questions together take time linear in the module.

#ifndef PRERUN_GPU_BUFFER_USES_H
#define PRERUN_GPU_BUFFER_USES_H

#include "passes/transforms/gpu/launches.h"

enum {
  USE_READS = 1,
  USE_WRITES = 2,
  /// An atomic or volatile access, through which a running kernel can talk to other code.
  USE_SYNCHRONIZES = 4,
  /// The address is stored, selected, yielded or given to an op that could do anything with it.
  USE_ESCAPES = 8,
};

typedef struct BufferUses BufferUses;

/// Valid until the IR changes. `scope` must outlive it.
BufferUses *bufferUsesCreate(const SymbolScope *scope);
void bufferUsesDestroy(BufferUses *uses);

/// The USE_ bits of a buffer and its views. What happens after an escape is not among them.
unsigned usesOfBuffer(BufferUses *uses, MlirValue buffer);

/// Whether the address of a function's `argument` may have escaped when `launch` starts.
bool escapesBefore(BufferUses *uses, MlirValue argument, MlirOperation launch);

/// Whether `kernel` may reach memory other than through its arguments, allocations and globals.
bool mayUseEscapedAddress(BufferUses *uses, MlirOperation kernel);

#endif // PRERUN_GPU_BUFFER_USES_H
