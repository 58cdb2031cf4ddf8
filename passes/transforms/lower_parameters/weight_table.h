// The table through which a module reads its weights, and the manifest from which the runtime fills
// it in. A function that reads a weight starts like this:
//
//   %table = memref.get_global @prerun_weights : memref<2xmemref<?xi8>>
//   llvm.call @prerunRuntimeBind(...)
//   %bytes = memref.load %table[%c1]
//   %weight = memref.view %bytes[%c0][] : memref<?xi8> to memref<32x16xf32>
//
// Buffer deallocation would free a memref that a call returns, but never one that is loaded.

#ifndef PRERUN_LOWER_PARAMETERS_WEIGHT_TABLE_H
#define PRERUN_LOWER_PARAMETERS_WEIGHT_TABLE_H

#include "passes/plan/names.h"
#include "prerun-c/Tensor.h"

typedef struct {
  /// The global.
  MlirOperation key;
  /// Its name, data type and shape in the file. The name is UTF-8 and ends in a NUL.
  const char *name;
  PrerunTensor tensor;
} TableWeight;

/// Start it with `module` and `weights`, and zeros otherwise.
typedef struct {
  MlirOperation module;
  /// An stb_ds map, in the order of the table.
  TableWeight *weights;
  /// The rest is set by weightTableDefine.
  MlirAttribute tableName, modelName;
  MlirType type;
  /// An stb_ds map from a function to the table as a value in it.
  struct {
    MlirOperation key;
    MlirValue value;
  } *values;
} WeightTable;

/// Adds to the module its table, its manifest, and a function per entry point that gives a host the
/// model's handle. `paths` is the text of `parameters=`.
void weightTableDefine(WeightTable *table, const char *paths);

/// Inserts before `anchor`, which lies in `function`, the memref that has the global's data.
MlirValue weightTableInsertView(WeightTable *table, MlirOperation function, MlirOperation anchor,
                                MlirOperation global);

void weightTableDestroy(WeightTable *table);

#endif // PRERUN_LOWER_PARAMETERS_WEIGHT_TABLE_H
