// What one-shot bufferization took before a fold, it takes after.
// RUN: prerun-opt --prerun-fold='max-growth=inf report=-' %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s < %t
// RUN: prerun-opt --prerun-fold=max-growth=inf %t | diff - %t
// RUN: %stock-opt --one-shot-bufferize=bufferize-function-boundaries %t -o /dev/null
// RUN: prerun-opt --prerun=hoist --one-shot-bufferize=bufferize-function-boundaries %s -o /dev/null
// REPORT: bufferization needs the result in its destination

!v = tensor<2xi32>

// CHECK-LABEL: func.func @carried
// CHECK:      %[[W:.*]] = arith.constant dense<[2, 4]>
// CHECK-NEXT: %[[X:.*]] = linalg.add ins(%arg{{.}}, %arg0
// CHECK-NEXT: %[[Y:.*]] = linalg.mul ins(%[[W]], %[[W]] {{.*}} outs(%[[X]]
// CHECK-NEXT: %[[Z:.*]] = linalg.add ins(%[[W]], %[[W]] {{.*}} outs(%[[Y]]
// CHECK-NEXT: scf.yield %[[Z]]
func.func @carried(%x: !v, %n: index) -> !v {
  %w = arith.constant dense<[1, 2]> : !v
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%state = %x) -> !v {
    %twice = arith.addi %w, %w : !v
    %0 = linalg.add ins(%state, %x : !v, !v) outs(%state : !v) -> !v
    %1 = linalg.mul ins(%twice, %twice : !v, !v) outs(%0 : !v) -> !v
    %2 = linalg.add ins(%twice, %twice : !v, !v) outs(%1 : !v) -> !v
    scf.yield %2 : !v
  }
  return %r : !v
}

// A tile is copied into the carried tensor anyway.
// CHECK-LABEL: func.func private @tile
// CHECK:      %[[C:.*]] = arith.constant dense<[9, 16]>
// CHECK-NEXT: tensor.insert_slice %[[C]]
func.func private @tile(%x: tensor<8xi32>, %n: index) -> tensor<8xi32> {
  %w = arith.constant dense<[3, 4]> : !v
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c2 to %n step %c2 iter_args(%state = %x) -> tensor<8xi32> {
    %0 = tensor.extract_slice %state[%i] [2] [1] : tensor<8xi32> to !v
    %1 = linalg.mul ins(%w, %w : !v, !v) outs(%0 : !v) -> !v
    %2 = tensor.insert_slice %1 into %state[%i] [2] [1] : !v into tensor<8xi32>
    scf.yield %2 : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

// CHECK-LABEL: func.func private @destination
// CHECK:      %[[D:.*]] = linalg.add
// CHECK-NEXT: materialize_in_destination %arg0 in %[[D]]
func.func private @destination(%x: !v) -> !v {
  %w = arith.constant dense<[5, 6]> : !v
  %e = tensor.empty() : !v
  %0 = linalg.add ins(%w, %w : !v, !v) outs(%e : !v) -> !v
  %1 = bufferization.materialize_in_destination %x in %0 : (!v, !v) -> !v
  return %1 : !v
}

// What a loop gives back is carried no longer, and nor is the argument of a callee that keeps it.
// CHECK-LABEL: func.func private @keeps
// CHECK-NEXT: arith.constant dense<[49, 64]>
// CHECK-LABEL: func.func private @after_loop
// CHECK:      arith.constant dense<[14, 16]>
func.func private @keeps(%x: !v, %i: index) -> i32 {
  %w = arith.constant dense<[7, 8]> : !v
  %0 = linalg.mul ins(%w, %w : !v, !v) outs(%x : !v) -> !v
  %1 = tensor.extract %0[%i] : !v
  return %1 : i32
}
func.func private @after_loop(%x: !v, %n: index) -> (!v, !v) {
  %w = arith.constant dense<[7, 8]> : !v
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%state = %x) -> !v {
    %0 = func.call @keeps(%state, %i) : (!v, index) -> i32
    %1 = tensor.insert %0 into %state[%i] : !v
    scf.yield %1 : !v
  }
  %2 = linalg.add ins(%w, %w : !v, !v) outs(%r : !v) -> !v
  return %r, %2 : !v, !v
}
