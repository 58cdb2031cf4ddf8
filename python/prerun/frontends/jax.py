"""StableHLO, through jaxlib: a `jax.export.Exported`, a module, or a portable artifact."""

import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

import jax
from jax._src.interpreters.mlir import make_ir_context
from jax._src.lib import _jax
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

from . import jax_exported
from .base import FrontEnd

stablehlo.register_stablehlo_passes()


class Jax(FrontEnd):
    ir = ir
    pass_manager = passmanager.PassManager
    lowered_dialects = ("stablehlo", "chlo")
    pipeline = "builtin.module(func.func(chlo-legalize-to-stablehlo), stablehlo-legalize-to-linalg)"
    takes_resources = False

    def new_context(self) -> Any:
        return make_ir_context()

    def parse(self, source: bytes, context: Any) -> Any:
        if not _portable_version(source):
            return super().parse(source, context)
        with context:
            return _jax.mlir.deserialize_portable_artifact(source)

    def serialize(self, module: Any, as_bytecode: bool, like: bytes = b"", *rest: Any) -> bytes:
        if version := _portable_version(like):
            return _jax.mlir.serialize_portable_artifact(module, version, True)
        return super().serialize(module, as_bytecode, like, *rest)

    def takes(self, model: Any) -> bool:
        return isinstance(model, jax.export.Exported) or super().takes(model)

    def unwrap(self, model: Any) -> Any:
        if isinstance(model, jax.export.Exported):
            exported, model = model, self.parse(model.mlir_module_serialized, self.new_context())
            jax_exported.mark_positions(exported, model)
        return super().unwrap(model)

    def name_arguments(self, model: Any, known: Collection[str]) -> list[str | None] | None:
        is_exported = isinstance(model, jax.export.Exported)
        return jax_exported.name_arguments(model, known) if is_exported else None

    def make_prepare(self, module: Any, like: Any) -> Any:
        if not isinstance(like, jax.export.Exported):
            return None
        return jax_exported.make_prepare(
            like, module, lambda part: self.serialize(part, True, like.mlir_module_serialized)
        )

    def wrap(self, module: Any, like: Any, names: Sequence[str | None] | None) -> Any:
        if not isinstance(like, jax.export.Exported):
            return super().wrap(module, like, names)
        like = jax_exported.take_prepared_weights(like, module, names is not None)
        artifact = self.serialize(module, True, like.mlir_module_serialized)
        return dataclasses.replace(like, mlir_module_serialized=artifact, _get_vjp=None)


def _portable_version(source: bytes) -> str:
    """That of a portable artifact, which names it as the producer of its bytecode."""
    producer = source[5:64].partition(b"\0")[0] if source.startswith(b"ML\xefR") else b""
    is_portable = producer.startswith(b"StableHLO_v")
    return producer.removeprefix(b"StableHLO_v").decode() if is_portable else ""


ADAPTER = Jax()
