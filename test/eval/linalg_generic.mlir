// linalg.generic folds whatever its maps and its body.
// RUN: %python -m support.op_cases %s

#i = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>
#ij = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>

func.func private @waves() -> tensor<20x30xf32> {
  %e = tensor.empty() : tensor<20x30xf32>
  %t = linalg.generic {indexing_maps = [#ij], iterator_types = ["parallel", "parallel"]}
      outs(%e : tensor<20x30xf32>) {
  ^bb0(%o: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = affine.apply affine_map<(i, j) -> (i * 37 + j * 11 mod 17)>(%i, %j)
    %w = arith.index_cast %n : index to i32
    %f = arith.sitofp %w : i32 to f32
    %s = math.sin %f : f32
    linalg.yield %s : f32
  } -> tensor<20x30xf32>
  return %t : tensor<20x30xf32>
}

func.func @argmax() -> (tensor<20xf32>, tensor<20xindex>) {
  %t = call @waves() : () -> tensor<20x30xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<20xf32>
  %first = arith.constant dense<0> : tensor<20xindex>
  %r:2 = linalg.generic {indexing_maps = [#ij, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%t : tensor<20x30xf32>) outs(%lowest, %first : tensor<20xf32>, tensor<20xindex>) {
  ^bb0(%x: f32, %best: f32, %at: index):
    %j = linalg.index 1 : index
    %better = arith.cmpf ogt, %x, %best : f32
    %value = arith.select %better, %x, %best : f32
    %place = arith.select %better, %j, %at : index
    linalg.yield %value, %place : f32, index
  } -> (tensor<20xf32>, tensor<20xindex>)
  return %r#0, %r#1 : tensor<20xf32>, tensor<20xindex>
}

func.func @results_on_different_loops() -> (tensor<30x20xf32>, tensor<30xf32>) {
  %t = call @waves() : () -> tensor<20x30xf32>
  %e = tensor.empty() : tensor<30x20xf32>
  %zeros = arith.constant dense<0.0> : tensor<30xf32>
  %r:2 = linalg.generic {indexing_maps = [#ij, affine_map<(i, j) -> (j, i)>, #column],
                         iterator_types = ["reduction", "parallel"]}
      ins(%t : tensor<20x30xf32>) outs(%e, %zeros : tensor<30x20xf32>, tensor<30xf32>) {
  ^bb0(%x: f32, %o: f32, %sum: f32):
    %next = arith.addf %sum, %x : f32
    linalg.yield %next, %next : f32, f32
  } -> (tensor<30x20xf32>, tensor<30xf32>)
  return %r#0, %r#1 : tensor<30x20xf32>, tensor<30xf32>
}

func.func @strided_reversed_and_wrapped() -> tensor<9xf32> {
  %t = call @waves() : () -> tensor<20x30xf32>
  %square = tensor.extract_slice %t[0, 0] [9, 9] [1, 1] : tensor<20x30xf32> to tensor<9x9xf32>
  %scale = arith.constant 3.0 : f32
  %e = tensor.empty() : tensor<9xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i + 1, 29 - 3 * i)>,
                                        affine_map<(i) -> (i floordiv 2, i mod 4)>,
                                        affine_map<(i) -> (i, i)>, #all, #i],
                       iterator_types = ["parallel"]}
      ins(%t, %t, %square, %scale : tensor<20x30xf32>, tensor<20x30xf32>, tensor<9x9xf32>, f32)
      outs(%e : tensor<9xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %s: f32, %o: f32):
    %m = math.fma %a, %s, %b : f32
    %d = arith.subf %m, %c : f32
    linalg.yield %d : f32
  } -> tensor<9xf32>
  return %r : tensor<9xf32>
}

func.func @outputs_written_in_part() -> (tensor<3x3xi32>, tensor<5xi32>) {
  %v = arith.constant dense<[4, 5, 6]> : tensor<3xi32>
  %ones = arith.constant dense<1> : tensor<3x3xi32>
  %diagonal = linalg.generic {indexing_maps = [#i, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<3xi32>) outs(%ones : tensor<3x3xi32>) {
  ^bb0(%x: i32, %o: i32):
    linalg.yield %x : i32
  } -> tensor<3x3xi32>
  %zeros = arith.constant dense<0> : tensor<5xi32>
  %product = linalg.generic {indexing_maps = [#row, #column, affine_map<(i, j) -> (i + j)>],
                             iterator_types = ["reduction", "reduction"]}
      ins(%v, %v : tensor<3xi32>, tensor<3xi32>) outs(%zeros : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32, %sum: i32):
    %m = arith.muli %a, %b : i32
    %next = arith.addi %sum, %m : i32
    linalg.yield %next : i32
  } -> tensor<5xi32>
  return %diagonal, %product : tensor<3x3xi32>, tensor<5xi32>
}

func.func @lookup_with_assertion() -> tensor<3x30xf32> {
  %t = call @waves() : () -> tensor<20x30xf32>
  %tokens = arith.constant dense<[19, 0, 7]> : tensor<3xi64>
  %e = tensor.empty() : tensor<3x30xf32>
  %r = linalg.generic {indexing_maps = [#row, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%tokens : tensor<3xi64>) outs(%e : tensor<3x30xf32>) {
  ^bb0(%token: i64, %o: f32):
    %c0 = arith.constant 0 : index
    %rows = tensor.dim %t, %c0 : tensor<20x30xf32>
    %i = arith.index_cast %token : i64 to index
    %inside = arith.cmpi ult, %i, %rows : index
    cf.assert %inside, "no such token"
    %j = linalg.index 1 : index
    %x = tensor.extract %t[%i, %j] : tensor<20x30xf32>
    linalg.yield %x : f32
  } -> tensor<3x30xf32>
  return %r : tensor<3x30xf32>
}

// Only the branch that is taken may divide or read.
func.func @branches_in_the_body() -> tensor<6xi32> {
  %table = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
  %v = arith.constant dense<[0, 7, 2, -5, 1, 100]> : tensor<6xi32>
  %e = tensor.empty() : tensor<6xi32>
  %r = linalg.generic {indexing_maps = [#i, #i], iterator_types = ["parallel"]}
      ins(%v : tensor<6xi32>) outs(%e : tensor<6xi32>) {
  ^bb0(%x: i32, %o: i32):
    %c3 = arith.constant 3 : i32
    %inside = arith.cmpi ult, %x, %c3 : i32
    %y = scf.if %inside -> i32 {
      %i = arith.index_cast %x : i32 to index
      %found = tensor.extract %table[%i] : tensor<3xi32>
      scf.yield %found : i32
    } else {
      %c1000 = arith.constant 1000 : i32
      %q = arith.divsi %c1000, %x : i32
      scf.yield %q : i32
    }
    linalg.yield %y : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}

func.func private @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}

func.func @loops_and_calls_in_the_body() -> tensor<4xf32> {
  %v = arith.constant dense<[1.0, 0.3, -7.0, 0.001]> : tensor<4xf32>
  %e = tensor.empty() : tensor<4xf32>
  %r = linalg.map ins(%v : tensor<4xf32>) outs(%e : tensor<4xf32>) (%x: f32, %o: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %i = linalg.index 0 : index
    %y = scf.for %n = %c0 to %i step %c1 iter_args(%a = %x) -> f32 {
      %b = func.call @twice(%a) : (f32) -> f32
      scf.yield %b : f32
    }
    linalg.yield %y : f32
  }
  return %r : tensor<4xf32>
}

func.func @pointer_chase() -> tensor<index> {
  %next = arith.constant dense<[2, 0, 3, 1]> : tensor<4xindex>
  %steps = tensor.empty() : tensor<7xi1>
  %start = arith.constant dense<0> : tensor<index>
  %r = linalg.generic {indexing_maps = [#i, #all], iterator_types = ["reduction"]}
      ins(%steps : tensor<7xi1>) outs(%start : tensor<index>) {
  ^bb0(%unused: i1, %at: index):
    %then = tensor.extract %next[%at] : tensor<4xindex>
    linalg.yield %then : index
  } -> tensor<index>
  return %r : tensor<index>
}

func.func @complex_elements() -> (tensor<2xcomplex<f32>>, tensor<2xf32>) {
  %v = arith.constant dense<[(1.0, 2.0), (-0.5, 3.0)]> : tensor<2xcomplex<f32>>
  %e0 = tensor.empty() : tensor<2xcomplex<f32>>
  %e1 = tensor.empty() : tensor<2xf32>
  %r:2 = linalg.generic {indexing_maps = [#i, #i, #i], iterator_types = ["parallel"]}
      ins(%v : tensor<2xcomplex<f32>>) outs(%e0, %e1 : tensor<2xcomplex<f32>>, tensor<2xf32>) {
  ^bb0(%z: complex<f32>, %o0: complex<f32>, %o1: f32):
    %unit = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
    %turned = complex.mul %z, %unit : complex<f32>
    %sum = complex.add %turned, %unit : complex<f32>
    %w = complex.div %sum, %z : complex<f32>
    %angle = complex.angle %unit : complex<f32>
    %real = complex.re %w : complex<f32>
    %scaled = arith.mulf %real, %angle : f32
    linalg.yield %w, %scaled : complex<f32>, f32
  } -> (tensor<2xcomplex<f32>>, tensor<2xf32>)
  return %r#0, %r#1 : tensor<2xcomplex<f32>>, tensor<2xf32>
}

// Far more points than the budget would allow one at a time.
func.func @nested_branches_at_size() -> tensor<i32> {
  %table = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
  %points = tensor.empty() : tensor<3000000xi1>
  %zero = arith.constant dense<0> : tensor<i32>
  %r = linalg.generic {indexing_maps = [#i, #all], iterator_types = ["reduction"]}
      ins(%points : tensor<3000000xi1>) outs(%zero : tensor<i32>) {
  ^bb0(%unused: i1, %sum: i32):
    %i = linalg.index 0 : index
    %c3 = arith.constant 3 : index
    %c40 = arith.constant 40 : index
    %n = arith.remui %i, %c40 : index
    %x = arith.index_cast %n : index to i32
    %is_small = arith.cmpi ult, %n, %c3 : index
    %term = scf.if %is_small -> i32 {
      %found = tensor.extract %table[%n] : tensor<3xi32>
      scf.yield %found : i32
    } else {
      %c32 = arith.constant 32 : i32
      %can_shift = arith.cmpi ult, %x, %c32 : i32
      %y = scf.if %can_shift -> i32 {
        %shifted = arith.shli %x, %x : i32
        %q = arith.divui %shifted, %x : i32
        scf.yield %q : i32
      } else {
        scf.yield %x : i32
      }
      scf.yield %y : i32
    }
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}
