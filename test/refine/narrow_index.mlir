// Sizes that depend on the width of `index` stay dynamic where the data layout narrows it.
// RUN: %refine-twice
// RUN: FileCheck %s < %t

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  module {
    // CHECK-LABEL: @narrow
    // CHECK-COUNT-3: tensor.empty(%{{.*}}) : tensor<?xf32>
    // CHECK:         tensor.empty() : tensor<6xf32>
    func.func @narrow(%x: tensor<3xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
      %c0 = arith.constant 0 : index
      %c30 = arith.constant 30 : index
      %large = arith.constant 0x80000000 : index
      %t = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
      %n = tensor.dim %t, %c0 : tensor<?xf32>
      // 2 at 32 bits, and 6 at 64.
      %wrapped = arith.muli %n, %large : index
      %a = arith.shrui %wrapped, %c30 : index
      // 3 at 32 bits.
      %negative = arith.subi %c0, %n : index
      %b = arith.shrui %negative, %c30 : index
      %c = index.sizeof
      %d = arith.addi %n, %n : index
      %0 = tensor.empty(%a) : tensor<?xf32>
      %1 = tensor.empty(%b) : tensor<?xf32>
      %2 = tensor.empty(%c) : tensor<?xf32>
      %3 = tensor.empty(%d) : tensor<?xf32>
      return %0, %1, %2, %3 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
    }
  }
}

// CHECK-LABEL: @wide
// CHECK:         tensor.empty() : tensor<6xf32>
func.func @wide(%x: tensor<3xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c30 = arith.constant 30 : index
  %large = arith.constant 0x80000000 : index
  %t = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %product = arith.muli %n, %large : index
  %size = arith.shrui %product, %c30 : index
  %0 = tensor.empty(%size) : tensor<?xf32>
  return %0 : tensor<?xf32>
}
