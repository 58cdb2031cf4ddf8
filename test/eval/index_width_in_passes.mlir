// The stages around the evaluator respect the data layout's index too.
// RUN: prerun-opt --prerun --split-input-file %s | FileCheck %s

// Equal ops under different layouts are different work.
// CHECK-LABEL: module @wide
// CHECK: constant 64
// CHECK-LABEL: module @narrow
// CHECK: constant 32
module @wide {
  func.func @size() -> index {
    %size = index.sizeof
    return %size : index
  }
}
module @narrow attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  func.func @size() -> index {
    %size = index.sizeof
    return %size : index
  }
}

// -----

// The folders that refinement uses work in 64 bits, and would make the second extent 255.
// CHECK-LABEL: @extents
// CHECK: tensor.empty() : tensor<8xf32>
// CHECK: tensor.empty() : tensor<15xf32>
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  func.func @extents(%x: tensor<4xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
    %open = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
    %zero = arith.constant 0 : index
    %shift = arith.constant 28 : index
    %mask = arith.constant 255 : index
    %extent = tensor.dim %open, %zero : tensor<?xf32>
    %twice = arith.addi %extent, %extent : index
    %negated = arith.subi %zero, %extent : index
    %top = arith.shrui %negated, %shift : index
    %low = arith.andi %top, %mask : index
    %a = tensor.empty(%twice) : tensor<?xf32>
    %b = tensor.empty(%low) : tensor<?xf32>
    return %a, %b : tensor<?xf32>, tensor<?xf32>
  }
}

// -----

// A resource of 64-bit indices would not lower.
// CHECK-LABEL: @squares
// CHECK-NEXT: arith.constant dense<"0x
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  func.func @squares(%at: index) -> index {
    %squares = tensor.generate {
    ^bb0(%i: index):
      %square = arith.muli %i, %i : index
      tensor.yield %square : index
    } : tensor<300xindex>
    %picked = tensor.extract %squares[%at] : tensor<300xindex>
    return %picked : index
  }
}
