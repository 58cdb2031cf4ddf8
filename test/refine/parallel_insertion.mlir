// An insertion that would not verify with exact types stays dynamic, and so does its loop.
// RUN: prerun-opt --ts-refine-shapes --verify-diagnostics %s -o %t
// RUN: prerun-opt --ts-refine-shapes %t | cmp %t -
// RUN: FileCheck %s < %t

// CHECK-LABEL: @too_long
// CHECK:         tensor.parallel_insert_slice {{.*}} : tensor<?xf32> into tensor<?xf32>
func.func @too_long(%x: tensor<3xf32>, %y: tensor<4xf32>, %trips: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %piece = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
  %whole = tensor.cast %y : tensor<4xf32> to tensor<?xf32>
  %n = tensor.dim %piece, %c0 : tensor<?xf32>
  %r = scf.forall (%i) in (%trips) shared_outs(%out = %whole) -> tensor<?xf32> {
    scf.forall.in_parallel {
      // expected-warning @+1 {{cannot take the shapes (3, 4): the slice runs past the end of dimension 0}}
      tensor.parallel_insert_slice %piece into %out[0] [%n] [2] : tensor<?xf32> into tensor<?xf32>
    }
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @too_far
// CHECK:         tensor.parallel_insert_slice {{.*}} : tensor<2xf32> into tensor<?xf32>
func.func @too_far(%x: tensor<2xf32>, %y: tensor<4xf32>, %trips: index) -> tensor<?xf32> {
  %whole = tensor.cast %y : tensor<4xf32> to tensor<?xf32>
  %r = scf.forall (%i) in (%trips) shared_outs(%out = %whole) -> tensor<?xf32> {
    scf.forall.in_parallel {
      // expected-warning @+1 {{the slice runs past the end of dimension 0}}
      tensor.parallel_insert_slice %x into %out[3] [2] [1] : tensor<2xf32> into tensor<?xf32>
    }
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @just_fits
// CHECK:         tensor.parallel_insert_slice {{.*}} : tensor<2xf32> into tensor<4xf32>
func.func @just_fits(%x: tensor<2xf32>, %y: tensor<4xf32>, %trips: index) -> tensor<?xf32> {
  %whole = tensor.cast %y : tensor<4xf32> to tensor<?xf32>
  %r = scf.forall (%i) in (%trips) shared_outs(%out = %whole) -> tensor<?xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %out[1] [2] [2] : tensor<2xf32> into tensor<?xf32>
    }
  }
  return %r : tensor<?xf32>
}
