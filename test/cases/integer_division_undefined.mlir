// The first four results must stay unfolded because one lane of each divides by zero or
// computes INT_MIN / -1; the compiler must not trap or invent a value.
// The last is defined and folds to [-3, 3] (division rounds toward zero; by reasoning).
// RUN: prerun-opt --prerun=report=- %s 2> %t.report | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.report

// CHECK-DAG: %[[A:.*]] = arith.divsi
// CHECK-DAG: %[[B:.*]] = arith.remui
// CHECK-DAG: %[[C:.*]] = arith.divsi
// CHECK-DAG: %[[D:.*]] = tosa.intdiv
// CHECK-DAG: %[[E:.*]] = arith.constant dense<[-3, 3]>
// CHECK: return %[[A]], %[[B]], %[[C]], %[[D]], %[[E]]

// REPORT: 1 folded, 4 stayed
// REPORT-COUNT-3: stayed {{.*}} division by zero, or one that overflows

func.func @main() -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %n = arith.constant dense<[-7, 7]> : tensor<2xi32>
  %z = arith.constant dense<[2, 0]> : tensor<2xi32>
  %r0 = arith.divsi %n, %z : tensor<2xi32>
  %r1 = arith.remui %n, %z : tensor<2xi32>
  %min = arith.constant dense<-2147483648> : tensor<2xi32>
  %m1 = arith.constant dense<-1> : tensor<2xi32>
  %r2 = arith.divsi %min, %m1 : tensor<2xi32>
  %r3 = tosa.intdiv %min, %m1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %two = arith.constant dense<2> : tensor<2xi32>
  %r4 = arith.divsi %n, %two : tensor<2xi32>
  return %r0, %r1, %r2, %r3, %r4 : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}
