// The default budget stops what would never end, and lets the product of two real weights through.
// RUN: prerun-opt --prerun-fold='max-growth=inf report=-' --mlir-elide-resource-strings-if-larger=8 %s \
// RUN:   2> %t.report | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.report

// An explicit budget counts steps.
// RUN: prerun-opt --prerun-fold='max-growth=inf max-work=1000000' --mlir-elide-resource-strings-if-larger=8 %s \
// RUN:   | FileCheck %s --check-prefix=SMALL

// REPORT-DAG: stayed scf.while {{.*}} it takes more than max-work
// CHECK-LABEL: @endless_loop
// CHECK: scf.while
func.func @endless_loop() -> i64 {
  %one = arith.constant 1 : i64
  %true = arith.constant true
  %r = scf.while (%n = %one) : (i64) -> i64 {
    scf.condition(%true) %n : i64
  } do {
  ^bb0(%n: i64):
    %next = arith.addi %n, %one : i64
    scf.yield %next : i64
  }
  return %r : i64
}

func.func private @itself(%n: i64) -> i64 {
  %r = call @itself(%n) : (i64) -> i64
  return %r : i64
}

// REPORT-DAG: stayed func.call {{.*}} the rank or the nesting is past the limit
// CHECK-LABEL: @endless_recursion
// CHECK: call @itself
func.func @endless_recursion() -> i64 {
  %one = arith.constant 1 : i64
  %r = call @itself(%one) : (i64) -> i64
  return %r : i64
}

// REPORT-DAG: stayed scf.for {{.*}} it takes more than max-work
// CHECK-LABEL: @absurd_trip_count
// CHECK: scf.for
func.func @absurd_trip_count() -> index {
  %one = arith.constant 1 : index
  %many = arith.constant 4611686018427387904 : index
  %r = scf.for %i = %one to %many step %one iter_args(%a = %one) -> index {
    scf.yield %i : index
  }
  return %r : index
}

// Each loop alone is within the budget. A few trips show that the two together are not.
// REPORT-DAG: stayed affine.for {{.*}} it takes more than max-work
// CHECK-LABEL: @nested_loops
// CHECK: affine.for
func.func @nested_loops() -> index {
  %one = arith.constant 1 : index
  %r = affine.for %i = 0 to 100000 iter_args(%a = %one) -> index {
    %inner = affine.for %j = 0 to 1000 iter_args(%b = %a) -> index {
      %next = arith.addi %b, %j : index
      affine.yield %next : index
    }
    affine.yield %inner : index
  }
  return %r : index
}

// REPORT-DAG: stayed tensor.generate {{.*}} it takes more than max-work
// CHECK-LABEL: @absurd_size
// CHECK: tensor.generate
func.func @absurd_size() -> tensor<4294967296x65536xindex> {
  %r = tensor.generate {
  ^bb0(%i: index, %j: index):
    %x = arith.xori %i, %j : index
    tensor.yield %x : index
  } : tensor<4294967296x65536xindex>
  return %r : tensor<4294967296x65536xindex>
}

// REPORT-DAG: stayed linalg.reduce {{.*}} it takes more than max-work
// CHECK-LABEL: @absurd_sum
// CHECK: linalg.reduce
func.func @absurd_sum() -> tensor<f32> {
  %many = arith.constant dense<0.1> : tensor<1099511627776xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %r = linalg.reduce { arith.addf } ins(%many : tensor<1099511627776xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}

// The update of a 4096 x 4096 weight by a low-rank adapter.
// CHECK-LABEL: @adapter
// CHECK-NEXT: dense_resource<{{.*}}> : tensor<4096x4096xf32>
// CHECK-NEXT: return
// SMALL-LABEL: @adapter
// SMALL: linalg.matmul
func.func @adapter() -> tensor<4096x4096xf32> {
  %up = tensor.generate {
  ^bb0(%i: index, %k: index):
    %n = arith.xori %i, %k : index
    %w = arith.index_cast %n : index to i32
    %x = arith.sitofp %w : i32 to f32
    tensor.yield %x : f32
  } : tensor<4096x64xf32>
  %shape = arith.constant dense<[64, 4096]> : tensor<2xindex>
  %down = tensor.reshape %up(%shape) : (tensor<4096x64xf32>, tensor<2xindex>) -> tensor<64x4096xf32>
  %zeros = arith.constant dense<0.0> : tensor<4096x4096xf32>
  %r = linalg.matmul ins(%up, %down : tensor<4096x64xf32>, tensor<64x4096xf32>)
    outs(%zeros : tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %r : tensor<4096x4096xf32>
}

// The trips are refused as soon as they are foreseen, and so are never made.
// CHECK-LABEL: @long_counting_loop
// CHECK: scf.while
func.func @long_counting_loop() -> i64 {
  %one = arith.constant 1 : i64
  %end = arith.constant 1000000000000 : i64
  %r = scf.while (%n = %one) : (i64) -> i64 {
    %more = arith.cmpi slt, %n, %end : i64
    scf.condition(%more) %n : i64
  } do {
  ^bb0(%n: i64):
    %next = arith.addi %n, %one : i64
    scf.yield %next : i64
  }
  return %r : i64
}
