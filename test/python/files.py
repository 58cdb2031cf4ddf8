# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The files that `optimize` and the command write, with errors, threads and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

import prerun
from prerun._command import main
from prerun._job import Job
from support.python_models import DOUBLING, WEIGHT, returning

WEIGHTS = {"w": WEIGHT, "b": -WEIGHT}
OUTPUTS = {"export": "out.safetensors", "output": "out.mlir", "report": "report.json"}
COMMAND = [sys.executable, "-m", "prerun"]

# Each would take hours.
INTERPRETED = """func.func @main() -> i64 {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %n = arith.constant 1000000000000 : i64
  %sum = scf.for %i = %0 to %n step %1 iter_args(%s = %0) -> i64 : i64 {
    %next = arith.xori %s, %i : i64
    scf.yield %next : i64
  }
  return %sum : i64
}"""
REDUCTION = """func.func @main() -> tensor<f32> {
  %row = tensor.generate {
  ^bb0(%i: index, %j: index):
    %k = arith.addi %i, %j : index
    %n = arith.index_cast %k : index to i32
    %x = arith.sitofp %n : i32 to f32
    tensor.yield %x : f32
  } : tensor<4000000x4000000xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%row : tensor<4000000x4000000xf32>)
      outs(%zero : tensor<f32>) dimensions = [0, 1]
  return %sum : tensor<f32>
}"""
EXPORT = """func.func @main() -> tensor<2048x2048xf32> {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %k = arith.addi %i, %j : index
    %n = arith.index_cast %k : index to i32
    %x0 = arith.sitofp %n : i32 to f32
    STEPS
    tensor.yield %x200 : f32
  } : tensor<2048x2048xf32>
  return %a : tensor<2048x2048xf32>
}""".replace(
    "STEPS", "\n".join(f"%x{i + 1} = math.tan %x{i} : f32" for i in range(200))
)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


class InEmptyFolder(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(tempfile.mkdtemp(dir=os.getcwd()))
        Path("model.mlir").write_text(DOUBLING)
        both = DOUBLING.replace("return %0", "return %w")
        prerun.optimize(both, WEIGHTS, export="weights.safetensors")


class Outputs(InEmptyFolder):
    def test_all_are_written(self):
        result = prerun.optimize("model.mlir", Path("weights.safetensors"), **OUTPUTS)
        self.assertEqual(Path("out.mlir").read_text(), result.module)
        self.assertEqual(json.loads(Path("report.json").read_text()), result.report.to_dict())
        again = prerun.optimize("out.mlir", "out.safetensors")
        for arrays in result.parameters, again.parameters:
            np.testing.assert_array_equal(arrays["w.addf"], 2 * WEIGHT)

    def test_the_home_folder(self):
        with mock.patch.dict(os.environ, HOME=os.getcwd()):
            outputs = {option: f"~/{name}" for option, name in OUTPUTS.items()}
            prerun.optimize("~/model.mlir", "~/weights.safetensors", **outputs)
        self.assertLess(set(OUTPUTS.values()), set(files()))

    def test_none_is_written_after_an_error(self):
        prerun.optimize("model.mlir", WEIGHTS, **OUTPUTS)
        before, other = files(), {"w": WEIGHT + 1, "b": WEIGHT}
        for changes in {"output": "/dev/full"}, {"output": "absent/out.mlir"}, {"entry": "absent"}:
            self.assertRaises(prerun.Error, prerun.optimize, DOUBLING, other, **OUTPUTS | changes)
            self.assertEqual(files(), before)

    def test_no_input_is_overwritten(self):
        WEIGHT.tofile("raw.bin")
        mapped = {"w": np.memmap("raw.bin", np.float32, "r", shape=(32, 16)), "b": WEIGHT}
        earlier = prerun.optimize(returning("32x16xf32"), "weights.safetensors").parameters
        exported = prerun.optimize(DOUBLING, WEIGHTS, export="out.safetensors").parameters
        index = "shards.safetensors.index.json"
        prerun.optimize(returning("32x16xf32"), WEIGHTS, export=index)
        before = files()
        for parameters, outputs in [
            ("weights.safetensors", {"export": "./weights.safetensors"}),
            ("weights.safetensors", {"output": "weights.safetensors"}),
            (WEIGHTS, {"output": "weights.safetensors"}),
            (WEIGHTS, {"export": "model.mlir"}),
            (WEIGHTS, {"export": "same", "output": "same"}),
            ([index, WEIGHTS], {"output": index}),
            ([index, WEIGHTS], {"report": index}),
            (mapped, {"output": "raw.bin"}),
            ([WEIGHTS, exported], {"export": "out.safetensors"}),
            ([WEIGHTS, earlier], {"export": "weights.safetensors"}),
        ]:
            with self.assertRaisesRegex(prerun.Error, "overwrite an input|is also"):
                prerun.optimize("model.mlir", parameters, **outputs)
            self.assertEqual(files(), before)

    def test_the_module_may_replace_the_model(self):
        result = prerun.optimize("model.mlir", WEIGHTS, export=False, output="model.mlir")
        self.assertEqual(Path("model.mlir").read_text(), result.module)

    def test_threads(self):
        """They write the same files, and the module that is left must be the export's own."""

        def run(number):
            model = returning("32x16xf32", f"w{number}")
            result = prerun.optimize(model, {f"w{number}": WEIGHT + number}, **OUTPUTS)
            np.testing.assert_array_equal(result.parameters[f"w{number}"], WEIGHT + number)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(run, range(24)))
        self.assertEqual(len(prerun.optimize("out.mlir", "out.safetensors").parameters), 1)
        self.assertEqual(len(files()), 5)


def wait_until_busy(cpu_seconds):
    start = cpu_seconds()
    while cpu_seconds() < start + 0.3:
        time.sleep(0.01)


class Interrupts(InEmptyFolder):
    def test_optimize(self):
        """The thread that sends the signal also shows that the GIL is free."""

        def interrupt():
            wait_until_busy(time.process_time)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        prerun.optimize("model.mlir", WEIGHTS, **OUTPUTS)
        before = files()
        for model in INTERPRETED, REDUCTION, EXPORT:
            threading.Thread(target=interrupt).start()
            with self.assertRaises(KeyboardInterrupt):
                prerun.optimize(model, max_work="inf", max_growth="inf", **OUTPUTS)
            for thread in set(threading.enumerate()) - {threading.current_thread()}:
                thread.join()
            self.assertEqual(files(), before)

    def test_command(self):
        def cpu_seconds():
            fields = Path(f"/proc/{command.pid}/stat").read_text().split()
            return int(fields[13]) / os.sysconf("SC_CLK_TCK")

        signal.signal(signal.SIGINT, signal.default_int_handler)
        Path("slow.mlir").write_text(INTERPRETED)
        before = files()
        arguments = "slow.mlir --max-work inf --export e.safetensors -o out.mlir".split()
        with subprocess.Popen(COMMAND + arguments, stderr=subprocess.PIPE) as command:
            wait_until_busy(cpu_seconds)
            wait_until_busy(cpu_seconds)
            command.send_signal(signal.SIGINT)
            self.assertEqual((command.stderr.read(), command.wait()), (b"", -signal.SIGINT))
        self.assertEqual(files(), before)


class Command(InEmptyFolder):
    def run_command(self, arguments, text=""):
        return subprocess.run(
            COMMAND + arguments.split(), input=text, capture_output=True, text=True
        )

    def test_booleans_are_not_in_hex(self):
        mask = str([n % 3 // 2 for n in range(101)]).replace(" ", "")
        Path("mask.mlir").write_text(f"%0 = arith.constant dense<{mask}> : tensor<101xi1>")
        self.assertEqual(main(["mask.mlir", "-o", "out.mlir"]), 0)
        self.assertIn(mask, Path("out.mlir").read_text())

    def test_files(self):
        arguments = (
            "model.mlir --parameters weights.safetensors --export out.safetensors -o out.mlir"
        )
        done = self.run_command(arguments + " --exact=true --max-growth=inf")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        result = prerun.optimize("out.mlir", "out.safetensors")
        np.testing.assert_array_equal(result.parameters["w.addf"], 2 * WEIGHT)

    def test_only_the_form_asked_for_is_printed(self):
        with mock.patch.object(Job, "print", autospec=True, side_effect=Job.print) as printing:
            self.assertEqual(main(["model.mlir", "-o", "out.mlirbc"]), 0)
        self.assertEqual((printing.call_count, files()["out.mlirbc"][:2]), (0, b"ML"))

    def test_streams(self):
        done = self.run_command("- --parameters weights.safetensors --report -", DOUBLING)
        self.assertIn((2 * WEIGHT).tobytes().hex().upper(), done.stdout)
        self.assertIn("1 folded", done.stderr)

    def test_errors(self):
        for arguments, message in [
            ("absent.mlir", "error: .*No such file.*absent.mlir"),
            ("model.mlir --max-growth lots", "model.mlir:.*: error: max-growth=lots"),
        ]:
            done = self.run_command(arguments + " -o out.mlir")
            self.assertEqual((done.returncode, os.path.exists("out.mlir")), (1, False))
            self.assertRegex(done.stderr, f"^{message}")

    def test_help(self):
        self.assertIn("--max-growth", self.run_command("--help").stdout)
        self.assertEqual(self.run_command("--version").stdout, f"prerun {prerun.__version__}\n")


unittest.main()
