// The table names the budget that would do, rounded up, and it does.
// RUN: prerun-opt --prerun=report=- %s -o /dev/null 2>&1 | FileCheck %s
// RUN: prerun-opt --prerun='max-growth=79KiB report=-' %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ENOUGH --implicit-check-not=max-growth
// RUN: prerun-opt --prerun='max-growth=0.078MiB max-work=1.5e9 report=-' %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ENOUGH --implicit-check-not=max-growth

// CHECK: 1 hoisted, 1 stayed
// CHECK: max-growth=79KiB would take the work that stayed for growth
// ENOUGH: 2 hoisted, 0 stayed
!t = tensor<10000xf32>
func.func @main(%v: !t {prerun.const}, %w: !t {prerun.const}) -> (!t, !t, !t, !t) {
  %0 = math.exp %v : !t
  %1 = math.exp %w : !t
  return %v, %w, %0, %1 : !t, !t, !t, !t
}
