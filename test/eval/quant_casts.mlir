// Where quant's casts have one right result, upstream's lowering gives it too. No case dequantises
// what it has just quantised, since stock passes drop such a pair.
// RUN: %python -m support.op_cases %s

!layer = !quant.uniform<i8:f32, 0.25:-3>
!unsigned = !quant.uniform<u8<10:200>:f32, 0.5:128>
!channels = !quant.uniform<i8:f32:1, {0.5:1, 2.0:-2, 0.125}>
!blocks = !quant.uniform<i8:f32:{0:1, 1:2}, {{0.5:1, 2.0}, {0.25, 4.0:-1}}>

func.func @scalar() -> (i8, f32) {
  %x = arith.constant 5.75 : f32
  %q = quant.qcast %x : f32 to !layer
  %stored = quant.scast %q : !layer to i8
  %given = arith.constant -128 : i8
  %typed = quant.scast %given : i8 to !layer
  %back = quant.dcast %typed : !layer to f32
  return %stored, %back : i8, f32
}

func.func @unsigned_and_clamped() -> (tensor<4xi8>, tensor<4xf32>) {
  %x = arith.constant dense<[-62.1, 0.5, 30.0, 60.2]> : tensor<4xf32>
  %q = quant.qcast %x : tensor<4xf32> to tensor<4x!unsigned>
  %stored = quant.scast %q : tensor<4x!unsigned> to tensor<4xi8>
  %given = arith.constant dense<[10, 127, -128, -56]> : tensor<4xi8>
  %typed = quant.scast %given : tensor<4xi8> to tensor<4x!unsigned>
  %back = quant.dcast %typed : tensor<4x!unsigned> to tensor<4xf32>
  return %stored, %back : tensor<4xi8>, tensor<4xf32>
}

func.func @per_channel() -> (tensor<2x3xi8>, tensor<2x3xf32>) {
  %x = arith.constant dense<[[1.0, -10.0, 3.375], [-4.5, 100.0, 0.0]]> : tensor<2x3xf32>
  %q = quant.qcast %x : tensor<2x3xf32> to tensor<2x3x!channels>
  %stored = quant.scast %q : tensor<2x3x!channels> to tensor<2x3xi8>
  %given = arith.constant dense<[[1, -9, 3], [-128, 127, 0]]> : tensor<2x3xi8>
  %typed = quant.scast %given : tensor<2x3xi8> to tensor<2x3x!channels>
  %back = quant.dcast %typed : tensor<2x3x!channels> to tensor<2x3xf32>
  return %stored, %back : tensor<2x3xi8>, tensor<2x3xf32>
}

func.func @per_block() -> tensor<2x4xf32> {
  %stored = arith.constant dense<[[1, 2, 3, 4], [-128, 127, 0, 9]]> : tensor<2x4xi8>
  %q = quant.scast %stored : tensor<2x4xi8> to tensor<2x4x!blocks>
  %x = quant.dcast %q : tensor<2x4x!blocks> to tensor<2x4xf32>
  return %x : tensor<2x4xf32>
}

func.func @dynamic() -> (tensor<?xi8>, tensor<?xf32>) {
  %x = arith.constant dense<[1.25, -7.0, 20.0]> : tensor<3xf32>
  %open = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
  %q = quant.qcast %open : tensor<?xf32> to tensor<?x!layer>
  %stored = quant.scast %q : tensor<?x!layer> to tensor<?xi8>
  %given = arith.addi %stored, %stored : tensor<?xi8>
  %typed = quant.scast %given : tensor<?xi8> to tensor<?x!layer>
  %back = quant.dcast %typed : tensor<?x!layer> to tensor<?xf32>
  return %stored, %back : tensor<?xi8>, tensor<?xf32>
}
