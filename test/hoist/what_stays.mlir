// The growth rule, and the values that no global should hold.
// RUN: prerun-opt --prerun-hoist='report=-' --split-input-file %s 2>&1 >/dev/null | FileCheck %s
// RUN: prerun-opt --prerun-hoist='max-growth=inf report=-' --split-input-file %s 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=INF
// RUN: prerun-opt --prerun-hoist --split-input-file %s -o %t.mlir
// RUN: prerun-opt --prerun-hoist --split-input-file %t.mlir -o %t.again.mlir
// RUN: cmp %t.mlir %t.again.mlir

// CHECK: prerun: 0 folded, 1 hoisted, 4 stayed
// CHECK: outcome
// CHECK-NEXT: hoisted math.sqrt
// CHECK-NEXT: tensor.splat {{.*}} a fill is not worth storing (on argument 0)
// CHECK: linalg.broadcast {{.*}} a broadcast is not worth storing (on argument 1)
// CHECK: arith.extf {{.*}} in wider elements (on argument 2)
// CHECK: linalg.transpose {{.*}} past max-growth (on argument 3)
// CHECK-NEXT: -> max-growth=128KiB
// INF: prerun: 0 folded, 5 hoisted, 0 stayed
func.func @growth(%s: f32 {prerun.const}, %v: tensor<256xf32> {prerun.const},
                  %half: tensor<512xf16> {prerun.const}, %tied: tensor<256x128xf32> {prerun.const})
    -> (tensor<8xf32>, tensor<4x256xf32>, tensor<512xf32>, tensor<128x256xf32>, tensor<256x128xf32>) {
  %fill = tensor.splat %s : tensor<8xf32>
  %root = math.sqrt %v : tensor<256xf32>
  %e = tensor.empty() : tensor<4x256xf32>
  %rows = linalg.broadcast ins(%root : tensor<256xf32>) outs(%e : tensor<4x256xf32>) dimensions = [0]
  %wide = arith.extf %half : tensor<512xf16> to tensor<512xf32>
  %f = tensor.empty() : tensor<128x256xf32>
  %t = linalg.transpose ins(%tied : tensor<256x128xf32>) outs(%f : tensor<128x256xf32>) permutation = [1, 0]
  return %fill, %rows, %wide, %t, %tied
    : tensor<8xf32>, tensor<4x256xf32>, tensor<512xf32>, tensor<128x256xf32>, tensor<256x128xf32>
}

// -----

// A slice frees its own range, though another slice stays. One that stays itself frees nothing.
// CHECK: prerun: 0 folded, 2 hoisted, 2 stayed
// CHECK: hoisted math.exp
// CHECK-NEXT: tensor.extract_slice {{.*}} a view is not worth storing
// CHECK: math.sqrt {{.*}} past max-growth
// CHECK-DAG: hoisted 128.0 KiB in 1 global
func.func @flat(%all: tensor<65536xf32> {prerun.const})
    -> (tensor<32768xf32>, tensor<32768xf32>, tensor<32768xf32>) {
  %a = tensor.extract_slice %all[0] [32768] [1] : tensor<65536xf32> to tensor<32768xf32>
  %b = tensor.extract_slice %all[32768] [32768] [1] : tensor<65536xf32> to tensor<32768xf32>
  %exp = math.exp %a : tensor<32768xf32>
  %root = math.sqrt %b : tensor<32768xf32>
  return %exp, %root, %b : tensor<32768xf32>, tensor<32768xf32>, tensor<32768xf32>
}

// -----

// Nor does a range that a larger slice still reads.
// CHECK: prerun: 0 folded, 3 stayed
func.func @overlap(%all: tensor<65536xf32> {prerun.const}) -> (tensor<32768xf32>, tensor<65535xf32>) {
  %a = tensor.extract_slice %all[0] [32768] [1] : tensor<65536xf32> to tensor<32768xf32>
  %b = tensor.extract_slice %all[1] [65535] [1] : tensor<65536xf32> to tensor<65535xf32>
  %exp = math.exp %a : tensor<32768xf32>
  return %exp, %b : tensor<32768xf32>, tensor<65535xf32>
}

// -----

// CHECK: prerun: 0 folded, 5 stayed
// CHECK: outcome
// CHECK-NEXT: arith.addi {{.*}} it can be evaluated now
// CHECK: tosa.abs {{.*}} must be a compile-time constant
// CHECK-NEXT: tosa.cast {{.*}} must be a compile-time constant
// CHECK: math.exp 1 - no global can have its type
// CHECK-NEXT: -> input-shapes=SHAPES
// CHECK-NEXT: math.exp 1 16 B no global can have its type
func.func @kinds(%shift: tensor<1xi32> {prerun.const}, %open: tensor<?xf32> {prerun.const},
                 %lanes: vector<4xf32> {prerun.const}, %x: tensor<4xi32>)
    -> (index, tensor<4xi32>, tensor<?xf32>, vector<4xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.addi %c1, %c1 : index
  %positive = tosa.abs %shift : (tensor<1xi32>) -> tensor<1xi32>
  %narrow = tosa.cast %positive : (tensor<1xi32>) -> tensor<1xi8>
  %y = tosa.mul %x, %x, %narrow : (tensor<4xi32>, tensor<4xi32>, tensor<1xi8>) -> tensor<4xi32>
  %a = math.exp %open : tensor<?xf32>
  %b = math.exp %lanes : vector<4xf32>
  return %c2, %y, %a, %b : index, tensor<4xi32>, tensor<?xf32>, vector<4xf32>
}

// -----

// CHECK: prerun: 0 folded, 1 stayed
// CHECK: math.exp {{.*}} nothing is hoisted from where it is
func.func @kernel(%s: f32 {prerun.const}, %n: index, %out: memref<f32>) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%x, %y, %z) in (%sx = %n, %sy = %n, %sz = %n) {
    %exp = math.exp %s : f32
    memref.store %exp, %out[] : memref<f32>
    gpu.terminator
  }
  return
}

// -----

// A pure op that the evaluator does not know moves; a call that may give something new does not.
// CHECK: prerun: 0 folded, 1 hoisted, 0 stayed
// CHECK: hoisted llvm.intr.bitreverse
func.func private @draw(i32) -> i32
func.func @unknown() -> i32 {
  %one = arith.constant 1 : i32
  %reversed = llvm.intr.bitreverse(%one) : (i32) -> i32
  %y = call @draw(%reversed) : (i32) -> i32
  %unused = tensor.empty() : tensor<4xf32>
  return %y : i32
}
