// An inner op that varies with its loop does not keep the loop from being constant.
// RUN: prerun-opt --prerun-fold %s | FileCheck %s

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @body_in_loop
// CHECK-NEXT: arith.constant dense<[16, 81]>
// CHECK-NEXT: return
func.func @body_in_loop() -> tensor<2xi32> {
  %first = arith.constant dense<[2, 3]> : tensor<2xi32>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %last = scf.for %i = %zero to %two step %one iter_args(%x = %first) -> tensor<2xi32> {
    %next = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]}
        outs(%x : tensor<2xi32>) {
    ^bb0(%element: i32):
      %square = arith.muli %element, %element : i32
      linalg.yield %square : i32
    } -> tensor<2xi32>
    scf.yield %next : tensor<2xi32>
  }
  return %last : tensor<2xi32>
}

// CHECK-LABEL: @run_time_value_in_inner_body
// CHECK: scf.for
// CHECK: linalg.generic
func.func @run_time_value_in_inner_body(%factor: i32) -> tensor<2xi32> {
  %first = arith.constant dense<[2, 3]> : tensor<2xi32>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %last = scf.for %i = %zero to %one step %one iter_args(%x = %first) -> tensor<2xi32> {
    %next = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]}
        outs(%x : tensor<2xi32>) {
    ^bb0(%element: i32):
      %product = arith.muli %element, %factor : i32
      linalg.yield %product : i32
    } -> tensor<2xi32>
    scf.yield %next : tensor<2xi32>
  }
  return %last : tensor<2xi32>
}
