// One run of prerun folds the weight work that depends on sizes which TOSA computes.

// RUN: prerun-opt --prerun=report=- %s -o %t 2> %t.report
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=REPORT < %t.report
// RUN: prerun-opt --prerun %t | cmp %t -
// RUN: %python -m support.compare --folded %s %t

// The second size comes from a shape that only the first reveals.
// CHECK-LABEL: @main
// CHECK-NOT: tosa.add
// CHECK-NOT: tensor.dim
// CHECK-NOT: math.sqrt
// CHECK: arith.constant dense<[2.000000e+00, 3.000000e+00, 4.000000e+00, 5.000000e+00]>
// CHECK-NOT: math.sqrt
// REPORT: 0 stayed
func.func @main(%x: tensor<100xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %one = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %two = tosa.add %one, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %first32 = tensor.extract %two[%c0] : tensor<1xi32>
  %first = arith.index_cast %first32 : i32 to index
  %head = tensor.extract_slice %x[0] [%first] [1] : tensor<100xf32> to tensor<?xf32>

  %found = tensor.dim %head, %c0 : tensor<?xf32>
  %found32 = arith.index_cast %found : index to i32
  %list = tensor.from_elements %found32 : tensor<1xi32>
  %four = tosa.add %list, %list : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %second32 = tensor.extract %four[%c0] : tensor<1xi32>
  %second = arith.index_cast %second32 : i32 to index
  %longer = tensor.extract_slice %x[0] [%second] [1] : tensor<100xf32> to tensor<?xf32>

  %length = tensor.dim %longer, %c0 : tensor<?xf32>
  %w = arith.constant dense<[4.0, 9.0, 16.0, 25.0, 36.0]> : tensor<5xf32>
  %part = tensor.extract_slice %w[0] [%length] [1] : tensor<5xf32> to tensor<?xf32>
  %root = math.sqrt %part : tensor<?xf32>
  %y = arith.mulf %longer, %root : tensor<?xf32>
  return %y : tensor<?xf32>
}
