// Nothing here is constant, but every shape is known: the loop, the callee and both returned values
// refine to 2x3 and 5x3, and a tensor.cast keeps the public signature.
// @twice is called at two shapes, so it must be cloned or left
// dynamic, never fixed to one of them. The output must still verify.
// RUN: prerun-opt --ts-refine-shapes %s -o %t
// RUN: FileCheck %s < %t
// RUN: %inner-lines %t | not grep '?'
// RUN: %python -m support.compare %s %t
// CHECK: func.func private @twice(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK: func.func private @twice_1(%arg0: tensor<5x3xf32>) -> tensor<5x3xf32>
// CHECK: func.func @main({{.*}}) -> (tensor<?x?xf32>, tensor<?x?xf32>)

func.func private @twice(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = tosa.add %a, %a : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @main(%x: tensor<2x3xf32>, %y: tensor<5x3xf32>, %n: index) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ax = tosa.abs %x : (tensor<2x3xf32>) -> tensor<?x?xf32>
  %r0 = scf.for %i = %c0 to %n step %c1 iter_args(%v = %ax) -> tensor<?x?xf32> {
    %next = func.call @twice(%v) : (tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %next : tensor<?x?xf32>
  }
  %ay = tosa.abs %y : (tensor<5x3xf32>) -> tensor<?x?xf32>
  %r1 = call @twice(%ay) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r0, %r1 : tensor<?x?xf32>, tensor<?x?xf32>
}
