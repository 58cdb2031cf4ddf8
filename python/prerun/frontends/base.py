"""What all adapters share. A front end has an MLIR of its own, so a module goes to it and back as
text in generic form, whose large constants go beside it as blobs."""

import io
import re
from collections.abc import Callable, Collection, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._errors import Error
from .._job import Blob, Job
from .versions import Disguise

# As in python/native/modules.c.
_SMALLEST_BLOB, _MOST_PLAIN_ELEMENTS = 1024, 100
_PLACEHOLDER = re.compile(r"dense_resource<prerun_blob_(\d+)")

#: For torch-mlir, and for IREE's copy of it. The first two steps are those that a raw import needs.
TORCH_TO_LINALG = """builtin.module(
    func.func(torch-match-quantized-custom-ops),
    torchdynamo-export-to-torch-backend-pipeline,
    torch-backend-to-linalg-on-tensors-backend-pipeline)"""


class FrontEnd:
    """An adapter sets these, and overrides the methods in which its front end differs."""

    #: The front end's bindings: its `ir` module and its `PassManager`.
    ir: Any
    pass_manager: Any
    #: The dialects that `lower` turns into upstream ones, and the passes that do so.
    lowered_dialects: tuple[str, ...]
    pipeline: str
    #: Whether its constants may be resources.
    takes_resources = True

    def new_context(self) -> Any:
        return self.ir.Context()

    def takes(self, model: Any) -> bool:
        is_operation = isinstance(model, (self.ir.Operation, self.ir.OpView))
        return isinstance(model, self.ir.Module) or is_operation

    def unwrap(self, model: Any) -> Any:
        """The model's builtin.module, as an operation."""
        if model.operation.name != "builtin.module":
            raise TypeError(f"optimize() takes a module, not a {model.operation.name}")
        return model.operation

    def wrap(self, module: Any, like: Any, names: Sequence[str | None] | None) -> Any:
        """Makes an object of the kind of `like` from an ir.Module. `names` was `param_names`."""
        if isinstance(like, self.ir.Module):
            return module
        operation = module.operation.clone(False).operation
        return operation if isinstance(like, self.ir.Operation) else operation.opview

    def make_prepare(self, module: Any, like: Any) -> Any:
        """`Result.prepare`, with the exported parameters as its first argument, or None. It is
        asked before `wrap`."""
        return None

    def name_arguments(self, model: Any, known: Collection[str]) -> list[str | None] | None:
        """The default of `param_names`. `known` has the names of the parameters in memory."""
        return None

    def parse(self, source: bytes, context: Any) -> Any:
        return self.ir.Module.parse(source, context)

    def serialize(
        self,
        module: Any,
        as_bytecode: bool,
        like: bytes = b"",
        is_generic: bool = False,
        has_locations: bool = True,
    ) -> bytes:
        """`like` is the start of the source that `parse` was given, if there was one."""
        if not as_bytecode:
            return module.operation.get_asm(
                binary=True, print_generic_op_form=is_generic, enable_debug_info=has_locations
            )
        file = io.BytesIO()
        module.operation.write_bytecode(file)
        return file.getvalue()

    def lower(self, module: Any) -> None:
        """Changes the module in place, or raises MLIRError."""
        self.pass_manager.parse(self.pipeline, module.context).run(module.operation)

    def error(self, failure: Exception, path: str) -> Error:
        """The error for a source that `parse` refused, which the front end knows as "-"."""
        return Error(str(failure).replace('"-":', f"{path}:") if path else str(failure))

    def connect(self, job: Job, context: Any) -> "Transfer":
        return Transfer(job, self, context)


class Transfer:
    """Moves modules between a job and a context of a front end."""

    def __init__(self, job: Job, front_end: FrontEnd, context: Any) -> None:
        self.front_end, self._job, self._context, self._ir = front_end, job, context, front_end.ir
        # By the address of its data, each constant that was sent, and what keeps that address.
        self._sent: dict[int, tuple[Any, np.ndarray]] = {}
        self._disguise = Disguise(job)
        # The bindings give a resource as a plain Attribute.
        sample = self._ir.Attribute.parse("dense_resource<prerun_blob> : tensor<i8>", context)
        self._resource_id = sample.typeid

    def send(self, operation: Any) -> int | None:
        """A module of the job's, or None after an error."""
        blobs: list[Blob] = []

        def make_placeholder(attribute: Any) -> Any:
            if not (blob := self._blob_of(attribute)):
                return None
            self._sent[blob.data.ctypes.data] = attribute, blob.data
            blobs.append(blob)
            text = f"dense_resource<prerun_blob_{len(blobs) - 1}> : {attribute.type}"
            return self._ir.Attribute.parse(text)

        with self._context, self._ir.Location.unknown():
            copy = operation.clone(False).operation
            operations = _list_operations(copy)
            self._replace_constants(operations, make_placeholder)
            text = self._disguise.print(copy, operations)
        return self._job.parse(text, blobs)

    def receive(self, module: int) -> Any:
        """An ir.Module of the front end's."""
        try:
            return self._receive(module)
        except self._ir.MLIRError as failure:
            raise Error(f"the front end refuses the optimised module: {failure}") from None

    def lower(self, scratch: int) -> int | None:
        """The `lower` of a PrerunLowering."""
        try:
            module = self._receive(scratch)
            self.front_end.lower(module)
        except self._ir.MLIRError:
            return None
        return self.send(module.operation)

    def _receive(self, module: int) -> Any:
        text, blobs = self._job.print_with_blobs(module)

        def fill_placeholder(attribute: Any) -> Any:
            found = attribute.typeid == self._resource_id and _PLACEHOLDER.match(str(attribute))
            return self._constant_of(blobs[int(found[1])], attribute.type) if found else None

        with self._context, self._ir.Location.unknown():
            received = self._ir.Module.parse(Disguise.restore_ops(text))
            operations = _list_operations(received.operation)
            self._replace_constants(operations, fill_placeholder)
            Disguise.restore_properties(operations)
        return received

    def _replace_constants(
        self, operations: list[tuple[Any, list[Any]]], replace: Callable[[Any], Any]
    ) -> None:
        """`replace` is asked once about each constant, and returns None to keep it."""
        replacements: dict[Any, Any] = {}
        for operation, attributes in operations:
            for named in attributes:
                attribute = named.attr
                is_dense = isinstance(attribute, self._ir.DenseElementsAttr)
                if not is_dense and attribute.typeid != self._resource_id:
                    continue
                if attribute not in replacements:
                    replacements[attribute] = replace(attribute)
                if replacements[attribute] is not None:
                    operation.attributes[named.name] = replacements[attribute]

    def _element_bits(self, element: Any) -> int:
        if isinstance(element, self._ir.ComplexType):
            return 2 * self._element_bits(element.element_type)
        return 64 if isinstance(element, self._ir.IndexType) else getattr(element, "width", 0)

    def _blob_of(self, attribute: Any) -> Blob | None:
        bits = self._element_bits(attribute.type.element_type)
        count, element_size = int(np.prod(attribute.type.shape)), (bits + 7) // 8
        size = count * element_size
        if element_size not in (1, 2, 4, 8, 16) or size == 0:
            return None
        if attribute.typeid == self._resource_id:
            name, data = _resource_name(self._ir, attribute), self._read_bytes(attribute, size)
            return None if data is None else Blob(name, data)
        is_large = size >= _SMALLEST_BLOB or bits == 1 and count > _MOST_PLAIN_ELEMENTS
        if attribute.is_splat or not is_large:
            return None
        try:
            data = np.frombuffer(memoryview(attribute), np.uint8)
        except (ValueError, TypeError, BufferError, RuntimeError):
            data = self._read_bytes(attribute, size)
        return None if data is None else Blob("", data)

    def _read_bytes(self, attribute: Any, size: int) -> np.ndarray | None:
        """The bindings have no getter for a resource's data, nor for types such as bf16. But
        their bytecode writer hands over such data as one piece. None for an elided resource."""
        carrier = self._ir.Module.create()
        carrier.operation.attributes["prerun.data"] = attribute
        if size < _SMALLEST_BLOB:
            # Another piece may have so small a size. The text starts with four bytes of alignment.
            found = re.search(r'"0x\w{8}(\w*)"\s*}\s*}\s*#-}', carrier.operation.get_asm())
            pieces = [bytes.fromhex(found[1])] if found else []
        else:
            pieces = []
            carrier.operation.write_bytecode(SimpleNamespace(write=pieces.append))
        pieces = [piece for piece in pieces if len(piece) == size]
        return np.frombuffer(pieces[0], np.uint8) if len(pieces) == 1 else None

    def _constant_of(self, blob: Blob, shaped: Any) -> Any:
        original, _ = self._sent.get(blob.data.ctypes.data, (None, None))
        if original is not None and original.type == shaped:
            return original
        size = blob.data.size // int(np.prod(shaped.shape))
        if blob.name and self.front_end.takes_resources:
            # A copy, since the job's memory ends with the job.
            return self._ir.DenseResourceElementsAttr.get_from_buffer(
                blob.data.copy(), blob.name, shaped, alignment=min(size, 8)
            )
        if self._element_bits(shaped.element_type) == 1:
            return self._ir.DenseElementsAttr.get(blob.data.view(bool).reshape(shaped.shape))
        return self._ir.DenseElementsAttr.get(blob.data, type=shaped)


def _resource_name(ir: Any, resource: Any) -> str:
    key = str(resource).removeprefix("dense_resource<").removesuffix(f"> : {resource.type}")
    return ir.StringAttr(ir.Attribute.parse(key)).value if key.startswith('"') else key


def nested_operations(root: Any) -> list[Any]:
    found = [root]
    for operation in found:
        for region in operation.regions:
            for block in region.blocks:
                found.extend(child.operation for child in block.operations)
    return found


def _list_operations(root: Any) -> list[tuple[Any, list[Any]]]:
    """Each op, with its named attributes."""
    outline = root.get_asm(
        large_elements_limit=1,
        large_resource_limit=1,
        print_generic_op_form=True,
        assume_verified=True,
    )
    has_complex = "complex<" in outline
    return [(one, _list_attributes(one, has_complex)) for one in nested_operations(root)]


def _list_attributes(operation: Any, has_complex: bool) -> list[Any]:
    """Leaves out what the bindings cannot wrap, which then stays text. For dense complex numbers,
    jaxlib's would abort the process."""
    own = operation.attributes
    attributes = [own[index] for index in range(len(own))]
    values = (*operation.results, *operation.operands) if attributes and has_complex else ()
    if any("complex<" in str(value.type) for value in values):
        attributes = [one for one in attributes if not re.search(r"=dense<.*complex<", repr(one))]
    wrapped = []
    for named in attributes:
        try:
            wrapped.append(SimpleNamespace(name=named.name, attr=named.attr))
        except TypeError:
            continue
    return wrapped
