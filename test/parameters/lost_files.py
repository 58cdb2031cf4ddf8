# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %plugin %stock-opt
"""No command line loses a file: each case checks every byte in its folder afterwards."""

import io
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import numpy as np

from support import safetensors
from support.elements import ELEMENTS
from support.tensors import Tensor
from support.tools import PRERUN_OPT

PLUGIN, STOCK = sys.argv[1], sys.argv[2:]
LOAD = f"--load-pass-plugin={PLUGIN}"
TOOLS = [PRERUN_OPT], [*STOCK, LOAD]
ROOT = Path.cwd()
W = np.arange(6000, dtype=np.float32).reshape(20, 300)
FOLDED = W.T.tobytes().hex().upper()
MODEL = """
func.func @main(%w: tensor<20x300xf32> {prerun.param = "w"}) -> tensor<300x20xf32> {
  %t = tosa.transpose %w {perms = array<i32: 1, 0>} : (tensor<20x300xf32>) -> tensor<300x20xf32>
  return %t : tensor<300x20xf32>
}
"""
SHARD, NEW_SHARD = "w-00001-of-00001.safetensors", "e-00001-of-00001.safetensors"
FAILING = "prerun{max-growth=wrong}"


def pipeline(*passes):
    return f"--pass-pipeline=builtin.module({', '.join(passes)})"


def snapshot():
    return {
        path.name: os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in Path().iterdir()
    }


def run(*command, **keywords):
    keywords = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **keywords}
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **keywords)


class Case(unittest.TestCase):
    def setUp(self):
        os.chdir(tempfile.mkdtemp(dir=ROOT))
        for name in "w.st", "my w.st", SHARD:
            safetensors.write(name, {"w": Tensor(ELEMENTS["f32"], W.view(np.uint32))})
        Path("w.index.json").write_text(json.dumps({"weight_map": {"w": SHARD}}))
        Path("m.mlir").write_text(MODEL)
        Path("earlier.mlir").write_text("module {}")
        Path("names.json").write_text("w\n")

    def succeed(self, *command, **keywords):
        done = run(*command, **keywords)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_refused(self, message, *command, **keywords):
        before = snapshot()
        done = run(*command, **keywords)
        self.assertEqual(done.returncode, 1, (command, done.stderr))
        self.assertRegex(done.stderr, message)
        self.assertTrue(snapshot() == before, command)

    def assert_both_refuse(self, message, *arguments):
        for tool in TOOLS:
            self.assert_refused(message, *tool, "m.mlir", *arguments)

    def assert_exported(self, path):
        self.assertEqual(
            [t.bits.tobytes() for t in safetensors.read(path).values()], [W.T.tobytes()]
        )


class OutputOfTheTool(Case):
    def test_every_input(self):
        os.symlink("w.st", "soft")
        os.link(SHARD, "hard")
        for options, output in (
            ("parameters=w.st", f"../{Path.cwd().name}/./w.st"),
            ("parameters=w.st", "soft"),
            ("parameters=w.index.json", "w.index.json"),
            ("parameters=w.index.json", "hard"),
            ("param-names=names.json", "names.json"),
        ):
            arguments = pipeline(f"prerun{{{options}}}"), "-o", output
            self.assert_both_refuse("would overwrite an input", *arguments)

    def test_every_order_and_spelling(self):
        fold = pipeline("prerun-fold{parameters=w.st}")
        Path("flags").write_text(f"'{fold}' -o w.st")
        for arguments in (
            ["-o=w.st", fold, LOAD],
            ["--o=w.st", LOAD, "-p", fold.split("=", 1)[1]],
            [fold, f"--load-dialect-plugin={PLUGIN}", "-o", "w.st"],
            [LOAD, "@flags"],
        ):
            self.assert_refused("would overwrite an input", *STOCK, *arguments)
        Path("flags").write_text("'--prerun-split=hoist parameters=w.st' -o w.st")
        self.assert_refused("would overwrite an input", PRERUN_OPT, "@flags")

    def test_quoted_nested_and_mistaken_pipelines(self):
        for text, output in (
            ('cse, builtin.module(prerun { exact parameters="my w.st" })', "my w.st"),
            ("prerun{parameters='my w.st'}", "my w.st"),
            ("prerun{parameters={my w.st}}", "my w.st"),
            ('composite-fixed-point-pass{pipeline="prerun{parameters=w.st}"}', "w.st"),
            ("no-such-pass, prerun{no_such_option=1 parameters=w.st}", "w.st"),
            ("prerun{parameters=w.st,exact=true}", "w.st"),
        ):
            self.assert_refused("overwrite an input", *TOOLS[1], pipeline(text), "-o", output)

    def test_weights_that_no_option_names(self):
        for tool in TOOLS:
            for options in "exact=true,parameters=w.st", "parameter=w.st", "parameters= w.st", "":
                command = *tool, "m.mlir", pipeline(f"prerun{{{options}}}"), "-o", "w.st"
                self.assert_refused("-o w.st would overwrite", *command)

    def test_the_pipeline_of_a_reproducer(self):
        flags = pipeline("prerun{parameters=w.st}"), "--mlir-generate-reproducer=again.mlir"
        self.succeed(PRERUN_OPT, "m.mlir", *flags)
        for tool in TOOLS:
            arguments = "again.mlir", "--run-reproducer", "-o", "w.st"
            self.assert_refused("would overwrite an input", *tool, *arguments)

    def test_other_outputs_of_the_tool(self):
        for flag in (
            "mlir-generate-reproducer",
            "mlir-pass-pipeline-crash-reproducer",
            "log-actions-to",
            "profile-actions-to",
            *(["remarks-output-file"] if os.environ["PRERUN_MLIR_MAJOR"] != "21" else []),
        ):
            arguments = pipeline("prerun{parameters=w.st}"), f"--{flag}=w.st"
            self.assert_both_refuse(f"--{flag}=w.st would overwrite an input", *arguments)

    def test_an_output_of_a_pass(self):
        Path("old.json").write_text("{}")
        os.symlink("e.st", "dangling")
        for option, output in (
            ("export=e.st", "dangling"),
            ("export=e.index.json", NEW_SHARD),
            ("export=w.index.json", SHARD),
            ("report=old.json", "./old.json"),
        ):
            arguments = pipeline(f"prerun{{parameters=w.st {option}}}"), "-o", output
            self.assert_both_refuse("is also", *arguments)


class PassesOfOnePipeline(Case):
    def test_an_output_over_an_input(self):
        os.symlink(SHARD, "shard.json")
        for first, second in (
            ("parameters=w.st", "export=w.st"),
            ("parameters=w.index.json", "export=w.index.json"),
            ("parameters=w.index.json", f"export={SHARD}"),
            ("parameters=w.index.json", "report=shard.json"),
            ("report=w.index.json", "parameters=w.index.json"),
            ("export=names.json", "param-names=names.json"),
            ("export=w.index.json", f"parameters={SHARD}"),
            ("export=w.st", "parameters=w.st"),
        ):
            text = pipeline(f"prerun-fold{{{first}}}", "cse", f"prerun{{{second}}}")
            self.assert_both_refuse("would overwrite an input", text)

    def test_an_export_that_lacks_the_weights_of_a_later_pass(self):
        Path("m.mlir").write_text(MODEL.replace(' {prerun.param = "w"}', ""))
        for tool in TOOLS:
            for path in "w.st", "w.index.json":
                passes = pipeline(f"prerun{{export={path}}}", f"prerun{{parameters={path}}}")
                self.assert_refused("would overwrite an input", *tool, "m.mlir", passes)

    def test_a_stale_export_before_lowering(self):
        Path("other.mlir").write_text(MODEL.replace('"w"', '"v"'))
        Path("awaits.mlir").write_text(MODEL.replace('"w"', '"v.transpose"'))
        shutil.copy("w.st", "checkpoint.st")
        safetensors.write("v.st", {"v": Tensor(ELEMENTS["f32"], W.view(np.uint32))})

        def export_and(later, path, options="parameters=w.st"):
            return pipeline(f"prerun{{{options} export={path}}}", f"{later}{{parameters={path}}}")

        lower, refusal = "prerun-lower-parameters", "would overwrite an input"
        for tool in TOOLS:
            for path in "e.st", "e.index.json":
                self.succeed(PRERUN_OPT, "other.mlir", f"--prerun=parameters=v.st export={path}")
                self.assertEqual(list(safetensors.read(path)), ["v.transpose"])
                # The module, or a pass that binds, may want what the file holds.
                self.assert_refused(refusal, *tool, "awaits.mlir", export_and(lower, path, ""))
                self.assert_refused(refusal, *tool, "m.mlir", export_and("prerun", path))
                self.succeed(*tool, "m.mlir", export_and(lower, path))
                self.assertEqual(list(safetensors.read(path)), ["w.transpose"])
            self.assert_refused(refusal, *tool, "m.mlir", export_and(lower, "checkpoint.st"))

    def test_a_report_for_each_part(self):
        Path("m.mlir").write_text(MODEL + "// -----" + MODEL)
        flags = "--split-input-file", "--prerun=report=r.json"
        self.assert_refused("reported before", PRERUN_OPT, "m.mlir", *flags)

    def test_a_report_path_that_is_a_folder(self):
        with tempfile.TemporaryDirectory(".json", dir=ROOT) as folder:
            passes = pipeline(f"prerun{{parameters=w.st export=e.st report={folder}}}")
            for tool in TOOLS:
                self.assert_refused("Is a directory", *tool, "m.mlir", passes)

    def test_two_outputs_to_one_path(self):
        for option in "export=e.st", "report=r.json":
            text = pipeline(f"prerun{{parameters=w.st {option}}}", f"prerun{{{option}}}")
            self.assert_both_refuse("is also", text, "-o", "names.json")

    def test_an_export_spares_the_shards_that_another_pass_reads(self):
        shutil.copy("w.index.json", "copy.json")
        text = pipeline("prerun{parameters=copy.json}", "prerun{export=w.index.json}")
        self.succeed(PRERUN_OPT, "m.mlir", text)
        self.assert_exported("w.index.json")
        self.assertEqual(Path(SHARD).read_bytes(), Path("w.st").read_bytes())

    def test_a_later_pass_reads_the_export(self):
        for tool in TOOLS:
            for path in "e.st", "w.index.json":
                Path(path).unlink(missing_ok=True)
                passes = (
                    f"prerun{{parameters=w.st export={path}}}",
                    f"prerun{{parameters=./{path}}}",
                )
                for _ in "first", "again":
                    self.assertIn(FOLDED, self.succeed(*tool, "m.mlir", pipeline(*passes)))
                self.assert_exported(path)


class PrerunOpt(Case):
    ALL = "prerun{parameters=w.st export=w.index.json report=names.json}"

    def test_in_place(self):
        for flags in [], ["--emit-bytecode"]:
            # With its weights inside, the input is large enough to be mapped.
            Path("m.mlir").write_text(MODEL)
            self.succeed(PRERUN_OPT, "--prerun=parameters=w.st", "m.mlir", "-o", "m.mlir", *flags)
            self.succeed(PRERUN_OPT, "--prerun", "m.mlir", "-o", "./m.mlir", *flags)
            self.assertIn(FOLDED, self.succeed(PRERUN_OPT, "m.mlir"))
            self.assert_refused("wrong", PRERUN_OPT, pipeline(FAILING), "m.mlir", "-o", "m.mlir")
        for tool in TOOLS[1], [PRERUN_OPT, "--verify-diagnostics"]:
            self.assert_refused("would overwrite an input", *tool, "m.mlir", "-o", "m.mlir")

    def test_a_failed_run_changes_nothing(self):
        for output in "new.mlir", "earlier.mlir":
            command = PRERUN_OPT, "m.mlir", "-o", output
            self.assert_refused("wrong", *command, pipeline(self.ALL, FAILING))
        Path("m.mlir").write_text(MODEL + f"// {'-' * 5}\nnot an op")
        self.assert_refused("error", *command, pipeline(self.ALL), "--split-input-file")

    def test_a_module_that_cannot_be_written(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_FSIZE, (W.nbytes * 3 // 2,) * 2)

        os.symlink("/dev/full", "full")
        command = PRERUN_OPT, "m.mlir", pipeline(self.ALL), "-o"
        self.assert_refused("'full': No space left", *command, "full")
        self.assert_refused("'no/m.mlir': No such file", *command, "no/m.mlir")
        text = pipeline(self.ALL.replace("w.index", "e.index"), "prerun{parameters=e.index.json}")
        command = PRERUN_OPT, "m.mlir", text, "-o", "earlier.mlir"
        self.assert_refused("'earlier.mlir': File too large", *command, preexec_fn=cap)

    def test_an_expected_failure_exports_nothing(self):
        Path("m.mlir").write_text(f"// expected-error @below {{{{wrong}}}}\nmodule {{{MODEL}}}")
        before = snapshot()
        self.succeed(PRERUN_OPT, "m.mlir", pipeline(self.ALL, FAILING), "--verify-diagnostics")
        self.assertTrue(snapshot() == before)

    def test_links_and_permissions(self):
        os.symlink("out.mlir", "link")
        command = PRERUN_OPT, "m.mlir", "--prerun=parameters=w.st", "-o", "link"
        self.succeed(*command, umask=0o027)
        self.assertEqual(os.stat("out.mlir").st_mode & 0o777, 0o640)
        os.chmod("out.mlir", 0o604)
        self.succeed(*command)
        self.assertEqual(
            (os.readlink("link"), os.stat("link").st_mode & 0o777), ("out.mlir", 0o604)
        )
        self.assertIn(FOLDED, Path("out.mlir").read_text())

    def test_streams_and_open_files(self):
        command = PRERUN_OPT, "m.mlir", "--prerun=parameters=w.st export=e.st", "-o"
        module = self.succeed(*command, "-")
        self.assertIn("global_load_const", module)
        self.assertEqual(self.succeed(*command, "/dev/stdout"), module)
        self.assertEqual(self.succeed(*command, os.devnull), "")
        for output in "-", "/dev/stdout", "held":
            with open("held", "w+") as held:
                self.succeed(*command, output, stdout=held if output != "held" else None)
                held.seek(0)
                self.assertEqual(held.read(), module)
        os.mkfifo("pipe")
        with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
            self.succeed(*command, "pipe")
            self.assertEqual(reader.read(), module)
        self.assert_exported("e.st")

    def test_flags_that_read_no_input(self):
        self.assertRegex(self.succeed(PRERUN_OPT, "--show-dialects", "-o", "m.mlir"), r"\bts\b")
        self.assertIn("prerun-fold", self.succeed(PRERUN_OPT, "--list-passes"))
        self.assertEqual(Path("m.mlir").read_text(), MODEL)


class ForeignFormats(Case):
    def test_by_name(self):
        for name, format in ("w.GGUF", "GGUF"), ("w.bin.index.json", "PyTorch"):
            shutil.copy("w.st", name)
            reading, writing = f"parameters={name}", f"parameters=w.st export={name}"
            message = f"{format}.*safetensors.*index.json"
            self.assert_refused(message + ".*convert", PRERUN_OPT, f"--prerun={reading}", "m.mlir")
            self.assert_refused(message, PRERUN_OPT, f"--prerun={writing}", "m.mlir")

    def test_by_magic(self):
        arrays, checkpoint = io.BytesIO(), io.BytesIO()
        np.savez(arrays, w=W)
        with zipfile.ZipFile(checkpoint, "w") as archive:
            archive.writestr("archive/data.pkl", "x")
        for format, contents in (
            ("NumPy", arrays.getvalue()),
            ("PyTorch", checkpoint.getvalue()),
            ("GGUF", b"GGUF\3" + bytes(20)),
            ("IRPA", b"IRPA" + bytes(20)),
            ("ONNX", b"\x08\x08\x12\x07pytorch"),
            ("HDF5", b"\x89HDF\r\n\x1a\n"),
        ):
            Path(SHARD).write_bytes(contents)
            flag = "--prerun=parameters=w.index.json"
            self.assert_refused(f"{SHARD}.*{format}.*convert", PRERUN_OPT, flag, "m.mlir")


unittest.main(argv=sys.argv[:1])
