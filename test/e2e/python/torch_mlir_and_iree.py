# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Modules of torch-mlir and IREE come back as they went in, and IREE gives PyTorch's answers."""

import io
import unittest
from unittest import mock

import iree.compiler
import iree.compiler.ir
import iree.runtime
import iree.turbine.aot as aot
import numpy as np
import torch
import torch_mlir.fx
import torch_mlir.ir

import prerun
from prerun._job import Job
from prerun.frontends.iree import ADAPTER as IREE
from prerun.frontends.torch_mlir import ADAPTER as TORCH_MLIR


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = torch.nn.Conv2d(16, 64, 3), torch.nn.BatchNorm2d(64)
        self.norm.running_var.uniform_(0.5, 2)
        self.linear = torch.nn.Linear(64, 256)
        self.register_buffer("mask", torch.rand(4, 256) > 0.5)
        self.register_buffer("halves", torch.rand(4, 256).to(torch.bfloat16))

    def forward(self, x):
        x = torch.relu(self.norm(self.conv(x))).flatten(2).transpose(1, 2)
        return torch.where(self.mask, self.linear(x), self.halves.float())


torch.manual_seed(0)
MODEL, INPUT = Model().eval(), torch.rand(1, 16, 4, 4)


def bytecode_of(module):
    file = io.BytesIO()
    module.operation.write_bytecode(file)
    return file.getvalue()


def check_answer(compiled):
    config = iree.runtime.Config("local-sync")
    module = iree.runtime.VmModule.copy_buffer(config.vm_instance, compiled)
    answer = iree.runtime.load_vm_module(module, config).main(INPUT.numpy()).to_host()
    np.testing.assert_allclose(answer, MODEL(INPUT).detach(), atol=1e-5)


def compile_in_iree(source):
    flags = ["--iree-llvmcpu-target-cpu=generic"]
    return iree.compiler.compile_str(source, target_backends=["llvm-cpu"], extra_args=flags)


def optimize_without_weights_in_text(model):
    """The convolution's filter alone is 72 KiB in hex."""
    texts = []
    parse, print_with_blobs = Job.parse, Job.print_with_blobs
    with mock.patch.multiple(
        Job,
        parse=lambda job, text, *rest: texts.append(text) or parse(job, text, *rest),
        print_with_blobs=lambda *call: texts.append((out := print_with_blobs(*call))[0]) or out,
    ):
        result = prerun.optimize(model)
    assert texts and not any(b'"0x' in text for text in texts)
    return result


class TorchMlir(unittest.TestCase):
    def test_modules(self):
        for dialect in "torch", "linalg-on-tensors", "tosa":
            with self.subTest(dialect):
                module = torch_mlir.fx.export_and_import(MODEL, INPUT, output_type=dialect)
                before = str(module)
                result = optimize_without_weights_in_text(module)
                self.assertEqual(str(module), before)
                self.assertIsInstance(result.module, torch_mlir.ir.Module)
                if dialect != "torch":
                    self.assertIn("torch_tensor_4_256_torch.bfloat16", str(result.module))
                    self.assertTrue(result.report.counts["absorbed"])
                generic = result.module.operation.get_asm(print_generic_op_form=True)
                check_answer(compile_in_iree(generic))
                for source in before, bytecode_of(module):
                    other = prerun.optimize(source)
                    self.assertIsInstance(other.module, type(source))
                    self.assertEqual(other.report.counts, result.report.counts)
                    torch_mlir.ir.Module.parse(other.module, TORCH_MLIR.new_context())


class Iree(unittest.TestCase):
    def test_export_output(self):
        exported = aot.export(MODEL, args=(INPUT,))
        before = str(exported.mlir_module)
        result = optimize_without_weights_in_text(exported)
        self.assertIsInstance(result.module, aot.ExportOutput)
        self.assertEqual(str(exported.mlir_module), before)
        del exported
        check_answer(result.module.compile(None).map_memory())
        self.assertEqual(prerun.optimize(before).report.counts, result.report.counts)

    def test_check_runs_ops_that_never_fold(self):
        model = torch.nn.Sequential(MODEL, torch.nn.GELU("tanh"), torch.nn.AdaptiveAvgPool1d(1))
        report = prerun.optimize(aot.export(model, args=(INPUT,)), check=True).report
        self.assertIn("result 0 is the same bit for bit", str(report))

    def test_after_import(self):
        exported = aot.export(MODEL, args=(INPUT,))
        exported.import_to("iree_internal")
        result = optimize_without_weights_in_text(exported.mlir_module)
        self.assertIsInstance(result.module, iree.compiler.ir.Operation)
        self.assertTrue(result.report.counts["folded"])
        check_answer(compile_in_iree(bytecode_of(result.module)))

    def test_tosa_in_its_newest_syntax(self):
        tosa = torch_mlir.fx.export_and_import(MODEL, INPUT, output_type="tosa")
        generic = tosa.operation.get_asm(print_generic_op_form=True)
        module = iree.compiler.ir.Module.parse(generic, iree.compiler.ir.Context())
        for model in module, str(module), bytecode_of(module):
            result = prerun.optimize(model)
            self.assertEqual(result.report.counts, prerun.optimize(tosa).report.counts)
            printed = bytecode_of(result.module) if model is module else result.module
            check_answer(compile_in_iree(printed))

    def test_unusual_constants(self):
        numbers = ", ".join(f"({i}.0, 1.0)" for i in range(200))
        text = f"""util.global @complex = dense<[{numbers}]> : tensor<200xcomplex<f32>>
        util.global @odd {{a.b = array<f16: 1.0>}} = dense<{list(range(600))}> : tensor<600xi24>
        util.global @nibbles = dense<{[-8, 7, -1] * 400}> : tensor<1200xi4>
        util.global @wide = dense<{list(range(200))}> : tensor<200xi128>
        util.global @twelve = dense<{list(range(-300, 300))}> : tensor<600xi12>
        util.global @deep = dense<"0x{"0102" * 600}"> : tensor<{"1x" * 16}1200xi8>
        util.global @mask = dense<{[1, 0, 0] * 40}> : tensor<120xi1>
        util.global @halves = dense<{[1.5, 2.0] * 400}> : tensor<800xbf16>"""
        module = iree.compiler.ir.Module.parse(text, iree.compiler.ir.Context())
        self.assertEqual(str(prerun.optimize(module).module), str(module))

    def test_names_cross_as_they_are(self):
        text = """func.func @main(%x: f32) attributes {newer_mlir.a = "newer_mlir.text"} {
          %0 = arith.flush_denormals %x {a.b = "newer_mlir.arith.flush_denormals"} : f32
          return loc("newer_mlir.place")
        }
        util.global @stripped = dense_resource<w> : tensor<4xf32>
        util.global @numbered = dense_resource<w_1> : tensor<4xf32>
        util.global @elided = dense_resource<__elided__> : tensor<4xf32>
        util.global @elided_too = dense_resource<__elided__> : tensor<8xi24>
        util.global @lookalike = dense_resource<prerun_blob_0> : tensor<f32>
        util.global @whole = dense_resource<k> : tensor<f32>
        {-# dialect_resources: {builtin: {k: "0x040000000000803F"}} #-}"""
        module = iree.compiler.ir.Module.parse(text, iree.compiler.ir.Context())
        before = module.operation.get_asm(enable_debug_info=True)
        after = prerun.optimize(module).module.operation.get_asm(enable_debug_info=True)
        self.assertEqual(after, before)
        self.assertEqual(prerun.optimize(before).module, before)

    def test_what_only_a_newer_mlir_has(self):
        text = """func.func @main() -> (f32, f32, f32, i32) {
          %one = arith.constant 1.0 : f32
          %tiny = arith.constant 1.0e-10 : f32
          %up = arith.addf %one, %tiny upward : f32
          %two = arith.addf %one, %one {a, mark} : f32
          %flushed = arith.flush_denormals %tiny : f32
          %byte = arith.constant 5 : i8
          %wide = arith.extui %byte nneg : i8 to i32
          return %up, %two, %flushed, %wide : f32, f32, f32, i32
        }
        func.func @other(%x: i8) -> i32 {
          %wide = arith.extui %x nneg : i8 to i32
          return %wide : i32
        }"""
        for model in text, iree.compiler.ir.Module.parse(text, iree.compiler.ir.Context()):
            printed = str(prerun.optimize(model).module)
            for part in "upward", "2.000000e+00", "arith.flush_denormals", "5 : i32", "nneg":
                self.assertIn(part, printed)
            self.assertNotIn("newer", printed)


class Lowerings(unittest.TestCase):
    SCRATCH = """
    func.func @f(%w: !torch.vtensor<[2,3],f32>) -> !torch.vtensor<[3,2],f32> {
      %0 = torch.aten.t %w : !torch.vtensor<[2,3],f32> -> !torch.vtensor<[3,2],f32>
      return %0 : !torch.vtensor<[3,2],f32>
    }"""
    UNKNOWN = 'torch.operator "torch.unknown"(%w) : (!torch.vtensor<[2,3],f32>)'

    def lower(self, adapter, text):
        """Does what the pass does with a PrerunLowering."""
        job = Job()

        def work():
            transfer = adapter.connect(job, context := adapter.new_context())
            lowered = transfer.lower(job.own(transfer.send(adapter.parse(text, context).operation)))
            return lowered and job.print(job.own(lowered), 0).decode()

        return job.complete(work)

    def test_callbacks(self):
        for adapter in TORCH_MLIR, IREE:
            lowered = self.lower(adapter, self.SCRATCH)
            self.assertIn("@f(%arg0: tensor<2x3xf32>) -> tensor<3x2xf32>", lowered)
            self.assertNotIn("torch.", lowered)
            unknown = self.SCRATCH.replace(
                "torch.aten.t %w : !torch.vtensor<[2,3],f32>", self.UNKNOWN
            )
            self.assertIsNone(self.lower(adapter, unknown))


unittest.main()
