// A size that only the fold can compute still makes the shapes static, in one run.
// RUN: prerun-opt --prerun %s | tee %t | FileCheck %s
// RUN: prerun-opt --prerun %t | cmp - %t
// RUN: prerun-opt --prerun=input-shapes=8 %s | FileCheck %s --check-prefix=FIXED
// FIXED: @main(%arg0: tensor<8xf32>) -> (tensor<3xf32>, index)
// CHECK: math.exp {{.*}} : tensor<3xf32>
// CHECK: arith.constant 9 : index

func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, index) {
  %s = arith.constant dense<[1, 2]> : tensor<2xi32>
  %z = arith.constant dense<0> : tensor<i32>
  %sum = linalg.reduce {arith.addi} ins(%s : tensor<2xi32>) outs(%z : tensor<i32>) dimensions = [0]
  %e = tensor.extract %sum[] : tensor<i32>
  %n = arith.index_cast %e : i32 to index
  %0 = tensor.extract_slice %x[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  %1 = math.exp %0 : tensor<?xf32>
  %c0 = arith.constant 0 : index
  %d = tensor.dim %1, %c0 : tensor<?xf32>
  %dd = arith.muli %d, %d : index
  return %1, %dd : tensor<?xf32>, index
}
