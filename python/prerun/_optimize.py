"""`optimize` and its result."""

import contextlib
import os
import warnings
from typing import Any, NamedTuple

from . import _models, _parameters
from ._arrays import Array, Store
from ._errors import PrerunWarning
from ._job import Job
from ._options import is_path, option_texts, path_text, read_names
from ._report import Report


class Result(NamedTuple):
    """What `optimize` returns."""

    #: The model, as the kind that went in. A path gives the file's text, or its bytecode.
    module: Any
    #: The exported weights, by the names that `module` has for them.
    parameters: dict[str, Array]
    report: Report

    def __repr__(self) -> str:
        return f"<prerun.Result with {len(self.parameters)} parameters>\n{self.report}"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def optimize(
    model: Any,
    parameters: Any = None,
    *,
    export: "bool | str | os.PathLike[str] | None" = None,
    output: "str | os.PathLike[str] | None" = None,
    **options: Any,
) -> Result:
    """Does the model's weight-only work once.

    Args:
        model: MLIR as text, bytecode or a path; a `jax.export.Exported`; an `ExportOutput` of
            iree-turbine; or a module of jaxlib, torch-mlir or IREE. It is not changed.
        parameters: The weights that the model names: a path, a mapping or tree of NumPy, PyTorch
            or JAX arrays, or a list of those in which a later one overrides. Arrays are read
            where they lie.
        export: Where the large constants go. True puts them in `Result.parameters`, a path in
            that file too, and False in the module. By default, True if `parameters` is given.
        output: A file to write the module to. All files appear together, or not at all.
        **options: The other options of the pass `prerun`, with `_` for `-`: `max_growth="inf"`.

    Raises:
        Error: The model, an option or a file was refused.
    """
    if not (export is None or isinstance(export, bool) or is_path(export)):
        raise TypeError(f"export takes a path, True or False, not {type(export).__name__}")
    output_path = "" if output is None else path_text(output)
    if export is None:
        export = parameters is not None
    job = Job()
    result = job.complete(lambda: _run(job, model, parameters, export, output_path, options))
    for text in job.warnings:
        warnings.warn(text, PrerunWarning, stacklevel=2)
    return result


def _run(
    job: Job, model: Any, parameters: Any, export: Any, output: str, options: dict[str, Any]
) -> Result:
    arrays = None
    if _parameters.are_paths(parameters):
        sources = [parameters] if is_path(parameters) else parameters
        options["parameters"] = [path_text(path) for path in sources]
    elif parameters is not None:
        arrays = _parameters.named_arrays(job, parameters)
    if is_path(export):
        options["export"] = path_text(export)
    if parameters is not None and options.get("param_names") is None:
        options["param_names"] = _models.name_arguments(model, arrays or ())

    with contextlib.ExitStack() as files:
        texts = option_texts(options, files)
        loaded = _models.load(job, model, read_names(texts.get("param-names")))
        read = None if arrays is None else _parameters.store_of(job, arrays)
        exported = Store()
        stores = read and read.handle, exported.handle if export is True else None
        paths = loaded.path, output
        report = job.run(loaded.module, texts, stores, loaded.lowerings(), paths)
    module, contents = loaded.finish(output)
    if is_path(export):
        exported.add_file(job, texts["export"])
    result = Result(module, exported.arrays(), report)
    job.commit(contents)
    return result
