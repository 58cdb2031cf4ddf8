// The loop-carried tensor reaches `outs` through a reshape, so the product must stay.
// RUN: prerun-opt --prerun %s | %python -m support.bufferized | FileCheck %s
// CHECK: [1, 4]

!v = tensor<2xi32>
func.func @f(%x: !v, %n: index, %c: i1, %s: tensor<1xindex>) -> !v {
  %w = arith.constant dense<[1, 2]> : !v
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%state = %x) -> !v {
    %d = tensor.reshape %state(%s) : (!v, tensor<1xindex>) -> !v
    %y = linalg.mul ins(%w, %w : !v, !v) outs(%d : !v) -> !v
    scf.yield %y : !v
  }
  return %r : !v
}

func.func @main() {
  %x = arith.constant dense<0> : !v
  %n = arith.constant 3 : index
  %c = arith.constant true
  %shape = arith.constant dense<2> : tensor<1xindex>
  // Not a constant, or the whole call would fold.
  %s = bufferization.alloc_tensor() copy(%shape) : tensor<1xindex>
  %y = call @f(%x, %n, %c, %s) : (!v, index, i1, tensor<1xindex>) -> !v
  %unranked = tensor.cast %y : !v to tensor<*xi32>
  call @printMemrefI32(%unranked) : (tensor<*xi32>) -> ()
  return
}
func.func private @printMemrefI32(tensor<*xi32>)
