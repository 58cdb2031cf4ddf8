// Loops and branches inside a body, outputs that a map strides or scatters, and tensors that grow.
// RUN: %python -m support.op_cases %s

#ij = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func private @numbers(%n: index) -> tensor<?xi32> {
  %factor = arith.constant 40503 : i32
  %modulus = arith.constant 1009 : i32
  %r = tensor.generate %n {
  ^bb0(%i: index):
    %w = arith.index_cast %i : index to i32
    %p = arith.muli %w, %factor : i32
    %x = arith.remui %p, %modulus : i32
    tensor.yield %x : i32
  } : tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func private @grid() -> tensor<20x30xi32> {
  %n = arith.constant 600 : index
  %any = call @numbers(%n) : (index) -> tensor<?xi32>
  %flat = tensor.cast %any : tensor<?xi32> to tensor<600xi32>
  %r = tensor.expand_shape %flat [[0, 1]] output_shape [20, 30] : tensor<600xi32> into tensor<20x30xi32>
  return %r : tensor<20x30xi32>
}

// Too many for the budget of the interpreter.
func.func @many_points() -> tensor<2xindex> {
  %r = tensor.generate {
  ^bb0(%i: index):
    %sum = affine.for %k = 0 to 8 iter_args(%s = %i) -> index {
      %p = arith.muli %s, %s : index
      %next = arith.xori %p, %k : index
      affine.yield %next : index
    }
    tensor.yield %sum : index
  } : tensor<1000000xindex>
  %last = tensor.extract_slice %r[999998] [2] [1] : tensor<1000000xindex> to tensor<2xindex>
  return %last : tensor<2xindex>
}

// Long enough for checkpoints. The bounds differ by point, and so does what is in range.
func.func @counted_loops() -> tensor<600xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 600 : index
  %zero = arith.constant 0 : i32
  %low = arith.constant -5 : i32
  %three = arith.constant 3 : i32
  %table = call @numbers(%n) : (index) -> tensor<?xi32>
  %r = tensor.generate {
  ^bb0(%i: index):
    %all = scf.for %k = %c0 to %n step %c1 iter_args(%s = %zero) -> i32 {
      %x = tensor.extract %table[%k] : tensor<?xi32>
      %w = arith.index_cast %i : index to i32
      %m = arith.muli %s, %w : i32
      %next = arith.xori %m, %x : i32
      scf.yield %next : i32
    }
    %tail = scf.for %k = %i to %n step %c1 iter_args(%s = %all) -> i32 {
      %x = tensor.extract %table[%k] : tensor<?xi32>
      %few = arith.andi %x, %three : i32
      %inner = scf.for %j = %low to %few step %three iter_args(%t = %s) -> i32 : i32 {
        %next = arith.addi %t, %j : i32
        scf.yield %next : i32
      }
      scf.yield %inner : i32
    }
    tensor.yield %tail : i32
  } : tensor<600xi32>
  return %r : tensor<600xi32>
}

// A lane that has finished, or that skips the loop, would divide by zero or never end.
func.func @while_loops() -> tensor<20x30xi32> {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %big = arith.constant 5040 : i32
  %x = call @grid() : () -> tensor<20x30xi32>
  %r = linalg.generic {indexing_maps = [#ij], iterator_types = ["parallel", "parallel"]} outs(%x : tensor<20x30xi32>) {
  ^bb0(%v: i32):
    %gcd:2 = scf.while (%a = %big, %b = %v) : (i32, i32) -> (i32, i32) {
      %more = arith.cmpi ne, %b, %zero : i32
      scf.condition(%more) %a, %b : i32, i32
    } do {
    ^bb0(%a: i32, %b: i32):
      %rest = arith.remsi %a, %b : i32
      scf.yield %b, %rest : i32, i32
    }
    %positive = arith.cmpi sgt, %v, %zero : i32
    %steps = scf.if %positive -> i32 {
      %end:2 = scf.while (%n = %v, %count = %gcd#0) : (i32, i32) -> (i32, i32) {
        %more = arith.cmpi ne, %n, %one : i32
        %next = arith.addi %count, %one : i32
        scf.condition(%more) %next, %n : i32, i32
      } do {
      ^bb0(%count: i32, %n: i32):
        %odd = arith.trunci %n : i32 to i1
        %thrice = arith.muli %n, %three : i32
        %up = arith.addi %thrice, %one : i32
        %down = arith.shrui %n, %one : i32
        %next = arith.select %odd, %up, %down : i32
        scf.yield %next, %count : i32, i32
      }
      scf.yield %end#0 : i32
    } else {
      scf.yield %zero : i32
    }
    linalg.yield %steps : i32
  } -> tensor<20x30xi32>
  return %r : tensor<20x30xi32>
}

func.func @branches_and_a_loop_in_a_reduction() -> tensor<20xi32> {
  %x = call @grid() : () -> tensor<20x30xi32>
  %first = arith.constant dense<1> : tensor<20xi32>
  %r = linalg.generic {indexing_maps = [#ij, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<20x30xi32>) outs(%first : tensor<20xi32>) {
  ^bb0(%v: i32, %s: i32):
    %j = linalg.index 1 : index
    %picked = scf.index_switch %j -> i32
    case 2 { scf.yield %s : i32 }
    case 5 {
      %square = scf.execute_region -> i32 {
        %p = arith.muli %v, %v : i32
        scf.yield %p : i32
      }
      scf.yield %square : i32
    }
    default { scf.yield %v : i32 }
    %sum = affine.for %k = 1 to 6 step 2 iter_args(%t = %s) -> i32 {
      %next = affine.if affine_set<(k) : (k - 3 >= 0)>(%k) -> i32 {
        %p = arith.muli %t, %picked : i32
        affine.yield %p : i32
      } else {
        %p = arith.addi %t, %picked : i32
        affine.yield %p : i32
      }
      affine.yield %next : i32
    }
    linalg.yield %sum : i32
  } -> tensor<20xi32>
  return %r : tensor<20xi32>
}

// Each step looks its next state up, in many rows and then in one.
func.func @carried_lookups() -> (tensor<20xindex>, tensor<index>) {
  %x = call @grid() : () -> tensor<20x30xi32>
  %c20 = arith.constant 20 : index
  %first = arith.constant dense<3> : tensor<20xindex>
  %one = arith.constant dense<3> : tensor<index>
  %r = linalg.generic {indexing_maps = [#ij, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<20x30xi32>) outs(%first : tensor<20xindex>) {
  ^bb0(%v: i32, %s: index):
    %j = linalg.index 1 : index
    %entry = tensor.extract %x[%s, %j] : tensor<20x30xi32>
    %sum = arith.addi %entry, %v : i32
    %wide = arith.index_cast %sum : i32 to index
    %next = arith.remui %wide, %c20 : index
    linalg.yield %next : index
  } -> tensor<20xindex>
  %last = linalg.generic {indexing_maps = [#ij, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<20x30xi32>) outs(%one : tensor<index>) {
  ^bb0(%v: i32, %s: index):
    %i = linalg.index 0 : index
    %entry = tensor.extract %x[%i, %s] : tensor<20x30xi32>
    %sum = arith.addi %entry, %v : i32
    %wide = arith.index_cast %sum : i32 to index
    %next = arith.remui %wide, %c20 : index
    linalg.yield %next : index
  } -> tensor<index>
  return %r, %last : tensor<20xindex>, tensor<index>
}

func.func private @blocks(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %big = arith.constant 5040 : i32
  %rest = arith.remsi %x, %three : i32
  %is_zero = arith.cmpi eq, %x, %zero : i32
  cf.cond_br %is_zero, ^done(%big : i32), ^divide
^divide:
  %q = arith.divsi %big, %x : i32
  cf.switch %rest : i32, [default: ^done(%q : i32), 1: ^early, 2: ^done(%x : i32)]
^early:
  return %three : i32
^done(%y: i32):
  %sum = arith.addi %y, %rest : i32
  cf.br ^last
^last:
  return %sum : i32
}

func.func @a_callee_with_blocks() -> tensor<600xi32> {
  %r = tensor.generate {
  ^bb0(%i: index):
    %x = arith.index_cast %i : index to i32
    %y = func.call @blocks(%x) : (i32) -> i32
    tensor.yield %y : i32
  } : tensor<600xi32>
  return %r : tensor<600xi32>
}

// In turn: strided, in digits, with gaps, on a diagonal, and not linear.
func.func @output_maps() -> (tensor<41x95xi32>, tensor<600xi32>, tensor<640xi32>, tensor<20x20x30xi32>, tensor<20x8x4xi32>) {
  %x = call @grid() : () -> tensor<20x30xi32>
  %a = arith.constant dense<1> : tensor<41x95xi32>
  %b = tensor.empty() : tensor<600xi32>
  %n = arith.constant 640 : index
  %any = call @numbers(%n) : (index) -> tensor<?xi32>
  %c = tensor.cast %any : tensor<?xi32> to tensor<640xi32>
  %d = arith.constant dense<2> : tensor<20x20x30xi32>
  %e = arith.constant dense<3> : tensor<20x8x4xi32>
  %r:5 = linalg.generic {indexing_maps = [#ij, affine_map<(i, j) -> (2 * i + 1, 3 * j)>, affine_map<(i, j) -> (20 * j + i)>,
      affine_map<(i, j) -> (32 * i + j)>, affine_map<(i, j) -> (i, i, j)>, affine_map<(i, j) -> (i, j floordiv 4, j mod 4)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<20x30xi32>)
      outs(%a, %b, %c, %d, %e : tensor<41x95xi32>, tensor<600xi32>, tensor<640xi32>, tensor<20x20x30xi32>, tensor<20x8x4xi32>) {
  ^bb0(%v: i32, %p: i32, %q: i32, %s: i32, %t: i32, %u: i32):
    %sum = arith.addi %v, %p : i32
    %product = arith.muli %v, %s : i32
    linalg.yield %sum, %v, %product, %product, %sum : i32, i32, i32, i32, i32
  } -> (tensor<41x95xi32>, tensor<600xi32>, tensor<640xi32>, tensor<20x20x30xi32>, tensor<20x8x4xi32>)
  return %r#0, %r#1, %r#2, %r#3, %r#4 : tensor<41x95xi32>, tensor<600xi32>, tensor<640xi32>, tensor<20x20x30xi32>, tensor<20x8x4xi32>
}

// Where points share an element, the last one's stays, or each reads the one before.
func.func @overlapping_outputs() -> (tensor<49xi32>, tensor<49xi32>) {
  %x = call @grid() : () -> tensor<20x30xi32>
  %first = arith.constant dense<1> : tensor<49xi32>
  %last = linalg.generic {indexing_maps = [#ij, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<20x30xi32>) outs(%first : tensor<49xi32>) {
  ^bb0(%v: i32, %s: i32):
    linalg.yield %v : i32
  } -> tensor<49xi32>
  %sums = linalg.generic {indexing_maps = [#ij, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<20x30xi32>) outs(%first : tensor<49xi32>) {
  ^bb0(%v: i32, %s: i32):
    %next = arith.subi %v, %s : i32
    linalg.yield %next : i32
  } -> tensor<49xi32>
  return %last, %sums : tensor<49xi32>, tensor<49xi32>
}

func.func private @running_sums(%x: tensor<?x?xi32>, %first: tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %r:3 = linalg.generic {indexing_maps = [#ij, #ij, #row, #ij], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%x, %first, %x : tensor<?x?xi32>, tensor<?xi32>, tensor<?x?xi32>) {
  ^bb0(%v: i32, %unused: i32, %s: i32, %own: i32):
    %next = arith.addi %s, %v : i32
    %square = arith.muli %v, %own : i32
    linalg.yield %s, %next, %square : i32, i32, i32
  } -> (tensor<?x?xi32>, tensor<?xi32>, tensor<?x?xi32>)
  return %r#0, %r#2 : tensor<?x?xi32>, tensor<?x?xi32>
}

func.func @scans() -> (tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>) {
  %c2 = arith.constant 2 : index
  %c20 = arith.constant 20 : index
  %n = arith.constant 10000 : index
  %grid = call @grid() : () -> tensor<20x30xi32>
  %many = tensor.cast %grid : tensor<20x30xi32> to tensor<?x?xi32>
  %twenty = call @numbers(%c20) : (index) -> tensor<?xi32>
  %a:2 = call @running_sums(%many, %twenty) : (tensor<?x?xi32>, tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>)
  %flat = call @numbers(%n) : (index) -> tensor<?xi32>
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [%c2, 5000] : tensor<?xi32> into tensor<?x5000xi32>
  %long = tensor.cast %rows : tensor<?x5000xi32> to tensor<?x?xi32>
  %two = call @numbers(%c2) : (index) -> tensor<?xi32>
  %b:2 = call @running_sums(%long, %two) : (tensor<?x?xi32>, tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>)
  return %a#0, %a#1, %b#0 : tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>
}

func.func private @grow(%x: tensor<?x?xi32>, %seed: i32) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xi32>
  %columns = tensor.extract_slice %x[0, 1] [%rows, 2] [1, 3] : tensor<?x?xi32> to tensor<?x2xi32>
  %wider = tensor.concat dim(1) %x, %columns : (tensor<?x?xi32>, tensor<?x2xi32>) -> tensor<?x?xi32>
  %r = tensor.pad %wider low[1, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    %w = arith.index_cast %j : index to i32
    %v = arith.addi %w, %seed : i32
    tensor.yield %v : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// Two tensors grow from one, so only the first may take the room around it.
func.func @growth() -> (tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>) {
  %one = arith.constant 1 : i32
  %many = arith.constant 99 : i32
  %grid = call @grid() : () -> tensor<20x30xi32>
  %0 = tensor.cast %grid : tensor<20x30xi32> to tensor<?x?xi32>
  %1 = call @grow(%0, %one) : (tensor<?x?xi32>, i32) -> tensor<?x?xi32>
  %2 = call @grow(%1, %many) : (tensor<?x?xi32>, i32) -> tensor<?x?xi32>
  %3 = call @grow(%2, %one) : (tensor<?x?xi32>, i32) -> tensor<?x?xi32>
  %4 = call @grow(%3, %one) : (tensor<?x?xi32>, i32) -> tensor<?x?xi32>
  %5 = call @grow(%3, %many) : (tensor<?x?xi32>, i32) -> tensor<?x?xi32>
  %6 = call @grow(%4, %one) : (tensor<?x?xi32>, i32) -> tensor<?x?xi32>
  %7 = call @grow(%5, %one) : (tensor<?x?xi32>, i32) -> tensor<?x?xi32>
  return %3, %6, %7 : tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>
}
