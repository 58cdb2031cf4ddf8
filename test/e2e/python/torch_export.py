# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`to_mlir` on unusual weights, and its module through `optimize` and the command to a library."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from call import call

import prerun
from prerun.torch_export import to_mlir
from support.tools import ROOT

X = torch.randn(3, 32, generator=torch.Generator().manual_seed(0))


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = torch.nn.Linear(32, 32), torch.nn.Linear(32, 32)
        self.second.weight = self.first.weight
        self.turned = torch.nn.Parameter(torch.randn(32, 32).T)
        self.strided = torch.nn.Parameter(torch.randn(64)[::2])
        self.scale = torch.nn.Parameter(torch.tensor(0.5))
        self.register_buffer("keep", torch.rand(32) > 0.3)
        self.register_buffer("mask", torch.rand(3, 32, 32) > 0.3, persistent=False)

    def forward(self, x):
        y = self.second(self.first(x)) @ (self.turned * self.scale.cumsum(0)) + self.strided
        return torch.where(self.mask, torch.where(self.keep, y, x)[:, None], 1.0)


def names_in(module):
    return set(re.findall(r'prerun.param = "([^"]*)"', str(module)))


def saved(tensors, folder):
    os.makedirs(folder, exist_ok=True)
    copies = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
    safetensors.torch.save_file(copies, f"{folder}/model.safetensors")
    return folder


torch.manual_seed(0)
MODEL = Model()
PROGRAM = torch.export.export(MODEL, (X,))
NAMES = set(MODEL.state_dict()) - {"second.weight"}


class Running(unittest.TestCase):
    def check_answer(self, name):
        script = ROOT / "examples" / "real-model" / "compile.sh"
        subprocess.run([script, f"{name}.mlir", f"{name}.safetensors", f"{name}.so"], check=True)
        expected = MODEL(X).detach().numpy()
        (answer,) = call(f"./{name}.so", "main", [X.numpy()], [expected])
        np.testing.assert_allclose(answer, expected, atol=1e-5)

    def test_optimize(self):
        for dialect in "linalg", "tosa":
            module = to_mlir(PROGRAM, dialect)
            self.assertEqual(names_in(module), NAMES)
            files = {"export": f"{dialect}.safetensors", "output": f"{dialect}.mlir"}
            prerun.optimize(module, MODEL.state_dict(), **files)
            self.check_answer(dialect)

    def test_command(self):
        folder = saved({f"old.{k}_": v for k, v in MODEL.state_dict().items()}, "renamed")
        for dialect in "linalg", "tosa":
            module, name = to_mlir(PROGRAM, dialect, folder), f"command_{dialect}"
            self.assertEqual(names_in(module), {f"old.{name}_" for name in NAMES})
            Path("model.mlir").write_text(str(module))
            files = f"--parameters {folder} --export {name}.safetensors -o {name}.mlir".split()
            subprocess.run([sys.executable, "-m", "prerun", "model.mlir", *files], check=True)
            self.check_answer(name)

    def test_meta(self):
        with torch.device("meta"):
            program = torch.export.export(Model(), (X.to("meta"),))
        folder = saved(MODEL.state_dict(), "plain")
        with self.assertWarnsRegex(UserWarning, "mask has no values"):
            module = to_mlir(program, checkpoint=folder)
        files = {"export": "meta.safetensors", "output": "meta.mlir"}
        prerun.optimize(module, [folder, {"mask": MODEL.mask}], **files)
        self.check_answer("meta")


class Buffers(torch.nn.Module):
    def __init__(self, **tensors):
        super().__init__()
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor)

    def forward(self, x):
        return [x + buffer for buffer in self.buffers()]


def program_of(**tensors):
    return torch.export.export(Buffers(**tensors), (X.clone(),))


class Names(unittest.TestCase):
    def test_the_type_must_be_one_that_converts(self):
        ones = torch.ones(32)
        program = program_of(a=ones.bool(), b=ones.half(), c=ones.bfloat16())
        folder = saved({"a": ones.bfloat16(), "flags": ones.bool()}, "types")
        module = to_mlir(program, checkpoint=folder)
        self.assertEqual(names_in(module), {"flags", "a"})
        self.assertEqual(names_in(prerun.optimize(module, folder).module), set())

    def test_a_folder_means_what_it_does_to_prerun(self):
        folder = saved({"stored": X}, "models--a--b/snapshots/1")
        safetensors.torch.save_file({"w": X}, f"{folder}/other.safetensors")
        for checkpoint in folder, "models--a--b":
            module = to_mlir(program_of(w=X), "torch", checkpoint)
            self.assertEqual(names_in(module), {"stored"})

    def test_different_weights_of_one_name(self):
        programs = {"f": program_of(w=X), "g": program_of(w=X.clone())}
        self.assertEqual(names_in(to_mlir(programs, "torch")), {"w"})
        programs["h"] = program_of(w=-X)
        self.assertRaisesRegex(ValueError, "different weights.*'w'", to_mlir, programs, "torch")


unittest.main()
