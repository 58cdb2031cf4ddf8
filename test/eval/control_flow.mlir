// Branches, loops and calls on constants fold.
// RUN: %python -m support.op_cases %s

func.func @branch_not_taken_may_be_undefined() -> tensor<2xi32> {
  %no = arith.constant false
  %v = arith.constant dense<[3, 0]> : tensor<2xi32>
  %r = scf.if %no -> tensor<2xi32> {
    %q = arith.divsi %v, %v : tensor<2xi32>
    scf.yield %q : tensor<2xi32>
  } else {
    %s = arith.muli %v, %v : tensor<2xi32>
    scf.yield %s : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

func.func private @pick(%n: index) -> i32 {
  %r = scf.index_switch %n -> i32
  case 2 {
    %x = arith.constant 20 : i32
    scf.yield %x : i32
  }
  case 5 {
    %x = arith.constant 50 : i32
    scf.yield %x : i32
  }
  default {
    %x = arith.constant -1 : i32
    scf.yield %x : i32
  }
  return %r : i32
}

func.func private @jump(%n: i8) -> i32 {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %c = arith.constant 3 : i32
  cf.switch %n : i8, [default: ^end(%a : i32), 4: ^sum(%b, %c : i32, i32), -3: ^end(%c : i32)]
^sum(%x: i32, %y: i32):
  %s = arith.addi %x, %y : i32
  cf.br ^end(%s : i32)
^end(%r: i32):
  return %r : i32
}

func.func @switches() -> (i32, i32, i32, i32, i32) {
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %r0 = call @pick(%c5) : (index) -> i32
  %r1 = call @pick(%c6) : (index) -> i32
  %first = arith.constant 4 : i8
  %second = arith.constant -3 : i8
  %other = arith.constant 0 : i8
  %r2 = call @jump(%first) : (i8) -> i32
  %r3 = call @jump(%second) : (i8) -> i32
  %r4 = call @jump(%other) : (i8) -> i32
  return %r0, %r1, %r2, %r3, %r4 : i32, i32, i32, i32, i32
}

func.func @running_sums() -> (tensor<300xf32>, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 300 : index
  %tenth = arith.constant 0.1 : f32
  %e = tensor.empty() : tensor<300xf32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%t = %e, %sum = %tenth) -> (tensor<300xf32>, f32) {
    %with = tensor.insert %sum into %t[%i] : tensor<300xf32>
    %next = arith.addf %sum, %tenth : f32
    scf.yield %with, %next : tensor<300xf32>, f32
  }
  return %r#0, %r#1 : tensor<300xf32>, f32
}

func.func @greatest_common_divisor() -> i64 {
  %a = arith.constant 1071 : i64
  %b = arith.constant 462 : i64
  %zero = arith.constant 0 : i64
  %r:3 = scf.while (%x = %a, %y = %b) : (i64, i64) -> (i64, i1, i64) {
    %more = arith.cmpi ne, %y, %zero : i64
    scf.condition(%more) %x, %more, %y : i64, i1, i64
  } do {
  ^bb0(%x: i64, %unused: i1, %y: i64):
    %rest = arith.remsi %x, %y : i64
    scf.yield %y, %rest : i64, i64
  }
  return %r#0 : i64
}

func.func @tiles_in_parallel() -> tensor<4x5xi32> {
  %v = arith.constant dense<[1, 2, 3, 4, 5]> : tensor<5xi32>
  %e = tensor.empty() : tensor<4x5xi32>
  %r = scf.forall (%i, %j) = (0, 0) to (4, 5) step (1, 2) shared_outs(%out = %e) -> tensor<4x5xi32> {
    %size = affine.min affine_map<(j) -> (2, 5 - j)>(%j)
    %part = tensor.extract_slice %v[%j] [%size] [1] : tensor<5xi32> to tensor<?xi32>
    %row = arith.index_cast %i : index to i32
    %factor = tensor.splat %row[%size] : tensor<?xi32>
    %scaled = arith.muli %part, %factor : tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %scaled into %out[%i, %j] [1, %size] [1, 1]
        : tensor<?xi32> into tensor<4x5xi32>
    }
  }
  return %r : tensor<4x5xi32>
}

func.func @reduction_in_parallel() -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %r = scf.parallel (%i, %j) = (%c1, %c2) to (%c9, %c9) step (%c2, %c1) init (%c9) -> index {
    %m = arith.muli %i, %j : index
    scf.reduce(%m : index) {
    ^bb0(%a: index, %b: index):
      %s = arith.addi %a, %b : index
      scf.reduce.return %s : index
    }
  }
  return %r : index
}

func.func @blocks() -> i32 {
  %one = arith.constant 1 : i32
  %limit = arith.constant 1000 : i32
  %r = scf.execute_region -> i32 {
    cf.br ^loop(%one, %one : i32, i32)
  ^loop(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    %more = arith.cmpi slt, %c, %limit : i32
    cf.cond_br %more, ^loop(%b, %c : i32, i32), ^end(%a : i32)
  ^end(%x: i32):
    scf.yield %x : i32
  }
  return %r : i32
}

func.func private @factorial(%n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %is_base = arith.cmpi sle, %n, %one : i64
  %r = scf.if %is_base -> i64 {
    scf.yield %one : i64
  } else {
    %less = arith.subi %n, %one : i64
    %rest = func.call @factorial(%less) : (i64) -> i64
    %product = arith.muli %n, %rest : i64
    scf.yield %product : i64
  }
  return %r : i64
}

func.func @recursion() -> i64 {
  %n = arith.constant 20 : i64
  %r = call @factorial(%n) : (i64) -> i64
  return %r : i64
}

func.func @tosa_branch() -> tensor<2xf32> {
  %no = "tosa.const"() {values = dense<false> : tensor<i1>} : () -> tensor<i1>
  %a = "tosa.const"() {values = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %b = "tosa.const"() {values = dense<[0.5, 8.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %r = "tosa.cond_if"(%no, %a, %b) ({
  ^bb0(%x: tensor<2xf32>, %y: tensor<2xf32>):
    tosa.yield %x : tensor<2xf32>
  }, {
  ^bb0(%x: tensor<2xf32>, %y: tensor<2xf32>):
    %d = tosa.sub %x, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %d : tensor<2xf32>
  }) : (tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

func.func @tosa_loop() -> (tensor<i32>, tensor<2xf32>) {
  %one = "tosa.const"() {values = dense<1> : tensor<i32>} : () -> tensor<i32>
  %v = "tosa.const"() {values = dense<[1.0, 0.3]> : tensor<2xf32>} : () -> tensor<2xf32>
  %r:2 = "tosa.while_loop"(%one, %v) ({
  ^bb0(%n: tensor<i32>, %x: tensor<2xf32>):
    %limit = "tosa.const"() {values = dense<5> : tensor<i32>} : () -> tensor<i32>
    %more = tosa.greater %limit, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%n: tensor<i32>, %x: tensor<2xf32>):
    %next = tosa.add %n, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %y = tosa.add %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %next, %y : tensor<i32>, tensor<2xf32>
  }) : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>)
  return %r#0, %r#1 : tensor<i32>, tensor<2xf32>
}

func.func @affine_loop_and_branch() -> (index, index) {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %r:2 = affine.for %i = max affine_map<()[s] -> (s, -2)>()[%c1] to min affine_map<()[s] -> (s * 2, 40)>()[%c9]
      step 3 iter_args(%sum = %c1, %last = %c1) -> (index, index) {
    %term = affine.if affine_set<(i)[s] : (i - s >= 0, i mod 2 == 0)>(%i)[%c9] -> index {
      affine.yield %i : index
    } else {
      affine.yield %c1 : index
    }
    %next = arith.addi %sum, %term : index
    affine.yield %next, %i : index, index
  }
  return %r#0, %r#1 : index, index
}
