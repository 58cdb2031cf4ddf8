// The oracle gives IEEE's and C's answers where stock lowerings of MLIR 22 do not.
// RUN: split-file %s %t
// RUN: %python -m support.compare %t/computed.mlir %t/known.mlir

//--- computed.mlir
func.func @corners() -> (i32, bf16, f32, f16) {
  %fraction = arith.constant -1.75 : bf16
  %whole = arith.fptosi %fraction : bf16 to i32
  %two = arith.constant 2.0 : bf16
  %remainder = arith.remf %fraction, %two : bf16
  %tiny = arith.constant 1.0e-20 : f32
  %growth = math.expm1 %tiny : f32
  // The root is just below 5, and rounds to it.
  %square = arith.constant 24.984375 : f16
  %root = math.sqrt %square : f16
  %floor = math.floor %root : f16
  return %whole, %remainder, %growth, %floor : i32, bf16, f32, f16
}

//--- known.mlir
func.func @corners() -> (i32, bf16, f32, f16) {
  %whole = arith.constant -1 : i32
  %remainder = arith.constant -1.75 : bf16
  %growth = arith.constant 1.0e-20 : f32
  %floor = arith.constant 5.0 : f16
  return %whole, %remainder, %growth, %floor : i32, bf16, f32, f16
}
