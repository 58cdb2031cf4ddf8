# flake8: noqa: F821
# mypy: ignore-errors
"""lit's view of the tests; docs/testing.md lists the substitutions and features."""

import os
from pathlib import Path

import lit.formats

source = Path(__file__).resolve().parent
build = Path(config.prerun_build)
plugin = build / "lib" / "libprerun.so"
shared = source.parent.parent / "shared"

config.name = "Prerun"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test", ".c", ".py"]
config.excludes = ["lit.cfg.py", "Inputs", "support", "bench"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")
lit_config.maxIndividualTestTime = 240

tool_folders = [str(build / "bin"), config.llvm_tools, os.path.dirname(config.filecheck)]
config.environment.update(
    PATH=os.pathsep.join([*tool_folders, os.environ["PATH"]]),
    PYTHONPATH=str(source),
    PYTHONDONTWRITEBYTECODE="1",
    # As without the sanitizer, an allocation that cannot be had gives null.
    ASAN_OPTIONS="allocator_may_return_null=1",
    TSAN_OPTIONS=f"suppressions={source}/support/false_races.txt",
    PRERUN_BUILD=str(build),
    PRERUN_MLIR_MAJOR=str(config.mlir_major),
    PRERUN_PRELOAD=config.prerun_preload,
    PRERUN_SANITIZE=config.prerun_sanitize,
    PRERUN_SHARED=str(shared),
)

stock_opt = "mlir-opt"
if config.prerun_preload:
    config.available_features.add("sanitizer")
    stock_opt = f"env LD_PRELOAD={config.prerun_preload} mlir-opt"
if config.mlir_major >= 22:
    config.available_features.add("mlir-22")
if foreign_opt := lit_config.params.get("foreign_opt"):
    config.available_features.add("foreign-opt")
    config.substitutions.append(("%foreign-opt", foreign_opt))
if shared.is_dir():
    config.available_features.add("shared")

runner_libraries = ",".join(
    str(library)
    for name in ("runner_utils", "c_runner_utils", "apfloat_wrappers")
    for library in Path(config.llvm_libraries).glob(f"libmlir_{name}.so.*")
)
# Before lit's own, of which %p and %s are prefixes of these.
config.substitutions += [
    ("%plugin-opt", f"{stock_opt} --load-pass-plugin={plugin}"),
    ("%stock-opt", stock_opt),
    ("%plugin", str(plugin)),
    ("%build", str(build)),
    ("%checkout", str(source.parent)),
    ("%python", config.python),
    ("%shared", str(shared)),
    ("%runner", f"mlir-runner --entry-point-result=void --shared-libs={runner_libraries}"),
]
