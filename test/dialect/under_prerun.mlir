// Prerun's own passes fold `ts` through the same kernels.
// RUN: prerun-opt %s --const-propagate | FileCheck %s --check-prefix=MARK
// RUN: prerun-opt %s --prerun-fold | FileCheck %s --check-prefix=FOLD
// RUN: prerun-opt %s --prerun | FileCheck %s --check-prefix=FOLD

// Only the shape of the tensor is read, so it need not be constant where that is static.
// MARK-LABEL: @shapes
// MARK-NEXT:    ts.shape_of %arg0 {pre_run = true}
// MARK-NEXT:    ts.build_shape [4, 1, 1]{{$}}
// MARK-NEXT:    ts.broadcast %{{.*}} {pre_run = true}
// MARK-NEXT:    ts.get_num_elements %{{.*}} {pre_run = true}
// MARK-NEXT:    ts.print_shape %{{[0-9]+$}}
// MARK-NEXT:    ts.shape_of %arg1 : tensor<?xf32>
// FOLD-LABEL: @shapes
// FOLD-DAG:     %[[SHAPE:.*]] = ts.build_shape [4, 2, 3]
// FOLD-DAG:     %[[COUNT:.*]] = arith.constant 24 : i64
// FOLD:         ts.print_shape %[[SHAPE]]
// FOLD-NEXT:    %[[OPEN:.*]] = ts.shape_of %arg1
// FOLD-NEXT:    return %[[COUNT]], %[[OPEN]]
func.func @shapes(%static: tensor<2x3xf32>, %dynamic: tensor<?xf32>) -> (i64, !ts.shape) {
  %s = ts.shape_of %static : tensor<2x3xf32>
  %k = ts.build_shape [4, 1, 1]
  %b = ts.broadcast %s, %k
  %n = ts.get_num_elements %b
  ts.print_shape %b
  %open = ts.shape_of %dynamic : tensor<?xf32>
  return %n, %open : i64, !ts.shape
}

// FOLD-LABEL: @checked_weight
// FOLD-NOT:     ts.
// FOLD:         dense<[-1.000000e+00, -2.000000e+00]>
// FOLD-NOT:     ts.
// FOLD:         return
func.func @checked_weight() -> tensor<2xf32> {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %checked = ts.ensure_shape %w, [2] : tensor<2xf32>
  %r = arith.negf %checked : tensor<2xf32>
  return %r : tensor<2xf32>
}

// A check that has not been made outlives the value that it was for.
// FOLD-LABEL: @checked_input
// FOLD:         ts.ensure_shape %arg0, [2]
// FOLD:         ts.build_shape [2]
func.func @checked_input(%t: tensor<?xf32>) -> !ts.shape {
  %checked = ts.ensure_shape %t, [2] : tensor<?xf32> -> tensor<2xf32>
  %s = ts.shape_of %checked : tensor<2xf32>
  return %s : !ts.shape
}
