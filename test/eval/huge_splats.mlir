// Work on splats of terabytes takes no memory, and gives splats.
// RUN: prerun-opt --prerun %s | FileCheck %s

!huge = tensor<1048576x1048576xf32>

// CHECK-LABEL: @arithmetic
// CHECK-NEXT: arith.constant dense<9> : tensor<1048576x1048576xi8>
// CHECK-NEXT: return
func.func @arithmetic() -> tensor<1048576x1048576xi8> {
  %a = arith.constant dense<4.0> : !huge
  %root = math.sqrt %a : !huge
  %e = tensor.empty() : !huge
  %product = linalg.mul ins(%a, %root : !huge, !huge) outs(%e : !huge) -> !huge
  %one = "tosa.const"() {values = dense<1.0> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %sum = tosa.add %product, %one : (!huge, tensor<1x1xf32>) -> !huge
  %bytes = arith.fptosi %sum : !huge to tensor<1048576x1048576xi8>
  return %bytes : tensor<1048576x1048576xi8>
}

// CHECK-LABEL: @layout
// CHECK-NEXT: arith.constant dense<-5.000000e-01> : tensor<2199023255554xf32>
// CHECK-NEXT: return
func.func @layout() -> tensor<2199023255554xf32> {
  %half = arith.constant 0.5 : f32
  %filled = tensor.splat %half : !huge
  %turned = tosa.transpose %filled {perms = array<i32: 1, 0>} : (!huge) -> !huge
  %both = tensor.concat dim(0) %turned, %filled : (!huge, !huge) -> tensor<2097152x1048576xf32>
  %flat = tensor.collapse_shape %both [[0, 1]] : tensor<2097152x1048576xf32> into tensor<2199023255552xf32>
  %padded = tensor.pad %flat low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %half : f32
  } : tensor<2199023255552xf32> to tensor<2199023255554xf32>
  %negated = arith.negf %padded : tensor<2199023255554xf32>
  return %negated : tensor<2199023255554xf32>
}

// CHECK-LABEL: @product
// CHECK-NEXT: arith.constant dense<1.024000e+03> : tensor<1048576x1048576xf32>
// CHECK-NEXT: return
func.func @product() -> !huge {
  %a = arith.constant dense<0.5> : tensor<1048576x4096xf32>
  %b = arith.constant dense<0.5> : tensor<4096x1048576xf32>
  %zeros = arith.constant dense<0.0> : !huge
  %r = linalg.matmul ins(%a, %b : tensor<1048576x4096xf32>, tensor<4096x1048576xf32>) outs(%zeros : !huge) -> !huge
  return %r : !huge
}
