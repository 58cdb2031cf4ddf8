// Where memory runs out the op stays, and the rest still folds.
// A sanitizer needs more address space than this.
// UNSUPPORTED: sanitizer
// RUN: bash -c 'ulimit -v 2000000 && prerun-opt --mlir-disable-threading \
// RUN:   --prerun-fold="max-growth=inf report=-" %s' 2> %t.report | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.report

// REPORT-DAG: stayed tensor.generate {{.*}} there is not enough memory
// CHECK-LABEL: @result
// CHECK: tensor.generate
func.func @result() -> tensor<300000000xindex> {
  %r = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<300000000xindex>
  return %r : tensor<300000000xindex>
}

// A lookup at computed positions needs its table in memory.
// REPORT-DAG: stayed tensor.gather {{.*}} there is not enough memory
// CHECK-LABEL: @temporary
// CHECK: tensor.gather
func.func @temporary() -> tensor<2xindex> {
  %table = tensor.generate {
  ^bb0(%i: index):
    %square = arith.muli %i, %i : index
    tensor.yield %square : index
  } : tensor<300000000xindex>
  %places = arith.constant dense<[[7], [3]]> : tensor<2x1xindex>
  %r = tensor.gather %table[%places] gather_dims([0]) : (tensor<300000000xindex>, tensor<2x1xindex>) -> tensor<2xindex>
  return %r : tensor<2xindex>
}

// CHECK-LABEL: @chain
// CHECK-NEXT: dense<[1, 4]>
// CHECK-COUNT-2: arith.addi
func.func @chain() -> tensor<2x300000000xi32> {
  %v = arith.constant dense<[1, 2]> : tensor<2xi32>
  %squares = arith.muli %v, %v : tensor<2xi32>
  %e = tensor.empty() : tensor<2x300000000xi32>
  %0 = linalg.broadcast ins(%squares : tensor<2xi32>) outs(%e : tensor<2x300000000xi32>) dimensions = [1]
  %1 = arith.addi %0, %0 : tensor<2x300000000xi32>
  %2 = arith.addi %1, %0 : tensor<2x300000000xi32>
  return %2 : tensor<2x300000000xi32>
}

// CHECK-LABEL: @small
// CHECK-NEXT: dense<[1, 4]>
func.func @small() -> tensor<2xi32> {
  %v = arith.constant dense<[1, 2]> : tensor<2xi32>
  %r = arith.muli %v, %v : tensor<2xi32>
  return %r : tensor<2xi32>
}
