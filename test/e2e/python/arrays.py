# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The arrays and parameter files of PyTorch, JAX, Flax and IREE, in and out."""

import unittest

import flax.linen
import flax.nnx
import gguf
import iree.runtime
import iree.turbine.aot as aot
import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import safetensors
import safetensors.torch
import torch

import prerun
from support.python_models import DOUBLING, WEIGHT, returning


def passed_through(parameters, shaped, name="w", **options):
    return prerun.optimize(returning(shaped, name), parameters, **options).parameters[name]


class PyTorch(unittest.TestCase):
    def test_state_dict(self):
        model = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.Linear(64, 32))
        model[1].weight = model[0].weight
        model.to(torch.bfloat16)
        for weights in model.state_dict(), model.state_dict(keep_vars=True):
            back = passed_through(weights, "32x64xbf16", "1.weight")
            self.assertEqual(back.ctypes.data, model[0].weight.data_ptr())
            self.assertTrue(torch.equal(torch.from_dlpack(back), model[0].weight))

    def test_layouts(self):
        weight = torch.tensor(WEIGHT.T.copy(), requires_grad=True).T
        result = prerun.optimize(DOUBLING, {"w": weight, "b": weight[:1].expand(32, 16)})
        np.testing.assert_array_equal(result.parameters["w.addf"], 2 * WEIGHT)
        np.testing.assert_array_equal(result.parameters["b"], WEIGHT[[0] * 32])
        numbers = torch.randn(256, dtype=torch.complex64).conj()
        back = passed_through({"w": numbers}, "256xcomplex<f32>")
        np.testing.assert_array_equal(back, numbers.resolve_conj())

    def test_small_floats(self):
        bits = (torch.arange(2048) % 120).to(torch.uint8)
        for dtype, shaped in [
            (torch.float8_e4m3fn, "2048xf8E4M3FN"),
            (torch.float4_e2m1fn_x2, "4096xf4E2M1FN"),
        ]:
            back = torch.from_dlpack(passed_through({"w": bits.view(dtype)}, shaped))
            self.assertEqual(back.dtype, dtype)
            self.assertTrue(torch.equal(back.view(torch.uint8), bits))

    def test_a_write_changes_nothing_else(self):
        mapped = passed_through({"w": WEIGHT}, "32x16xf32", export="mapped.safetensors")
        torch.from_dlpack(mapped).zero_()
        np.testing.assert_array_equal(mapped, WEIGHT)

    def test_refusals(self):
        for tensor in torch.empty(32, 16, device="meta"), torch.eye(32, 16).to_sparse():
            with self.assertRaisesRegex(prerun.Error, "'w' cannot be read"):
                passed_through({"w": tensor}, "32x16xf32")

    def test_safetensors(self):
        safetensors.torch.save_file({"w": torch.tensor(WEIGHT)}, "in.safetensors")
        with safetensors.safe_open("in.safetensors", "pt") as file:
            np.testing.assert_array_equal(passed_through(file, "32x16xf32"), WEIGHT)


class Jax(unittest.TestCase):
    def test_flax_trees(self):
        dense = flax.linen.Dense(32, param_dtype=jnp.bfloat16)
        variables = dense.init(jax.random.key(0), jnp.ones(64))
        for tree in variables, flax.core.freeze(variables):
            back = passed_through(tree, "64x32xbf16", "params.kernel")
            self.assertEqual(
                back.ctypes.data, variables["params"]["kernel"].unsafe_buffer_pointer()
            )
        linear = flax.nnx.Linear(64, 32, rngs=flax.nnx.Rngs(0))
        back = passed_through(flax.nnx.state(linear), "64x32xf32", "kernel")
        self.assertEqual(back.ctypes.data, linear.kernel[...].unsafe_buffer_pointer())

    def test_small_types(self):
        for name, element in [
            ("bfloat16", "bf16"),
            ("float8_e5m2", "f8E5M2"),
            ("float4_e2m1fn", "f4E2M1FN"),
        ]:
            array = (np.arange(4096) % 7 - 3).astype(getattr(ml_dtypes, name))
            for given in array, jnp.asarray(array):
                back = passed_through({"w": given}, f"4096x{element}")
                self.assertEqual((back.dtype, back.tobytes()), (array.dtype, array.tobytes()))
                self.assertEqual(np.asarray(jax.jit(lambda x: x)(back)).tobytes(), array.tobytes())
            if name != "float4_e2m1fn":
                self.assertEqual(np.asarray(jnp.from_dlpack(back)).tobytes(), array.tobytes())


class Files(unittest.TestCase):
    def test_irpa(self):
        weights = torch.tensor(WEIGHT).to(torch.bfloat16)
        builder = aot.ParameterArchiveBuilder()
        builder.add_tensor("w", weights)
        builder.save("weights.irpa")
        index = iree.runtime.ParameterIndex()
        index.load("weights.irpa")
        for opened in aot.ParameterArchive("weights.irpa"), index:
            back = passed_through(opened, "32x16xbf16")
            self.assertTrue(torch.equal(torch.from_dlpack(back), weights))
        with self.assertRaisesRegex(prerun.Error, "would overwrite an input"):
            passed_through(index, "32x16xbf16", output="weights.irpa")

    def test_gguf(self):
        writer = gguf.GGUFWriter("weights.gguf", "test")
        halves = WEIGHT.astype(ml_dtypes.bfloat16)
        writer.add_tensor("w", WEIGHT)
        writer.add_tensor("h", halves.view(np.uint8), raw_dtype=gguf.GGMLQuantizationType.BF16)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        reader = gguf.GGUFReader("weights.gguf")
        self.assertTrue(np.shares_memory(passed_through(reader, "32x16xf32"), reader.data))
        np.testing.assert_array_equal(passed_through(reader, "32x16xbf16", "h"), halves)


unittest.main()
