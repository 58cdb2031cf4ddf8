// RUN: prerun-opt --prerun='hoist=true report=%t.json' %s -o %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// RUN: prerun-opt --prerun=hoist=true %t | cmp %t -

// The weight has no value yet, so its transpose is hoisted, and in i8.
// CHECK-LABEL: func.func @main_pre_run(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<256x256xi8>)
// CHECK-LABEL: func.func @main(
// CHECK: ins({{.*}} : tensor<256x256xi8>, tensor<256xf32>)
// CHECK-NOT: linalg.transpose
// CHECK: linalg.matmul ins(
// REPORT: "outcome"{{: ?}}"moved"

#id = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
ml_program.global private @q(#ml_program.extern) : tensor<256x256xi8>
ml_program.global private @scale(#ml_program.extern) : tensor<256xf32>

func.func @main(%x: tensor<1x256xf32>) -> tensor<1x256xf32> {
  %q = ml_program.global_load_const @q : tensor<256x256xi8>
  %scale = ml_program.global_load_const @scale : tensor<256xf32>
  %d_e = tensor.empty() : tensor<256x256xf32>
  %d = linalg.generic {indexing_maps = [#id, #row, #id], iterator_types = ["parallel", "parallel"]}
      ins(%q, %scale : tensor<256x256xi8>, tensor<256xf32>) outs(%d_e : tensor<256x256xf32>) {
  ^bb0(%a: i8, %s: f32, %o: f32):
    %0 = arith.sitofp %a : i8 to f32
    %1 = arith.mulf %0, %s : f32
    linalg.yield %1 : f32
  } -> tensor<256x256xf32>
  %e = tensor.empty() : tensor<256x256xf32>
  %t = linalg.transpose ins(%d : tensor<256x256xf32>) outs(%e : tensor<256x256xf32>) permutation = [1, 0]
  %z = arith.constant dense<0.0> : tensor<1x256xf32>
  %y = linalg.matmul ins(%x, %t : tensor<1x256xf32>, tensor<256x256xf32>) outs(%z : tensor<1x256xf32>) -> tensor<1x256xf32>
  return %y : tensor<1x256xf32>
}
