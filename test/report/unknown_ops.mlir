// Which unknown ops are weight work. The report changes nothing, and each op has one entry.
// RUN: prerun-opt --allow-unregistered-dialect --prerun='hoist report=-' %s -o %t 2>&1 | FileCheck %s
// CHECK:      prerun: 1 folded, 10 stayed
// CHECK:      outcome
// CHECK-NEXT: folded arith.negf 1
// CHECK-DAG: stayed their.first 1 8 B [[UNKNOWN:its inputs are constant, but Prerun does not know]]
// CHECK-DAG: stayed their.second 1 8 B [[UNKNOWN]]
// CHECK-DAG: stayed their.reduce 1 4 B [[UNKNOWN]]
// CHECK-DAG: stayed func.call 1 8 B [[UNKNOWN]]
// CHECK-DAG: stayed their.constant 1 8 B [[UNKNOWN]]
// CHECK-DAG: stayed their.in_branch 1 8 B [[UNKNOWN]]
// CHECK-DAG: stayed their.of_global 1 8 B [[UNKNOWN]]
// CHECK-DAG: stayed llvm.call_intrinsic 1 4 B [[UNKNOWN]]
// CHECK-DAG: stayed arith.addf 1 8 B an input could not be evaluated
// CHECK-DAG: stayed math.exp 1 8 B an input could not be evaluated
// CHECK:      stored

// RUN: prerun-opt --allow-unregistered-dialect --prerun=hoist %s | cmp %t -
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=pre_run < %t
// IR: "their.first"
// IR-NEXT: "their.constant"
// IR: "their.second"
// IR-NEXT: arith.addf
// RUN: prerun-opt --allow-unregistered-dialect --const-propagate %s \
// RUN:   | FileCheck %s --check-prefix=MARKS --implicit-check-not=pre_run
// MARKS: arith.negf {{.*}}pre_run

// RUN: prerun-opt --allow-unregistered-dialect --prerun=report=%t.json %s -o %t
// RUN: %python -m json.tool --compact %t.json | FileCheck %s --check-prefix=JSON
// JSON: {"op":"their.first",{{[^}]*}}"outcome":"stayed","reason":"unknown-op",{{[^}]*}}"inputs":[0],
// JSON-SAME: {"op":"their.second",{{[^}]*}}"inputs":[1],{{[^}]*}}"option":"lower-with=their:PIPELINE"
// RUN: prerun-opt --allow-unregistered-dialect --prerun-fold=report=%t.dot %s -o %t
// RUN: FileCheck %s --check-prefix=DOT < %t.dot
// DOT: [label="their.reduce\nstayed: unknown-op\n"

!t = tensor<2xf32>
"their.global"() <{sym_name = "fixed", initial_value = dense<1.0> : !t}> : () -> ()
"their.global"() <{sym_name = "state", is_mutable, initial_value = dense<1.0> : !t}> : () -> ()
func.func private @external(!t) -> !t
func.func private @wrapper(%x: !t) -> !t {
  %0 = "their.inner"(%x) : (!t) -> !t
  return %0 : !t
}

func.func @reported(%x: tensor<?xf32>, %c: i1) -> !t {
  %w = arith.constant dense<[1.0, 2.0]> : !t
  %0 = arith.negf %w : !t
  %1 = "their.first"(%0) : (!t) -> !t
  %k = "their.constant"() <{value = dense<2.0> : !t}> : () -> !t
  %axis = "their.int"() {value = 1} : () -> !their.int
  %none = "their.constant.none"() : () -> !their.none
  %2 = "their.second"(%1, %k, %axis, %none) : (!t, !t, !their.int, !their.none) -> !t
  %3 = arith.addf %2, %w : !t
  %4 = "their.reduce"(%3) ({
  ^bb0(%a: f32, %b: f32):
    %sum = "their.add"(%a, %b) : (f32, f32) -> f32
    "their.yield"(%sum) : (f32) -> ()
  }) : (!t) -> f32
  %5 = call @wrapper(%w) : (!t) -> !t
  %l = "their.constant"() {value = dense<3.0> : !t} : () -> !t
  %6 = math.exp %l : !t
  scf.if %c {
    %7 = "their.in_branch"(%w) : (!t) -> !t
  }
  %g = "their.load"() <{global = @fixed}> : () -> !t
  %8 = "their.of_global"(%g) : (!t) -> !t
  %9 = llvm.call_intrinsic "llvm.fabs"(%4) : (f32) -> f32
  return %6 : !t
}

func.func @not_reported(%x: !t, %buffer: memref<f32>) -> !t {
  %w = arith.constant dense<[1.0, 2.0]> : !t
  %one = arith.constant 1.0 : f32
  %0 = "their.mixed"(%x, %w) : (!t, !t) -> !t
  %1 = "their.captures"(%w) ({
    "their.yield"(%x) : (!t) -> ()
  }) : (!t) -> !t
  %id = "their.replica_id"() : () -> !t
  %2 = "their.of_id"(%id) : (!t) -> !t
  %state = "their.load"() <{global = @state}> : () -> !t
  %3 = "their.of_state"(%state) : (!t) -> !t
  %4 = call @external(%w) : (!t) -> !t
  %5 = "their.call"(%w) <{callee = @external}> : (!t) -> !t
  %6 = bufferization.alloc_tensor() copy(%w) : !t
  "their.print"(%w) : (!t) -> ()
  memref.store %one, %buffer[] : memref<f32>
  "their.return"(%w) : (!t) -> ()
}
