// RUN: %plugin-opt -p 'builtin.module(prerun{report=-})' %s -o %t 2>&1 | FileCheck %s
// CHECK:      prerun: 2 folded, 3 stayed, in {{[0-9.]+}} ms
// CHECK-NEXT: one call of @main before after change
// CHECK-NEXT: ops 5 3 -40.0%
// CHECK-NEXT: arithmetic 514 2 -99.6%
// CHECK-NEXT: bytes read 2.0 KiB 0 B -100.0%
// CHECK-NEXT: bytes written 2.0 KiB 16 B -99.2%
// CHECK-NEXT: model size 0 B 0 B
// CHECK-NEXT: bit-exact: the answers do not change
// CHECK:      outcome op           count results why
// CHECK-NEXT: folded  arith.negf       2 2.0 KiB
// CHECK-NEXT: stayed  arith.divsi      1     4 B division by zero{{.*}}(at "a \22quote\22 \\ &")
// CHECK-NEXT: -> no option folds it: it has no defined result
// CHECK-NEXT: stayed  arith.addi       1     4 B an input could not be evaluated
// CHECK-NEXT: -> no option folds it: it has no defined result
// CHECK-NEXT: stayed  tensor.splat     1    16 B a fill is not worth storing
// CHECK-NEXT: -> max-growth=inf would store it
// CHECK-NEXT: stored 1 splat:

// RUN: prerun-opt --prerun=report=%t.json %s -o %t
// RUN: %python -m json.tool --compact %t.json | FileCheck %s --check-prefix=JSON
// JSON:      "counts":{"folded":2,{{.*}}"stayed":3
// JSON-SAME: "stage_seconds":{"refine":
// JSON-SAME: {"op":"arith.negf","location":{{[^}]*}},"outcome":"folded","bytes":1024,"inputs":[0]}
// JSON-SAME: {"op":"arith.divsi","location":"\"a \\22quote\\22 \\\\ &\"","outcome":"stayed","reason":"division"

// RUN: prerun-opt --prerun=report=%t.dot %s -o %t
// RUN: FileCheck %s --check-prefix=DOT < %t.dot
// DOT: digraph prerun {
// DOT: [label="at line {{[0-9]+}}\n256xf32\n", shape=note
// DOT: [label="arith.divsi\nstayed: division\n"

// RUN: not prerun-opt --prerun=report=%t.absent/report.json %s 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: error: cannot write the report '{{.*}}report.json'

func.func @main() -> (tensor<256xf32>, i32, tensor<4xi32>) {
  %w = arith.constant dense<1.0> : tensor<256xf32>
  %zero = arith.constant 0 : i32
  %0 = arith.negf %w : tensor<256xf32>
  %1 = arith.negf %0 : tensor<256xf32>
  %2 = arith.divsi %zero, %zero : i32 loc("a \"quote\" \\ &")
  %3 = arith.addi %2, %2 : i32
  %4 = tensor.splat %zero : tensor<4xi32>
  return %1, %3, %4 : tensor<256xf32>, i32, tensor<4xi32>
}
