# flake8: noqa: F821
"""The `check` target passes in where the tools are."""

import os

import lit.formats

params = lit_config.params
config.name = "OutsideProject"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = params["output"]
config.environment["PATH"] = os.pathsep.join([params["mlir_tools"], os.environ["PATH"]])
config.substitutions += [
    ("%plugin", f"'{params['plugin']}'"),
    ("%prerun-opt", f"'{params['prerun_opt']}'"),
]
