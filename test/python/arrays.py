# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Arrays as `parameters=`, and those that come back."""

import ctypes
import gc
import os
import pickle
import unittest
import weakref

import numpy as np

import prerun
from support.python_models import DOUBLING, WEIGHT, returning

READ_ONLY, IS_COPIED = 1, 2


def passed_through(array, shaped):
    return prerun.optimize(returning(shaped), {"w": array}).parameters["w"]


class Exporter:
    """Has nothing but DLPack, as the arrays of other libraries do."""

    def __init__(self, array, **arguments):
        self.array, self.arguments = array, arguments

    def __dlpack__(self, **arguments):
        return self.array.__dlpack__(**self.arguments, **arguments)

    def __dlpack_device__(self):
        return 1, 0


def flags_and_data(capsule):
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return tuple((ctypes.c_uint64 * 5).from_address(pointer_of(capsule, b"dltensor_versioned"))[3:])


class Inputs(unittest.TestCase):
    def test_layouts(self):
        unaligned = np.frombuffer(b"x" + WEIGHT.tobytes(), np.float32, offset=1).reshape(32, 16)
        padded = np.zeros((32, 16), [("w", "f4"), ("pad", "i1")])
        padded["w"] = WEIGHT
        for array in (
            WEIGHT,
            np.asfortranarray(WEIGHT),
            WEIGHT[::-1, ::-1],
            np.broadcast_to(WEIGHT[0], (32, 16)),
            WEIGHT.astype(">f4"),
            unaligned,
            padded["w"],
            Exporter(WEIGHT.copy().T.copy().T),
        ):
            values = getattr(array, "array", array)
            result = prerun.optimize(DOUBLING, {"w": array, "b": array})
            np.testing.assert_array_equal(result.parameters["w.addf"], 2 * values)
            np.testing.assert_array_equal(result.parameters["b"], values)

    def test_types(self):
        types = {"i1": bool, "ui8": "u1", "i64": "i8", "f16": "f2", "complex<f32>": "c8"}
        for name, dtype in types.items():
            array = (np.arange(16384) % 3).astype(dtype)
            back = passed_through(array, f"16384x{name}")
            self.assertEqual((back.dtype, back.tobytes()), (array.dtype, array.tobytes()))

    def test_a_result_has_its_own_export(self):
        """Although the arrays are made only when they are asked for."""
        first = prerun.optimize(DOUBLING, {"w": WEIGHT, "b": WEIGHT}, export="same.safetensors")
        prerun.optimize(DOUBLING, {"w": -WEIGHT, "b": WEIGHT}, export="same.safetensors")
        for result in pickle.loads(pickle.dumps(first)), first:
            np.testing.assert_array_equal(result.parameters["w.addf"], 2 * WEIGHT)

    def test_no_copy(self):
        first = passed_through(WEIGHT, "32x16xf32")
        self.assertTrue(np.shares_memory(first, WEIGHT))
        again = passed_through(Exporter(first, copy=False), "32x16xf32")
        self.assertTrue(np.shares_memory(again, WEIGHT))

    def test_trees_and_lists(self):
        tree = {"params": {"layers": [None, {"w": WEIGHT}]}, ("a", "b"): WEIGHT}
        for name in "params.layers.1.w", "a.b":
            self.assertEqual(
                list(prerun.optimize(returning("32x16xf32", name), tree).parameters), [name]
            )
        prerun.optimize(DOUBLING, {"w": WEIGHT, "b": WEIGHT}, export="first.safetensors")
        result = prerun.optimize(DOUBLING, ["first.safetensors", {"w": WEIGHT}, {"w": -WEIGHT}])
        np.testing.assert_array_equal(result.parameters["w.addf"], -2 * WEIGHT)
        np.testing.assert_array_equal(result.parameters["b"], WEIGHT)

    def test_a_file_beside_arrays_is_read_as_a_file(self):
        os.mkdir("folder")
        prerun.optimize(
            returning("32x16xf32", "m.b"), {"m.b": -WEIGHT}, export="folder/m.safetensors"
        )
        result = prerun.optimize(DOUBLING, ["folder", {"net.w": WEIGHT}])
        np.testing.assert_array_equal(result.parameters["b"], -WEIGHT)
        files = {entry["stored_name"]: entry.get("file") for entry in result.report.parameters}
        self.assertEqual(files, {"net.w": None, "m.b": "folder/m.safetensors"})

    def test_another_modules_export_is_refused_beside_arrays(self):
        own = prerun.optimize(DOUBLING, {"w": WEIGHT, "b": WEIGHT}, export="own.safetensors")
        prerun.optimize(DOUBLING, {"w": -WEIGHT, "b": WEIGHT}, export="twin.safetensors")
        with self.assertRaisesRegex(prerun.Error, "twin.safetensors"):
            prerun.optimize(own.module, ["twin.safetensors", {"b": WEIGHT}])

    def test_a_later_mapping_must_take_effect(self):
        with self.assertRaisesRegex(prerun.Error, "source 2 is used.*'ww'"):
            prerun.optimize(DOUBLING, [{"w": WEIGHT, "b": WEIGHT}, {"ww": -WEIGHT}])

    def test_what_is_no_array_matters_only_if_it_is_used(self):
        weights = {"w": WEIGHT, "b": WEIGHT, "_extra_state": {"note": "text", "step": object()}}
        self.assertEqual(len(prerun.optimize(DOUBLING, weights).parameters), 2)
        for options in {}, {"hoist": True}:
            with self.assertRaisesRegex(prerun.Error, "^parameter 'b' cannot be read[^\n]*$"):
                prerun.optimize(DOUBLING, [weights, {"b": "text"}], **options)

    def test_kept_in_the_module(self):
        result = prerun.optimize(DOUBLING, {"w": WEIGHT, "b": WEIGHT}, export=False)
        self.assertEqual(result.parameters, {})
        self.assertIn((2 * WEIGHT).tobytes().hex().upper(), result.module)

    def test_refusals(self):
        for parameters, message in [
            ({"w": "text"}, "'w' cannot be read"),
            ({"w": WEIGHT.astype(np.longdouble)}, "no data type"),
            ({"w": np.zeros([1] * 17)}, "limit of 16"),
            ({"w": WEIGHT.T}, "16x32"),
            ({"w\0": WEIGHT}, "NUL"),
            ({"a.b": WEIGHT, "a": {"b": -WEIGHT}}, "two parameters"),
            ({"other": WEIGHT, "another": WEIGHT}, "'w'"),
        ]:
            with self.assertRaisesRegex(prerun.Error, message):
                prerun.optimize(returning("32x16xf32"), parameters)
        self.assertRaises(TypeError, prerun.optimize, DOUBLING, WEIGHT)

    def test_only_what_passes_through_is_held(self):
        arrays = {"w": WEIGHT.copy(), "b": WEIGHT.copy()}
        w, b = map(weakref.ref, arrays.values())
        kept = prerun.optimize(DOUBLING, arrays).parameters["b"]
        del arrays
        gc.collect()
        self.assertEqual((w() is None, b() is None), (True, False))
        np.testing.assert_array_equal(kept, WEIGHT)
        del kept
        self.assertIsNone(b())


class Results(unittest.TestCase):
    def setUp(self):
        weights = {"w": WEIGHT, "b": WEIGHT}
        results = [
            prerun.optimize(DOUBLING, weights, export=to) for to in (True, "out.safetensors")
        ]
        self.arrays = [array for result in results for array in result.parameters.values()]
        self.assertEqual(len(self.arrays), 4)

    def test_read_only(self):
        for array in self.arrays:
            self.assertRaises(ValueError, array.fill, 0)
            self.assertRaises(ValueError, array.setflags, write=True)
            self.assertIs(type(array + 1), np.ndarray)
            self.assertIsInstance(array.sum(), np.float32)
            np.testing.assert_array_equal(pickle.loads(pickle.dumps(array)), array)

    def test_dlpack_marks(self):
        for array in self.arrays:
            view = array.__dlpack__(max_version=(1, 0), copy=False)
            self.assertEqual(flags_and_data(view), (READ_ONLY, array.ctypes.data))
            copy = array.__dlpack__(max_version=(1, 0))
            self.assertEqual(flags_and_data(copy)[0], IS_COPIED)
            self.assertRaises(BufferError, array.__dlpack__, copy=False)
            taken = np.from_dlpack(array[::2].T)
            np.testing.assert_array_equal(taken, array[::2].T)
            self.assertFalse(np.shares_memory(taken, array))

    def test_splat(self):
        splat = np.broadcast_to(self.arrays[0][1, 1:2], (4, 3), subok=True)
        np.testing.assert_array_equal(np.from_dlpack(splat), splat)
        self.assertRaises(BufferError, splat.__dlpack__, max_version=(1, 0), copy=False)


unittest.main()
