# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python %s %if sanitizer %{ --uncapped-heap %}
"""Input past each limit of docs/options.md ends in a clear answer, under caps on heap and CPU."""

import json
import os
import resource
import subprocess
import sys
import unittest
from pathlib import Path

from support.tools import PRERUN_OPT

HEAP_BYTES, CPU_SECONDS = 256 << 20, 10
NEEDS_W = 'func.func @main(%w: tensor<1xi8> {prerun.param = "w"}) { return }'


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if "--uncapped-heap" not in sys.argv:
        resource.setrlimit(resource.RLIMIT_DATA, (HEAP_BYTES, HEAP_BYTES))


def run(model, options):
    # A thread's stack counts as heap, and a machine may have many cores.
    command = [PRERUN_OPT, f"--prerun={options}", "--mlir-disable-threading"]
    return subprocess.run(command, input=model, capture_output=True, text=True, preexec_fn=cap)


def write_header(text, data=b""):
    Path("p").write_bytes(len(text).to_bytes(8, "little") + text.encode() + data)


def header_of(shape, size):
    return json.dumps({"w": {"dtype": "I8", "shape": shape, "data_offsets": [0, size]}})


def function(body, result):
    return f"func.func @main() -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def iota(shape):
    result, indices = f"tensor<{shape}xindex>", range(shape.count("x") + 1)
    arguments = ", ".join(f"%i{i}: index" for i in indices)
    body = f"""%r = tensor.generate {{
      ^bb0({arguments}):
        %sum = arith.addi %i0, %i{indices[-1]} : index
        tensor.yield %sum : index
      }} : {result}"""
    return function(body, result)


def nested_regions(depth):
    opening = "".join(f"%r{i or ''} = scf.if %yes -> i1 {{\n" for i in range(depth))
    ending = "} else { scf.yield %yes : i1 }\n"
    closing = "".join(f"scf.yield %r{i} : i1 {ending}" for i in range(depth, 0, -1))
    innermost = f"%r{depth} = arith.constant false\n"
    return function(f"%yes = arith.constant true\n{opening}{innermost}{closing}", "i1")


class Limits(unittest.TestCase):
    def assert_refused(self, message, model=NEEDS_W, options="parameters=p"):
        done = run(model, options)
        self.assertEqual(done.returncode, 1, done.stderr[:2000])
        self.assertRegex(done.stderr, "error: .*" + message)

    def reasons(self, model, options="max-growth=inf"):
        """Why ops stay, in a run that succeeds."""
        done = run(model, options + " report=report.json")
        self.assertEqual(done.returncode, 0, done.stderr[:2000])
        ops = json.loads(Path("report.json").read_text())["ops"]
        return {op["reason"] for op in ops if op["outcome"] == "stayed"} - {"input-stayed"}

    def test_header_and_index_size(self):
        for name, start in ("p", (1 << 32).to_bytes(8, "little")), ("p.json", b"{"):
            with open(name, "wb") as file:
                file.write(start)
                file.truncate(5 << 30)
            self.assert_refused("limit", options=f"parameters={name}")
            Path(name).unlink()

    def test_json_nesting(self):
        deep = '{"w":' + "[" * 1_000_000
        write_header(deep)
        self.assert_refused("depth")
        Path("p.json").write_text(deep)
        self.assert_refused("depth", options="parameters=p.json")

    def test_parameter_rank(self):
        write_header(header_of([1] * 17, 1), b"x")
        self.assert_refused("rank above the limit of 16")

    def test_parameter_size(self):
        write_header(header_of([1 << 32] * 2, 0))
        self.assert_refused("'w'.*2\\^63")

    def test_tensor_rank(self):
        self.assertEqual(self.reasons(iota("1x" * 15 + "2")), set())
        self.assertEqual(self.reasons(iota("1x" * 16 + "2")), {"limit"})

    def test_shape_rank(self):
        def shape(rank):
            return function(f"%r = ts.build_shape {[1] * rank}", "!ts.shape")

        self.assertEqual(self.reasons(shape(64)), set())
        self.assert_refused("64", shape(65), "")

    def test_region_nesting(self):
        self.assertEqual(self.reasons(nested_regions(200)), set())
        self.assertEqual(self.reasons(nested_regions(300)), {"limit"})

    def test_endless_recursion(self):
        callee = """func.func private @f(%x: i32) -> i32 {
          %r = call @f(%x) : (i32) -> i32
          return %r : i32
        }"""
        caller = function("%x = arith.constant 1 : i32 %r = call @f(%x) : (i32) -> i32", "i32")
        self.assertLessEqual(self.reasons(callee + caller), {"limit"})
        self.assertEqual(run(callee + caller, "").stdout.count("call @f"), 2)

    def test_element_count(self):
        for shape in "1048576x1048576", f"{1 << 40}x{1 << 40}":
            for options in "", "max-growth=inf", "max-growth=inf max-work=inf":
                with self.subTest(shape=shape, options=options):
                    (reason,) = self.reasons(iota(shape), options)
                    self.assertIn(reason, ("max-growth", "max-work", "memory", "limit"))

    @unittest.skipIf("--uncapped-heap" in sys.argv, "it would succeed")
    def test_memory(self):
        self.assertEqual(self.reasons(iota("8192x8192")), {"memory"})

    @unittest.skipIf("--uncapped-heap" in sys.argv, "it needs the cap")
    def test_an_export_keeps_the_temporaries_of_split_off_the_heap(self):
        count, text = 300 << 20, "tensor<314572800x"
        entry = {"dtype": "F16", "shape": [count], "data_offsets": [0, 2 * count]}
        write_header(json.dumps({"w": entry}))
        os.truncate("p", os.path.getsize("p") + 2 * count)
        model = f"""#each = affine_map<(i) -> (i)>
          func.func @main(%x: {text}i8>, %w: {text}f16> {{prerun.param = "w"}}) -> {text}i8> {{
            %r = linalg.generic {{indexing_maps = [#each, #each], iterator_types = ["parallel"]}}
                ins(%w : {text}f16>) outs(%x : {text}i8>) {{
            ^bb0(%weight: f16, %input: i8):
              %byte = arith.fptosi %weight : f16 to i8
              %sum = arith.addi %input, %byte : i8
              linalg.yield %sum : i8
            }} -> {text}i8>
            return %r : {text}i8>
          }}"""
        done = run(model, "parameters=p export=out")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("arith.fptosi", done.stdout)
        os.remove("out")

    def test_a_long_body(self):
        """Thousands of terms share one long computation, and each becomes an input."""
        count, row = 6000, "tensor<1x2xf32>"
        body = "".join(f"%t{n + 1} = math.sqrt %t{n} : f32\n" for n in range(count))
        for n in range(count):
            body += f"%u{n} = math.sqrt %t{count} : f32\n"
            body += f"%s{n + 1} = arith.mulf %s{n}, %u{n} : f32\n"
        model = f"""func.func @main(%x: {row}) -> {row} {{
          %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
          %v = arith.constant dense<[[1.0, 2.0]]> : {row}
          %y = linalg.matmul ins(%x, %w : {row}, tensor<2x2xf32>) outs(%v : {row}) -> {row}
          %r = linalg.generic {{
              indexing_maps = [{", ".join(3 * ["affine_map<(i, j) -> (i, j)>"])}],
              iterator_types = ["parallel", "parallel"]}}
              ins(%y, %v : {row}, {row}) outs(%x : {row}) {{
          ^bb0(%s0: f32, %t0: f32, %unused: f32):
            {body} linalg.yield %s{count} : f32
          }} -> {row}
          return %r : {row}
        }}"""
        done = run(model, "")
        self.assertEqual(done.returncode, 0, done.stderr[:2000])
        self.assertNotIn("arith.mulf", done.stdout)

    def test_work(self):
        loop = f"""%zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %end = arith.constant {1 << 62} : index
          %r = scf.for %i = %zero to %end step %one iter_args(%a = %one) -> index {{
            %next = arith.muli %a, %i : index
            scf.yield %next : index
          }}"""
        self.assertEqual(self.reasons(function(loop, "index"), "max-work=1e5"), {"max-work"})


unittest.main(argv=sys.argv[:1])
