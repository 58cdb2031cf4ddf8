# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Prefixes, `rename=`, tied weights, stripped resources, and what an error says of missing ones."""

import json
import re
import unittest
from pathlib import Path

import numpy as np

from support import safetensors
from support.checkpoints import CheckpointTest, model_of, save
from support.tensors import Tensor

ONE, TWO = "parameters=1.safetensors", "parameters=1.safetensors,2.safetensors"
MATRIX = Tensor.of("f32", np.arange(512).reshape(32, 16))


class Names(CheckpointTest):
    def suggestion(self, model, options):
        return re.search(r"give (rename=\S+)", self.error(model, options))[1]

    def test_one_prefix_is_added_or_dropped(self):
        save("1.safetensors", {"model.a": 1, "model.b.c": 2, "head": 3, "ema.a": 9})
        self.assertEqual(self.numbers(["a", "b.c", "head"], ONE), [1, 2, 3])
        self.assertEqual(self.numbers(["x.y.model.a", "x.y.head"], ONE), [1, 3])

    def test_two_prefixes_that_fit_are_an_error(self):
        save("1.safetensors", {"model.a": 1, "ema.a": 2})
        self.assertRegex(self.error(model_of(["a"]), ONE), r"rename=\*:model\.\* or rename=\*:ema")
        self.assertEqual(self.numbers(["a"], ONE + " rename=*:ema.*"), [2])
        save("1.safetensors", {"model.a": 1, "vision.a": MATRIX})
        self.assertEqual(self.numbers(["a"], ONE), [1])

    def test_a_prefix_never_fills_a_gap_with_another_tensor(self):
        for stored, names in [
            (["w"], ["w", "ema.w"]),
            (["layer.w"], ["layer.w", "w"]),
            (["a", "teacher.a", "teacher.b"], ["a", "b"]),
            (["a", "b", "c", "aux.d"], ["a", "b", "c", "d"]),
        ]:
            save("1.safetensors", dict.fromkeys(stored, 1))
            self.assertIn(f"'{names[-1]}' is not in", self.error(model_of(names), ONE))

    def test_each_source_has_its_own_prefix(self):
        save("1.safetensors", {"a": 1, "b": 2, "c": 3})
        save("2.safetensors", {"model.b": 4})
        self.assertEqual(self.numbers(["a", "b", "c"], TWO), [1, 4, 3])

    def test_a_later_source_overrides_or_says_why_not(self):
        save("1.safetensors", {"a": 1, "b": 2, "c": 3})
        model = model_of(["a", "b", "c"])
        save("2.safetensors", {"other": 4})
        self.assertIn("none of the tensors of '2.safetensors' is used", self.error(model, TWO))
        save("2.safetensors", {"a": 4, "b": 5, "model.c": 6})
        self.assertIn("rename=c:c or rename=c:model.c", self.error(model, TWO))
        self.assertEqual(self.numbers(["a", "b", "c"], TWO + " rename=c:c"), [4, 5, 3])
        save("2.safetensors", {"d": 7})
        self.assertEqual(self.numbers(["b", "d"], TWO + " rename=d:a"), [2, 7])

    def test_rules(self):
        save("1.safetensors", {"x.a": 1, "x.b": 2, "y.b": 3, "dense/kernel:0": 4, "exact": 5})
        for names, rules, numbers in [
            (["x.a", "x.b"], "x.a:x.b,x.b:x.a", [2, 1]),
            (["m.a", "m.b"], "m.*:x.*,m.b*:y.b*", [1, 3]),
            (["m.a", "m.b"], "m.b:y.b,m.*:x.*", [1, 3]),
            (["w", "k:0"], "w:dense/kernel:0,k:0:exact", [4, 5]),
            (["dense/kernel"], "*:*:0", [4]),
            (["x.in.a"], "*.in.*:*.*", [1]),
        ]:
            self.assertEqual(self.numbers(names, f"{ONE} rename={rules}"), numbers)
        for rules, message in {
            "w": "is not NAME:STORED",
            "w*:x.a": "as many *",
            "w:x.a,w:x.b": "two stored names",
            "w:x.a,": "empty rule",
            "w:x.a,typo:x.b": "rename=typo:x.b applies to no parameter",
            "w:typo hoist=true": "rename=w:typo leads to no tensor",
            "w:x.a,exact=true": "runs into another option",
        }.items():
            self.assertIn(message, self.error(model_of(["w", "x.b"]), f"{ONE} rename={rules}"))
        self.assertIn("needs parameters=", self.error(model_of(["w"]), "rename=w:x"))

    def test_a_peft_adapter_on_a_base(self):
        save("1.safetensors", {"model.norm.weight": 1, "model.0.q.weight": 2, "model.0.q.bias": 3})
        wrapped = "base_model.model.model."
        save("2.safetensors", {f"{wrapped}0.q.lora_{m}.weight": ord(m) for m in "AB"})
        tails = ["base_layer.weight", "base_layer.bias", "lora_A.default.weight"]
        tails += ["lora_B.default.weight"]
        names = [wrapped + "norm.weight"] + [f"{wrapped}0.q.{tail}" for tail in tails]
        rename = self.suggestion(model_of(names), TWO)
        self.assertEqual(rename, "rename=*.base_layer.*:*.*,*.default.*:*.*")
        self.assertEqual(self.numbers(names, f"{TWO} {rename}"), [1, 2, 3, 65, 66])

    def test_a_head_that_an_adapter_saved(self):
        save("1.safetensors", {"body.w": 1, "head.w": 2})
        save("2.safetensors", {"base_model.model.head.w": 3})
        names = ["base_model.model.body.w", "base_model.model.head.modules_to_save.default.w"]
        rename = self.suggestion(model_of(names), TWO)
        self.assertEqual(self.numbers(names, f"{TWO} {rename}"), [1, 3])

    def test_another_prefix_or_ending_is_suggested(self):
        save("1.safetensors", {"bert.0.w": 1, "bert.1.w": 2})
        self.assertEqual(self.suggestion(model_of(["m.0.w", "m.1.w"]), ONE), "rename=m.*:bert.*")
        model = model_of(["bert.0.weight", "bert.1.weight"])
        self.assertEqual(self.suggestion(model, ONE), "rename=*.weight:*.w")

    def test_renamed_parts_of_layers_are_suggested(self):
        parts = {"q_proj": "self.query", "k_proj": "self.key", "o_proj": "output.dense"}
        pairs = [(layer, part, end) for layer in (0, 1) for part in parts for end in ("w", "b")]
        stored = [f"encoder.layer.{layer}.{parts[part]}.{end}" for layer, part, end in pairs]
        save("1.safetensors", {name: i for i, name in enumerate(stored)})
        names = [f"layers.{layer}.attention.{part}.{end}" for layer, part, end in pairs]
        rename = self.suggestion(model_of(names), ONE)
        self.assertEqual(self.numbers(names, f"{ONE} {rename}"), list(range(len(names))))

    def test_no_rule_is_suggested_on_a_toss(self):
        for stored, names in [
            (["ln.gamma", "ln.beta"], ["ln.weight", "ln.bias"]),
            (["h.0.before.w", "h.0.after.w"], ["h.0.ln1.w", "h.0.ln2.w"]),
            (["embed.bias"], ["embed.bias", "h.0.out_proj.bias"]),
        ]:
            save("1.safetensors", dict.fromkeys(stored, 1))
            self.assertNotIn("rename=", self.error(model_of(names), ONE))

    def test_tied_weights_share_one_value(self):
        ties = {"format": "pt", "head.weight": "embed.weight"}
        save("1.safetensors", {"embed.weight": MATRIX}, ties)
        model = model_of(dict.fromkeys(["m.embed.weight", "m.head.weight"], str(MATRIX.type)))
        self.assertEqual(self.output(model, ONE).count(MATRIX.data.hex().upper()), 1)
        for result in self.results(model, ONE + " export=out.safetensors"):
            self.assertEqual(result.data, MATRIX.data)
        self.assertEqual(len(safetensors.read("out.safetensors")), 1)
        exported = Path("out.safetensors").read_bytes()
        self.assertIn(b'"format":"pt"', exported)
        self.assertNotIn(b'"head.weight"', exported)

    def test_a_tied_global_folds(self):
        model = """
        ml_program.global private @embed.weight(#ml_program.extern) : !w
        ml_program.global private @head.weight(#ml_program.extern) : !w
        func.func @main() -> (!w, tensor<16x32xf32>) {
          %embed = ml_program.global_load_const @embed.weight : !w
          %head = ml_program.global_load_const @head.weight : !w
          %t = tosa.transpose %head {perms = array<i32: 1, 0>} : (!w) -> tensor<16x32xf32>
          return %embed, %t : !w, tensor<16x32xf32>
        }""".replace(
            "!w", str(MATRIX.type)
        )
        save("1.safetensors", {"embed.weight": MATRIX}, {"head.weight": "embed.weight"})
        embed, head = self.results(model, ONE)
        np.testing.assert_array_equal(embed.numbers, MATRIX.numbers)
        np.testing.assert_array_equal(head.numbers, MATRIX.numbers.T)

    def test_a_tied_weight_follows_an_override(self):
        save("1.safetensors", {"embed": 1, "x": 0}, {"head": "embed"})
        save("2.safetensors", {"model.embed": 2})
        self.assertEqual(self.numbers(["embed", "head"], TWO), [2, 2])
        self.assertEqual(self.numbers(["embed", "out"], TWO + " rename=out:embed"), [2, 2])
        save("2.safetensors", {"head": 3})
        self.assertEqual(self.numbers(["embed", "head"], TWO), [1, 3])

    def test_a_tied_weight_that_was_left_out_is_suggested(self):
        save("1.safetensors", {"wte.weight": 1, "wpe.weight": 2, "h.0.weight": 3})
        names = [f"transformer.{name}.weight" for name in ("wte", "wpe", "h.0")]
        names.append("lm_head.weight")
        rename = self.suggestion(model_of(names), ONE)
        self.assertEqual(rename, "rename=lm_head.weight:wte.weight")
        self.assertEqual(self.numbers(names, f"{ONE} {rename}"), [1, 2, 3, 1])

    def test_every_problem_is_listed(self):
        stored = {f"layer.{i}.weight": i for i in range(300)}
        save("1.safetensors", {**stored, "wide": MATRIX, "whole": Tensor.of("i32", [1, 2])})
        names = [f"layer.{i}.weigth" for i in range(300)] + ["wide", "whole"]
        error = self.error(model_of(names), ONE)
        self.assertEqual(error.count("error:"), 1)
        for i in range(300):
            self.assertIn(f"'layer.{i}.weigth' is missing; nearest is 'layer.{i}.weight'\n", error)
        self.assertIn("'wide' in '1.safetensors' is 32x16xfloat32, but the model expects", error)
        self.assertIn("'whole' in '1.safetensors' is 2xint32, but the model expects", error)

    def test_hoisting_leaves_missing_ones_for_run_time(self):
        model = """
        ml_program.global private @late(#ml_program.extern<!w>) : !w
        func.func @main(%x: !w, %a: !w {prerun.param = "a"}, %b: !w {prerun.param = "b"}) -> !w {
          %late = ml_program.global_load_const @late : !w
          %0 = arith.addf %a, %b : !w
          %1 = arith.mulf %0, %late : !w
          %2 = arith.mulf %1, %x : !w
          return %2 : !w
        }""".replace(
            "!w", str(MATRIX.type)
        )
        save("1.safetensors", {"model.a": MATRIX})
        for export in ("", " export=out.safetensors"):
            text = self.output(model, f"{ONE} hoist=true report=report.json{export}")
            self.assertRegex(text, r"(?s)func.func[a-z ]* @main_pre_run.*arith.addf")
            self.assertIn("global private @late(#extern)", text)
            self.assertNotIn('prerun.param = "a"', text)
            listed = json.loads(Path("report.json").read_text())["parameters"]
            matches = {each["name"]: each["match"] for each in listed}
            self.assertEqual(matches, {"late": "missing", "a": "prefix", "b": "missing"})
        self.assertEqual(safetensors.read("out.safetensors").keys(), {"a"})
        for wrong in ({"other": 1}, {"a": 1}):
            save("1.safetensors", wrong)
            self.assertIn("'a'", self.error(model, f"{ONE} hoist=true"))


def stripped(*keys):
    lines = [f'%{i} = arith.constant dense_resource<"{key}"> : !v' for i, key in enumerate(keys)]
    results, types = ", ".join(f"%{i}" for i in range(len(keys))), ", ".join(["!v"] * len(keys))
    body = "\n".join([*lines, f"return {results} : {types}"])
    return f"!v = tensor<2xf32>\nfunc.func @main() -> ({types}) {{\n{body}\n}}"


class StrippedResources(CheckpointTest):
    def test_keys_in_other_spellings(self):
        save("1.safetensors", {"a.w": 1, "onnx::MatMul_7": 2, "b.w": 3, "c": 4, "c_1": 5})
        results = self.results(stripped("a.w", "_onnx__MatMul_7", "b.w_1", "c_1"), ONE)
        self.assertEqual([result.numbers[0] for result in results], [1, 2, 3, 5])
        for keys in (("a.w", "a.w_1"), ("a.w_2", "a.w_1")):
            self.assertIn("'a.w_1'", self.error(stripped(*keys), ONE))
        self.assertIn("__elided__", self.output(stripped("c", "__elided__"), ONE))

    def test_constants_and_globals_of_any_dialect(self):
        model = """
        ml_program.global private @named(dense_resource<torch_tensor_32_16_torch.float32> : !w) : !w
        memref.global "private" constant @buffer : memref<32x16xf32> = dense_resource<b>
        func.func @main() -> (!w, !w, !w) {
          %0 = ml_program.global_load_const @named : !w
          %1 = "tosa.const"() <{values = dense_resource<c> : !w}> : () -> !w
          %2 = "other.constant"() <{value = dense_resource<d> : !w}> : () -> !w
          return %0, %1, %2 : !w, !w, !w
        }""".replace(
            "!w", str(MATRIX.type)
        )
        values = {name: MATRIX.numbers % 16 + i for i, name in enumerate(["named", "b", "c", "d"])}
        for element in ("f32", "bf16"):
            save("1.safetensors", {name: Tensor.of(element, values[name]) for name in values})
            for export in ("", " export=out.safetensors"):
                text = self.output(model, ONE + export, "--allow-unregistered-dialect")
                exported = safetensors.read("out.safetensors") if export else {}
                self.assertEqual(exported.keys(), {"named", "c"} if export else set())
                for name, numbers in values.items():
                    data = Tensor.of("f32", numbers).data
                    if name in exported:
                        self.assertEqual(exported[name].data, data)
                    else:
                        self.assertIn(data.hex().upper(), text)


unittest.main()
