!v = tensor<2xf32>

func.func @twice(%a: !v) -> !v attributes {lowers = "toy.twice"} {
  %r = call @add(%a, %a) : (!v, !v) -> !v
  return %r : !v
}
func.func private @add(%a: !v, %b: !v) -> !v {
  %r = arith.addf %a, %b : !v
  return %r : !v
}
func.func @ones() -> !v attributes {lowers = "toy.ones"} {
  %r = arith.constant dense<1.0> : !v
  return %r : !v
}
func.func @noise(%a: !v) -> !v attributes {lowers = "toy.noise"} {
  %r = call @external(%a) : (!v) -> !v
  return %r : !v
}
func.func private @external(!v) -> !v
func.func @half_lowered(%a: !v) -> !v attributes {lowers = "toy.half_lowered"} {
  %r = "toy.half_lowered"(%a) : (!v) -> !v
  return %r : !v
}
func.func @retyped(%a: !v) -> tensor<2xi32> attributes {lowers = "toy.retyped", from = (!v) -> !v} {
  %r = arith.bitcast %a : !v to tensor<2xi32>
  return %r : tensor<2xi32>
}
func.func @apply(%a: !v, %captured: !v) -> !v attributes {lowers = "toy.apply"} {
  %r = arith.subf %a, %captured : !v
  return %r : !v
}
