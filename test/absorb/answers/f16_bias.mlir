// 512 products of 2^-8 and a bias of 8 make 10. A sum in f16 that started from the bias would round
// every product away, and give 8.
// RUN: prerun-opt --prerun %s | %python -m support.bufferized | FileCheck %s --match-full-lines
// CHECK: 10

func.func @layer(%x: tensor<1x512xf16>) -> tensor<1x2xf16> {
  %w = arith.constant dense<0.00390625> : tensor<512x2xf16>
  %b = arith.constant dense<[[8.0, 16.0]]> : tensor<1x2xf16>
  %z = arith.constant 0.0 : f16
  %e = tensor.empty() : tensor<1x2xf16>
  %f = linalg.fill ins(%z : f16) outs(%e : tensor<1x2xf16>) -> tensor<1x2xf16>
  %m = linalg.matmul ins(%x, %w : tensor<1x512xf16>, tensor<512x2xf16>) outs(%f : tensor<1x2xf16>) -> tensor<1x2xf16>
  %r = arith.addf %m, %b : tensor<1x2xf16>
  return %r : tensor<1x2xf16>
}
memref.global "private" @one : memref<1xf16> = dense<1.0>
func.func @main() {
  %c0 = arith.constant 0 : index
  %g = memref.get_global @one : memref<1xf16>
  %v = memref.load %g[%c0] : memref<1xf16>
  %x = tensor.splat %v : tensor<1x512xf16>
  %r = call @layer(%x) : (tensor<1x512xf16>) -> tensor<1x2xf16>
  %s = tensor.extract %r[%c0, %c0] : tensor<1x2xf16>
  %t = arith.extf %s : f16 to f32
  vector.print %t : f32
  return
}
