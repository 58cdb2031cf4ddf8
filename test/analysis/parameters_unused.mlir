// A parameter file that the model does not use is an error, and nothing is written.
// RUN: rm -rf %t && mkdir %t && cd %t && printf 'w\n-\n' > names
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('w.safetensors', {'w': tensors.Tensor.of('f32', [[1] * 256] * 256)})"
// RUN: not prerun-opt --prerun='parameters=w.safetensors export=out.safetensors report=r.json' %s 2>&1 | FileCheck %s
// RUN: not test -e out.safetensors && not test -e r.json
// RUN: not prerun-opt --prerun-fold=parameters=w.safetensors %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --prerun-split=parameters=w.safetensors %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --prerun-absorb=parameters=w.safetensors %s 2>&1 | FileCheck %s
// CHECK: error: none of the tensors of w.safetensors is used: name the weights with param-names=

// Split and absorb leave word of what they have bound, and the fold removes it.
// RUN: prerun-opt --prerun-split='parameters=w.safetensors param-names=names' %s -o split.mlir
// RUN: prerun-opt --prerun-absorb=parameters=w.safetensors --prerun-fold=parameters=./w.safetensors split.mlir \
// RUN:   | FileCheck %s --check-prefix=STAGED --implicit-check-not=prerun. --implicit-check-not=tosa.transpose
// STAGED: @main(%arg0: tensor<256x256xf32>) ->
// RUN: cp w.safetensors other.safetensors
// RUN: not prerun-opt --prerun-fold=parameters=other.safetensors split.mlir 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: none of the tensors of other.safetensors is used: an earlier pass has bound

// The path may be spelled anew, and one command may name the file again after the fold.
// RUN: prerun-opt --prerun-fold=parameters=%t/w.safetensors split.mlir
// RUN: prerun-opt --prerun='parameters=w.safetensors param-names=names' --prerun=parameters=w.safetensors %s

// An export without tensors can be given back.
// RUN: prerun-opt --prerun=export=empty.safetensors %s | prerun-opt --prerun=parameters=empty.safetensors

// Another nested module or part may use the file, unless there is none or this one exports.
// RUN: echo 'module { func.func private @f() }' > one && cat one one > two
// RUN: prerun-opt -p 'builtin.module(builtin.module(prerun{parameters=w.safetensors}))' two 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NESTED
// RUN: prerun-opt --split-input-file --prerun=parameters=w.safetensors one 2>&1 | FileCheck %s --check-prefix=NESTED
// RUN: not prerun-opt --split-input-file --prerun='parameters=w.safetensors export=e.safetensors' one 2>&1 | FileCheck %s
// RUN: echo 'module { module { func.func private @f() } }' \
// RUN:   | not prerun-opt -p 'builtin.module(builtin.module(prerun{parameters=w.safetensors}))' 2>&1 | FileCheck %s
// NESTED: warning: none of the tensors of w.safetensors is used

func.func @main(%w: tensor<256x256xf32>, %x: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %t = tosa.transpose %w {perms = array<i32: 1, 0>} : (tensor<256x256xf32>) -> tensor<256x256xf32>
  %y = arith.mulf %x, %t : tensor<256x256xf32>
  return %y : tensor<256x256xf32>
}
