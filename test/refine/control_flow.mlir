// RUN: %refine-twice
// RUN: FileCheck %s < %t
// RUN: %python -m support.compare %s %t

// What a loop changes stays dynamic, and the rest does not.
// CHECK-LABEL: @growing
// CHECK:         scf.for {{.*}} -> (tensor<?x3xf32>, tensor<2x3xf32>)
// CHECK:           tensor.concat {{.*}} : (tensor<?x3xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
func.func @growing(%x: tensor<2x3xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %t = tensor.cast %x : tensor<2x3xf32> to tensor<?x?xf32>
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %t, %last = %t) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
    %next = arith.addf %last, %t : tensor<?x?xf32>
    %more = tensor.concat dim(0) %all, %next : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %more, %next : tensor<?x?xf32>, tensor<?x?xf32>
  }
  return %r#0, %r#1 : tensor<?x?xf32>, tensor<?x?xf32>
}

// The condition holds on the first round, but is not taken for a constant.
// CHECK-LABEL: @doubling
// CHECK:         scf.while {{.*}} -> tensor<?x3xf32>
// CHECK:           tensor.dim
// CHECK:           arith.cmpi
func.func @doubling(%x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %t = tensor.cast %x : tensor<2x3xf32> to tensor<?x?xf32>
  %r = scf.while (%a = %t) : (tensor<?x?xf32>) -> tensor<?x?xf32> {
    %rows = tensor.dim %a, %c0 : tensor<?x?xf32>
    %short = arith.cmpi slt, %rows, %c9 : index
    scf.condition(%short) %a : tensor<?x?xf32>
  } do {
  ^bb0(%b: tensor<?x?xf32>):
    %twice = tensor.concat dim(0) %b, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %twice : tensor<?x?xf32>
  }
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @branches
// CHECK:         scf.if %arg2 -> (tensor<?x3xf32>, tensor<2x3xf32>)
// CHECK:         arith.select %arg2, {{.*}} : tensor<2x3xf32>
func.func @branches(%x: tensor<2x3xf32>, %y: tensor<5x3xf32>, %c: i1) -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) {
  %a = tensor.cast %x : tensor<2x3xf32> to tensor<?x?xf32>
  %b = tensor.cast %y : tensor<5x3xf32> to tensor<?x?xf32>
  %r:2 = scf.if %c -> (tensor<?x?xf32>, tensor<?x?xf32>) {
    scf.yield %a, %a : tensor<?x?xf32>, tensor<?x?xf32>
  } else {
    %0 = arith.negf %a : tensor<?x?xf32>
    scf.yield %b, %0 : tensor<?x?xf32>, tensor<?x?xf32>
  }
  %s = arith.select %c, %a, %r#1 : tensor<?x?xf32>
  return %r#0, %r#1, %s : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>
}

// CHECK-NOT: @only_when_equal
func.func private @only_when_equal(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %r = arith.addf %a, %b : tensor<?xf32>
  return %r : tensor<?xf32>
}

// A branch that the shapes rule out may contradict them.
// CHECK-LABEL: @decided
// CHECK-NEXT:    %[[R:.*]] = arith.negf %arg1 : tensor<5xf32>
// CHECK-NEXT:    tensor.cast %[[R]]
// CHECK-NEXT:    return
func.func @decided(%x: tensor<2xf32>, %y: tensor<5xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %a = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %b = tensor.cast %y : tensor<5xf32> to tensor<?xf32>
  %m = tensor.dim %a, %c0 : tensor<?xf32>
  %n = tensor.dim %b, %c0 : tensor<?xf32>
  %equal = arith.cmpi eq, %m, %n : index
  %r = scf.if %equal -> tensor<?xf32> {
    %sum = func.call @only_when_equal(%a, %b) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %sum : tensor<?xf32>
  } else {
    %chosen = scf.index_switch %m -> tensor<?xf32>
    case 1 {
      scf.yield %a : tensor<?xf32>
    }
    case 2 {
      %squared = arith.mulf %b, %b : tensor<?xf32>
      %picked = arith.select %equal, %squared, %b : tensor<?xf32>
      %0 = arith.negf %picked : tensor<?xf32>
      scf.yield %0 : tensor<?xf32>
    }
    default {
      scf.yield %a : tensor<?xf32>
    }
    scf.yield %chosen : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @parallel
// CHECK:         scf.forall {{.*}} -> (tensor<4x3xf32>)
// CHECK:           tensor.parallel_insert_slice {{.*}} [1, 3] [1, 1] : tensor<3xf32> into tensor<4x3xf32>
func.func @parallel(%x: tensor<4x3xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = tensor.cast %x : tensor<4x3xf32> to tensor<?x?xf32>
  %rows = tensor.dim %t, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %t, %c1 : tensor<?x?xf32>
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %0 = scf.forall (%i) in (%rows) shared_outs(%out = %empty) -> tensor<?x?xf32> {
    %row = tensor.extract_slice %t[%i, 0] [1, %columns] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
    %negated = arith.negf %row : tensor<?xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %negated into %out[%i, 0] [1, %columns] [1, 1] : tensor<?xf32> into tensor<?x?xf32>
    }
  }
  return %0 : tensor<?x?xf32>
}

// One copy per shape, and none for a number that changes nothing.
// CHECK-LABEL: func.func private @scaled(%arg0: tensor<2xf32>, %arg1: index) -> tensor<2xf32>
// CHECK-LABEL: func.func private @scaled_2(%arg0: tensor<5xf32>, %arg1: index) -> tensor<5xf32>
// CHECK-LABEL: func.func private @scaled_1(%arg0: index) -> tensor<7xf32>
func.func private @scaled(%t: tensor<?xf32>, %i: index) -> tensor<?xf32> {
  %element = tensor.extract %t[%i] : tensor<?xf32>
  %r = linalg.fill ins(%element : f32) outs(%t : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func private @scaled_1(%n: index) -> tensor<?xf32> {
  %one = arith.constant 1.0 : f32
  %r = tensor.splat %one[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func private @sum(%a: index, %b: index) -> index {
  %r = arith.addi %a, %b : index
  return %r : index
}

// A public function keeps its one body, but what it returns is known.
// CHECK-LABEL: func.func @negated(%arg0: tensor<?xf32>) -> tensor<?xf32>
func.func @negated(%t: tensor<?xf32>) -> tensor<?xf32> {
  %r = arith.negf %t : tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @calls
// CHECK:         call @scaled(%arg0, %c0)
// CHECK-NEXT:    call @scaled(%{{.*}}, %c1)
// CHECK-NEXT:    call @scaled_2(%arg1, %c0)
// CHECK:         call @negated(%{{.*}}) : (tensor<?xf32>) -> tensor<?xf32>
// CHECK:         arith.addf %{{.*}} : tensor<7xf32>
func.func @calls(%x: tensor<2xf32>, %y: tensor<5xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %b = tensor.cast %y : tensor<5xf32> to tensor<?xf32>
  %0 = call @scaled(%a, %c0) : (tensor<?xf32>, index) -> tensor<?xf32>
  %1 = call @scaled(%0, %c1) : (tensor<?xf32>, index) -> tensor<?xf32>
  %2 = call @scaled(%b, %c0) : (tensor<?xf32>, index) -> tensor<?xf32>
  %m = tensor.dim %1, %c0 : tensor<?xf32>
  %n = tensor.dim %2, %c0 : tensor<?xf32>
  %total = call @sum(%m, %n) : (index, index) -> index
  %3 = call @scaled_1(%total) : (index) -> tensor<?xf32>
  %4 = call @negated(%3) : (tensor<?xf32>) -> tensor<?xf32>
  %5 = arith.addf %4, %4 : tensor<?xf32>
  return %1, %2, %5 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}
