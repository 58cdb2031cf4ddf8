// The canonicaliser folds a tensor.cast into scf.for, which would keep this tensor at its first size.
// RUN: prerun-opt --prerun-fold %s -o %t
// RUN: prerun-opt --prerun-fold %t | cmp %t -
// RUN: mlir-opt --canonicalize %t | FileCheck %s
// RUN: prerun-opt --prerun %s | mlir-opt --canonicalize | FileCheck %s

// CHECK: dense<[-1.0{{.*}}, -2.0{{.*}}]>
// CHECK: scf.for {{.*}} -> (tensor<?xf32>)
func.func @main(%next: tensor<1xf32>, %count: index) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %shape = arith.constant dense<2> : tensor<1xindex>
  %dynamic = tensor.reshape %w(%shape) : (tensor<2xf32>, tensor<1xindex>) -> tensor<?xf32>
  %first = arith.negf %dynamic : tensor<?xf32>
  %all = scf.for %i = %zero to %count step %one iter_args(%cache = %first) -> tensor<?xf32> {
    %longer = tensor.concat dim(0) %cache, %next : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
    scf.yield %longer : tensor<?xf32>
  }
  return %all : tensor<?xf32>
}
