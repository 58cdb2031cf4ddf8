// sqrt((x - lo) / range) is 0 at x = lo. As x * s + c, two of the roots would be of negative numbers.
// RUN: prerun-opt --prerun %s | %python -m support.bufferized | FileCheck %s
// CHECK: [0, 0, 0, 0]

ml_program.global private mutable @input(dense<[3.0, 5.0, 9.0, 13.0]> : tensor<4xf32>) : tensor<4xf32>
func.func private @printMemrefF32(tensor<*xf32>)
func.func @main() {
  %x = ml_program.global_load @input : tensor<4xf32>
  %m = arith.constant dense<[3.0, 5.0, 9.0, 13.0]> : tensor<4xf32>
  %s = arith.constant dense<[41.0, 47.0, 55.0, 61.0]> : tensor<4xf32>
  %a = arith.subf %x, %m : tensor<4xf32>
  %b = arith.divf %a, %s : tensor<4xf32>
  %y = math.sqrt %b : tensor<4xf32>
  %u = tensor.cast %y : tensor<4xf32> to tensor<*xf32>
  call @printMemrefF32(%u) : (tensor<*xf32>) -> ()
  return
}
