# Entry points that share a weight share its prepared form, and stay right in any order of calls.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import json
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.compare import differences
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import ToolError, prerun_opt

N = 160
W, B, A, S = (f"tensor<{shape}xf32>" for shape in (f"{N}x{N}", f"{N}x2", f"2x{N}", N))
CONST = "{prerun.const}"
random = np.random.default_rng(0)


def noise(*shape):
    return Tensor.of("f32", random.integers(1, 9, shape).astype(np.float64))


def named(name):
    return f'{{prerun.param = "{name}"}}'


def entry(name, rows, weights, before, after="", result="%y"):
    """Multiplies %x, the last argument, by the %m that `before` computes."""
    x = f"tensor<{rows}x{N}xf32>"
    return f"""
    func.func @{name}({weights}, %x: {x}) -> {x} {{
      {before}
      %zero = arith.constant dense<0.0> : {x}
      %y = linalg.matmul ins(%x, %m : {x}, {W}) outs(%zero : {x}) -> {x}
      {after.replace("ROWS", x)}
      return {result} : {x}
    }}"""


def both(*arguments):
    return entry("prefill", 4, *arguments) + entry("decode", 1, *arguments)


TRANSPOSE = f"""%e = tensor.empty() : {W}
      %m = linalg.transpose ins(%w : {W}) outs(%e : {W}) permutation = [1, 0]"""
MERGE = f"""%w = arith.constant {noise(N, N).dense()} : {W}
      %m = linalg.matmul ins(%b, %a : {B}, {A}) outs(%w : {W}) -> {W}"""
SCALE = f"""%f = tensor.empty() : ROWS
      %scales = linalg.broadcast ins(%s : {S}) outs(%f : ROWS) dimensions = [0]
      %z = arith.mulf %y, %scales : ROWS"""


def optimize(text, options=""):
    output = prerun_opt(text, f"--prerun=report=report.json {options}")
    return output, json.loads(Path("report.json").read_text())


def without_marks(text):
    """The oracle then takes every argument from the call."""
    return text.replace("prerun.param", "was.param")


def call(name, *weights):
    rows = {"prefill": [4], "decode": [1]}.get(name, [])
    return Call(name, [*weights, *(noise(count, N) for count in rows)])


class Sharing(unittest.TestCase):
    def test_the_code_is_linear_in_the_entry_points(self):
        def lines(count):
            entries = (entry(f"f{n}", 1, f"%w: {W} {named('w')}", TRANSPOSE) for n in range(count))
            return optimize("".join(entries))[0].count("\n")

        self.assertLess(lines(40), 10 * lines(4))

    def check(self, text, calls, num_globals):
        output, report = optimize(text)
        self.assertEqual(report["hoisted_globals"], num_globals)
        self.assertEqual(report["counts"]["stayed"], 0)
        self.assertEqual(prerun_opt(output, "--prerun"), output)
        # Once its _pre_run has run, a function writes no global, so that threads may call it.
        for name in "prefill", "decode":
            self.assertLessEqual(output.count(f"global_store @{name}_pre_run.due"), 1)
        answers = run_calls(Module.parse(without_marks(output)), calls, as_deployed=True)
        pairs = [pair for pair in zip(calls, answers) if not pair[0].function.endswith("_pre_run")]
        expected = run_calls(Module.parse(without_marks(text)), [each for each, _ in pairs])
        for position, ((_, answer), right) in enumerate(zip(pairs, expected)):
            self.assertFalse(differences(right, answer), position)
        return output

    def test_a_named_weight_is_hoisted_once(self):
        first, second, third = (noise(N, N) for _ in range(3))
        calls = [call("decode", first), call("prefill", first), call("decode", first)]
        # New weights for one function leave the other with its own.
        calls += [call("prefill_pre_run", second), call("decode", first), call("prefill", second)]
        calls += [call("decode_pre_run", third), call("prefill_pre_run", third)]
        calls += [call("prefill", third), call("decode", third)]
        self.check(both(f"%w: {W} {named('w')}", TRANSPOSE), calls, 1)

    def test_a_call_does_the_work_only_if_the_weights_differ(self):
        # A decoy shows whether a call reads the global or its arguments.
        first, second, decoy = ((noise(N, 2), noise(2, N)) for _ in range(3))
        x = noise(1, N)
        text = both(f"%b: {B} {CONST}, %a: {A} {CONST}", MERGE)
        calls = [Call("decode_pre_run", first), Call("prefill_pre_run", first)]
        calls += [Call("decode", [*decoy, x]), Call("prefill_pre_run", second)]
        calls += [Call("decode", [*decoy, x]), Call("decode_pre_run", second)]
        calls += [Call("decode", [*decoy, x])]
        answers = run_calls(Module.parse(optimize(text)[0]), calls, as_deployed=True)
        plain = [Call("decode", [*weights, x]) for weights in (first, decoy, second)]
        for right, answer in zip(run_calls(Module.parse(text), plain), answers[2::2]):
            self.assertFalse(differences(right, answer))

    def test_values_are_compared_by_their_bits(self):
        for element, one, other in ("f32", 0.0, -0.0), ("ui8", 1, 2), ("i1", 0, 1):
            type = f"tensor<2x2x{element}>"
            text = "".join(
                f"""func.func @{name}(%w: {type} {named("w")}) -> {type} {{
                  %e = tensor.empty() : {type}
                  %t = linalg.transpose ins(%w : {type}) outs(%e : {type}) permutation = [1, 0]
                  return %t : {type}
                }}"""
                for name in "fg"
            )
            weights = [Tensor.of(element, np.array([[one, one], [x, one]])) for x in (one, other)]
            with self.subTest(element):
                self.check(text, [Call(f, [w]) for f, w in zip("fg", weights)] * 2, 1)

    def test_other_weights_are_not_shared(self):
        first, second = noise(N, N), noise(N, N)
        calls = [call("prefill", first), call("decode", second)] * 2
        self.check(both(f"%w: {W} {CONST}", TRANSPOSE), calls, 2)
        text = entry("prefill", 4, f"%w: {W} {named('v')}", TRANSPOSE)
        self.check(text + entry("decode", 1, f"%w: {W} {named('w')}", TRANSPOSE), calls, 2)

    def test_a_called_function_gets_what_its_caller_passes(self):
        x = f"tensor<1x{N}xf32>"
        text = entry("prefill", 4, f"%w: {W} {named('w')}", TRANSPOSE)
        text += entry("layer", 1, f"%w: {W} {named('w')}", TRANSPOSE).replace("@", "private @")
        text += f"""
        func.func @decode(%w: {W} {CONST}, %x: {x}) -> {x} {{
          %y = call @layer(%w, %x) : ({W}, {x}) -> {x}
          return %y : {x}
        }}"""
        first, second = noise(N, N), noise(N, N)
        self.check(text, [call("prefill", first), call("decode", second)] * 2, 2)

    def test_adapters_that_may_differ_share_a_global(self):
        first, second, third = ((noise(N, 2), noise(2, N)) for _ in range(3))
        calls = [call("prefill", *first), call("decode", *second), call("decode", *second)]
        calls += [call("prefill", *first), call("decode_pre_run", *third), call("prefill", *first)]
        calls += [call("prefill_pre_run", *second), call("decode", *third)]
        calls += [call("prefill", *second)]
        self.check(both(f"%b: {B} {CONST}, %a: {A} {CONST}", MERGE), calls, 1)

    def test_a_scale_is_absorbed_into_one_weight(self):
        safetensors.write("in.safetensors", {"w": noise(N, N), "s": noise(N)})
        text = both(f"%m: {W} {named('w')}, %s: {S} {named('s')}", "", SCALE, "%z")
        _, report = optimize(text, "parameters=in.safetensors export=out.safetensors")
        self.assertEqual((report["counts"]["absorbed"], report["counts"]["stayed"]), (2, 0))
        self.assertEqual(report["exported_bytes"], 4 * N * N)


class Options(unittest.TestCase):
    PLAIN = """
    func.func @f(%a: f32, %b: f32) { return }
    func.func @g(%a: f32, %b: f32) { return }"""

    @classmethod
    def setUpClass(cls):
        Path("first.txt").write_text("w\n-\n")
        for name in "second.txt", "g:odd,name":
            Path(name).write_text("-\nw\n")

    def marked(self, options):
        """A letter for each argument, which is a capital if it has a mark."""
        output = prerun_opt(self.PLAIN, f"--const-propagate={options}")
        pieces = output.split("%arg")[1:]
        return "".join(c.upper() if "prerun." in p else c for c, p in zip("abab", pieces))

    def test_const_args(self):
        self.assertEqual(self.marked("entry=f,g const-args=1"), "aBaB")
        self.assertEqual(self.marked("const-args=f:0,1,g:1"), "ABaB")
        self.assertEqual(self.marked("entry=g const-args=0,f:1"), "aBAb")

    def test_param_names(self):
        self.assertEqual(self.marked("entry=f,g param-names=first.txt"), "AbAb")
        self.assertEqual(self.marked("entry=g,f param-names=first.txt,second.txt"), "aBAb")
        self.assertEqual(self.marked("param-names=f:first.txt,g:second.txt"), "AbaB")
        self.assertEqual(self.marked("entry=f param-names=g:odd,name"), "aBab")

    def test_mistakes(self):
        for options, message in [
            ("entry=f,h const-args=0", "entry=h names no function"),
            ("entry=f, const-args=0", "entry=f, names no function"),
            ("const-args=f:0,h:1", "const-args=h names no function"),
            ("const-args=f:0,g:", "is not a list"),
            ("const-args=f:0,g:2", "goes past the 2 arguments of @g"),
            ("entry=f param-names=first.txt,second.txt", "a file for each entry function"),
            ("param-names=f:first.txt,g:absent.txt", "absent.txt"),
            ("entry=f,g input-shapes=scalar", "input-shapes is for one function"),
            ("param-names=f:first.txt,g:second.txt report=link.json", "second.txt"),
        ]:
            Path("link.json").unlink(missing_ok=True)
            Path("link.json").symlink_to("second.txt")
            with self.subTest(options), self.assertRaisesRegex(ToolError, message):
                prerun_opt(self.PLAIN, f"--prerun={options}")
        self.assertEqual(Path("second.txt").read_text(), "-\nw\n")


unittest.main()
