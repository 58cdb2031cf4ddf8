// What cannot be known, or is not ours to change, stays valid and as it was.
// RUN: prerun-opt --ts-refine-shapes --allow-unregistered-dialect --verify-diagnostics %s -o %t
// RUN: prerun-opt --ts-refine-shapes --allow-unregistered-dialect %t | diff %t -
// RUN: prerun-opt --prerun --allow-unregistered-dialect --verify-diagnostics %s -o /dev/null
// RUN: FileCheck %s < %t

// CHECK-LABEL: @ping(%arg0: tensor<?xf32>, %arg1: i1) -> tensor<?xf32>
func.func private @ping(%t: tensor<?xf32>, %again: i1) -> tensor<?xf32> {
  %r = scf.if %again -> tensor<?xf32> {
    %0 = func.call @pong(%t, %again) : (tensor<?xf32>, i1) -> tensor<?xf32>
    scf.yield %0 : tensor<?xf32>
  } else {
    scf.yield %t : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
// CHECK-LABEL: @pong(%arg0: tensor<?xf32>, %arg1: i1) -> tensor<?xf32>
func.func private @pong(%t: tensor<?xf32>, %again: i1) -> tensor<?xf32> {
  %twice = tensor.concat dim(0) %t, %t : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %r = call @ping(%twice, %again) : (tensor<?xf32>, i1) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// CHECK-LABEL: @taken(%arg0: tensor<?xf32>) -> tensor<?xf32>
func.func private @taken(%t: tensor<?xf32>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}
func.func private @external(tensor<?xf32>) -> tensor<?xf32>

// CHECK-LABEL: @callers
// CHECK-NEXT:    arith.negf %arg0 : tensor<2xf32>
// CHECK-COUNT-3: call @{{.*}} : (tensor<?xf32>{{.*}}) -> tensor<?xf32>
// CHECK:         "other.op"(%{{.*}}) : (tensor<?xf32>) -> tensor<?xf32>
func.func @callers(%x: tensor<2xf32>, %c: i1) {
  %cast = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %t = arith.negf %cast : tensor<?xf32>
  %f = func.constant @taken : (tensor<?xf32>) -> tensor<?xf32>
  %0 = call @ping(%t, %c) : (tensor<?xf32>, i1) -> tensor<?xf32>
  %1 = call @taken(%t) : (tensor<?xf32>) -> tensor<?xf32>
  %2 = call @external(%t) : (tensor<?xf32>) -> tensor<?xf32>
  %3 = "other.op"(%t) : (tensor<?xf32>) -> tensor<?xf32>
  return
}

// Nothing here is about a shape, so no canonicalisation touches it.
// CHECK-LABEL: @not_ours
// CHECK:         arith.addi %c1, %c1
// CHECK-NEXT:    arith.muli
// CHECK-NEXT:    tensor.dim %arg1
// CHECK-NEXT:    scf.if %true
// CHECK:         tensor.cast %arg0 : tensor<?xf32> to tensor<?xf32>
func.func @not_ours(%t: tensor<?xf32>, %static: tensor<3x4xf32>) -> (index, index, tensor<?xf32>) {
  %true = arith.constant true
  %c1 = arith.constant 1 : index
  %two = arith.addi %c1, %c1 : index
  %unused = arith.muli %two, %c1 : index
  %four = tensor.dim %static, %c1 : tensor<3x4xf32>
  scf.if %true {
    "other.effect"() : () -> ()
  }
  %same = tensor.cast %t : tensor<?xf32> to tensor<?xf32>
  return %two, %four, %same : index, index, tensor<?xf32>
}

// CHECK-LABEL: @blocks_out_of_order
// CHECK:         arith.addf %{{.*}} : tensor<?xf32>
// CHECK:         math.exp %{{.*}} : tensor<2xf32>
func.func @blocks_out_of_order(%x: tensor<2xf32>) -> tensor<?xf32> {
  %t = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  cf.br ^first
^second(%passed: tensor<?xf32>):
  %r = arith.addf %passed, %late : tensor<?xf32>
  return %r : tensor<?xf32>
^first:
  %early = math.exp %t : tensor<?xf32>
  %late = arith.negf %early : tensor<?xf32>
  cf.br ^second(%early : tensor<?xf32>)
}

// The branch may never run, so its contradiction is no error.
// CHECK-LABEL: @guarded
// CHECK:         arith.addf %{{.*}} : tensor<?xf32>
func.func @guarded(%x: tensor<2xf32>, %y: tensor<3xf32>, %c: i1) {
  %a = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %b = tensor.cast %y : tensor<3xf32> to tensor<?xf32>
  scf.if %c {
    // expected-warning @+1 {{'arith.addf' op cannot take the shapes (2, 3)}}
    %0 = arith.addf %a, %b : tensor<?xf32>
  }
  return
}

// TOSA forbids a stride that does not divide, which its lowering lets run.
// CHECK-LABEL: @refused
// CHECK:         tosa.max_pool2d {{.*}} : (tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32>
func.func @refused(%x: tensor<1x5x5x1xf32>) -> tensor<1x?x?x1xf32> {
  %t = tensor.cast %x : tensor<1x5x5x1xf32> to tensor<1x?x?x1xf32>
  // expected-warning @+1 {{cannot take the shapes (1x5x5x1): expected input_height}}
  %r = tosa.max_pool2d %t {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32>
  return %r : tensor<1x?x?x1xf32>
}
