// When `prerun` hoists, and how that goes with the other options.
// RUN: prerun-opt --prerun %s | not grep pre_run
// RUN: prerun-opt --prerun='hoist=true max-work=10' %s | FileCheck %s --check-prefix=WORK
// RUN: prerun-opt --prerun='const-args=0 report=-' %s -o %t.mlir 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: prerun-opt --prerun='const-args=0' %t.mlir | cmp %t.mlir -
// RUN: %python -m support.compare %s %t.mlir
// RUN: prerun-opt --prerun='const-args=0 report=%t.json' %s -o /dev/null
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: prerun-opt --prerun-hoist='const-args=0 report=-' %s 2>&1 | FileCheck %s --check-prefix=ALONE
// RUN: prerun-opt --prerun='const-args=0 export=%t.safetensors' %s -o %t.exported.mlir
// RUN: FileCheck %s --check-prefix=EXPORT < %t.exported.mlir
// RUN: %python -m support.compare %s %t.exported.mlir --exported %t.safetensors

// WORK-LABEL: func.func @main_pre_run()
// WORK: tensor.generate
// WORK-LABEL: func.func @main(
// WORK-NOT: tensor.generate

// REPORT: prerun: 1 folded, 1 hoisted, 0 stayed
// REPORT: hoisted arith.mulf 1 2.0 KiB{{$}}
// REPORT: hoisted 2.0 KiB in 1 global

// JSON: "hoisted": 1
// JSON: "hoisted_globals": 1
// JSON: "hoisted_bytes": 2048
// JSON: "op": "arith.mulf"
// JSON: "outcome": "hoisted"
// JSON-NOT: "reason"
// JSON: "name": "main_pre_run.value"

// What can be evaluated goes along with what cannot.
// ALONE: 2 hoisted, 0 stayed

// EXPORT: ml_program.global private @folded.generate(#extern)
// EXPORT-LABEL: func.func @main_pre_run(
// EXPORT: ml_program.global_load_const
// EXPORT-LABEL: func.func @main(
// EXPORT-NOT: ml_program.global_load_const
func.func @main(%w: tensor<512xf32>, %x: tensor<512xf32>) -> tensor<512xf32> {
  %ramp = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    tensor.yield %f : f32
  } : tensor<512xf32>
  %scaled = arith.mulf %w, %ramp : tensor<512xf32>
  %y = arith.addf %x, %scaled : tensor<512xf32>
  return %y : tensor<512xf32>
}
