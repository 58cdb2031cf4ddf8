// No weight can move into these bodies, so their work is reported and the module is left alone.
// RUN: prerun-opt --allow-unregistered-dialect %s --prerun=report=%t.json -o %t
// RUN: prerun-opt --allow-unregistered-dialect %s | diff - %t
// RUN: %python -c "import json; print([(op['op'], op['reason']) for op in json.load(open('%t.json'))['ops'] if op['op'].startswith('math')])" | FileCheck %s

// CHECK-NOT: math.cos
// CHECK-DAG: ('math.sin', 'callee')
// CHECK-DAG: ('math.exp', 'sharded')
// CHECK-NOT: math.cos

!t = tensor<4xf32>
!shard = tensor<2xf32>

"util.func"() <{sym_name = "layer", function_type = (!t, !t) -> (!t, !t)}> ({
^bb0(%w: !t, %x: !t):
  %0 = math.sin %w : !t
  %1 = math.cos %x : !t
  "util.return"(%0, %1) : (!t, !t) -> ()
}) : () -> ()

"util.func"() <{sym_name = "main", function_type = (!t) -> !t}> ({
^bb0(%x: !t):
  %w = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !t
  %0:2 = "util.call"(%w, %x) <{callee = @layer}> : (!t, !t) -> (!t, !t)
  "util.return"(%0#0) : (!t) -> ()
}) : () -> ()

func.func @shard_map(%x: !t) -> (!t, !t) {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0, 3.0, 4.0]> : !t}> : () -> !t
  %0:2 = "sdy.manual_computation"(%w, %x) ({
  ^bb0(%v: !shard, %y: !shard):
    %1 = math.exp %v : !shard
    %2 = math.cos %y : !shard
    "sdy.return"(%1, %2) : (!shard, !shard) -> ()
  }) : (!t, !t) -> (!t, !t)
  return %0#0, %0#1 : !t, !t
}
