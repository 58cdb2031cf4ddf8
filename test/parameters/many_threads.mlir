// With many threads, an export is computed straight into a mapping of its file.
// RUN: rm -f %t.*.safetensors
// RUN: test-with_processors 1 --prerun='max-growth=inf export=%t.one.safetensors' %s | FileCheck %s
// RUN: test-with_processors 32 --prerun='max-growth=inf export=%t.many.safetensors' %s -o /dev/null
// RUN: cmp %t.one.safetensors %t.many.safetensors
// CHECK-COUNT-3: ml_program.global private

// Two results share a page, one of them transposed and padded, and one is small.
!in = tensor<1001x1303xi32>
!turned = tensor<1303x1001xi32>
!out = tensor<1305x1002xi32>
func.func @main() -> (!in, !out, tensor<1x1303xi32>) {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %square = arith.muli %j, %j : index
    %sum = arith.addi %i, %square : index
    %x = arith.index_cast %sum : index to i32
    tensor.yield %x : i32
  } : !in
  %e = tensor.empty() : !turned
  %t = linalg.transpose ins(%a : !in) outs(%e : !turned) permutation = [1, 0]
  %one = arith.constant 1 : i32
  %b = tensor.pad %t low[2, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %one : i32
  } : !turned to !out
  %c = tensor.extract_slice %a[5, 0] [1, 1303] [1, 1] : !in to tensor<1x1303xi32>
  return %a, %b, %c : !in, !out, tensor<1x1303xi32>
}
