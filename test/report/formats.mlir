// RUN: %plugin-opt -p 'builtin.module(prerun{report=-})' %s -o %t 2>&1 | FileCheck %s
// CHECK:      prerun: 2 folded, 3 stayed, in {{[0-9.]+}} ms
// CHECK-NEXT: outcome op           count results why
// CHECK-NEXT: folded  arith.negf       2 2.0 KiB
// CHECK-NEXT: stayed  arith.divsi      1     4 B division by zero{{.*}}(at "a \22quote\22 \\ &")
// CHECK-NEXT: stayed  arith.addi       1     4 B an input could not be evaluated
// CHECK-NEXT: stayed  tensor.splat     1    16 B a fill is not worth storing
// CHECK-NEXT: stored 0 B in 1 constant, freed 0 B

// RUN: prerun-opt --prerun=report=%t.json %s -o %t
// RUN: %python -m json.tool --compact %t.json | FileCheck %s --check-prefix=JSON
// JSON:      "counts":{"folded":2,{{.*}}"stayed":3
// JSON-SAME: "stage_seconds":{"refine":
// JSON-SAME: {"op":"arith.negf","location":{{[^}]*}},"outcome":"folded","bytes":1024,"inputs":[0]}
// JSON-SAME: {"op":"arith.divsi","location":"\"a \\22quote\\22 \\\\ &\"","outcome":"stayed","reason":"division"

// RUN: prerun-opt --prerun=report=%t.dot %s -o %t
// RUN: FileCheck %s --check-prefix=DOT < %t.dot
// DOT: digraph prerun {
// DOT: op0 -> op1;
// DOT: op2 [fillcolor=mistyrose, label="arith.divsi\n\"a \\22quote\\22 \\\\ &amp;\"\ndivision by zero
// DOT: op2 -> op3;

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
