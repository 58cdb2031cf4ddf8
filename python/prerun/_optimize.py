"""`optimize` and its result."""

import contextlib
import functools
import os
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from . import _models
from ._errors import Error, PrerunWarning
from ._job import Job
from ._options import is_path, option_texts, path_text, read_names
from ._report import Report
from ._store import Store

if TYPE_CHECKING:
    from ._arrays import Array

T = TypeVar("T")


class Result:
    """What `optimize` returns."""

    def __init__(
        self,
        module: Any,
        exported: Store | None,
        report: Report,
        prepare: Callable[..., Any] | None,
    ) -> None:
        #: The model, as the kind that went in. A path gives the file's text, or its bytecode.
        self.module = module
        self.report = report
        self._exported, self._prepare = exported, prepare

    @functools.cached_property
    def parameters(self) -> "dict[str, Array]":
        """The exported weights, by the names that `module` has for them."""
        # Only now, since NumPy's bfloat16 takes half a second to import.
        from ._arrays import arrays_of

        return arrays_of(self._exported) if self._exported else {}

    @property
    def prepare(self) -> "Callable[..., dict[str, Any]] | None":
        """For a `jax.export.Exported` whose weights come at run time: it takes the arguments that
        held them, and gives the first argument of `module`. Otherwise None."""
        return functools.partial(self._prepare, self.parameters) if self._prepare else None

    def __getstate__(self) -> dict[str, Any]:
        """A store means nothing in another process."""
        return {**vars(self), "parameters": self.parameters, "_exported": None}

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
            With `dry_run=True` the result has the model as it came, no parameters and the report,
            and neither `export` nor `output` is written.

    Raises:
        Error: The model, an option or a file was refused.
    """
    if not (export is None or isinstance(export, bool) or is_path(export)):
        raise TypeError(f"export takes a path, True or False, not {type(export).__name__}")
    is_dry = _is_set(options, "dry_run")
    output_path = "" if output is None or is_dry else path_text(output)
    if export is None:
        export = parameters is not None
    if is_path(export):
        options["export"] = path_text(export)

    def work(job: Job) -> Result:
        read = _read_parameters(job, model, parameters, options)
        exported = None if export is False else Store()
        stores = read and read.handle, exported.handle if exported and export is True else None
        reports: list[Report] = []
        try:
            loaded = _run(job, model, stores, output_path, options, reports.append)
        except Error as error:
            raise read.explain(error) if read else error from None
        module, contents = loaded.finish(output_path)
        if exported and is_path(export) and not is_dry:
            exported.add_file(job, options["export"])
        result = Result(module, exported, reports[0], loaded.prepare)
        job.commit(contents)
        return result

    return _complete(work)


def optimize_files(model: Any, output: str, options: dict[str, Any]) -> None:
    """As `optimize`, for the command, which wants no result."""
    is_dry = _is_set(options, "dry_run")
    if is_dry or _is_set(options, "check"):
        options["report"] = options.get("report") or "-"

    def work(job: Job) -> None:
        loaded = _run(job, model, (None, None), "" if is_dry else output, options)
        assert isinstance(loaded, _models.SourceModel)
        job.commit(b"" if is_dry else loaded.contents(output))

    _complete(work)


def _is_set(options: dict[str, Any], flag: str) -> bool:
    with contextlib.ExitStack() as files:
        texts = option_texts({flag: options.get(flag)}, files)
    return "true" in texts.values()


def _complete(work: Callable[[Job], T]) -> T:
    job = Job()
    result = job.complete(lambda: work(job))
    for text in job.warnings:
        warnings.warn(text, PrerunWarning, stacklevel=3)
    return result


def _read_parameters(job: Job, model: Any, parameters: Any, options: dict[str, Any]) -> Any:
    """Paths go to `options`. Anything else gives a store."""
    if parameters is None:
        is_undeclared = options.get("param_names") is None and options.get("const_args") is None
        if options.get("hoist") and is_undeclared:
            options["param_names"] = _models.name_arguments(model, {})
        return None
    sources = parameters if type(parameters) in (list, tuple) else [parameters]
    store = None
    if all(map(is_path, sources)):
        options["parameters"] = [path_text(path) for path in sources]
    else:
        from ._parameters import Sources

        store = Sources(job, sources)
    if options.get("param_names") is None:
        options["param_names"] = _models.name_arguments(model, set(store.names() if store else ()))
    return store


def _run(
    job: Job,
    model: Any,
    stores: tuple[Any, Any],
    output: str,
    options: dict[str, Any],
    on_report: Callable[[Report], None] | None = None,
) -> _models.Model:
    with contextlib.ExitStack() as files:
        texts = option_texts(options, files)
        loaded = _models.load(job, model, read_names(texts.get("param-names")))
        job.run(loaded.module, texts, stores, loaded.lowerings(), (loaded.path, output), on_report)
    return loaded
