"""Runs functions under mlir-runner and gives back their results bit for bit.

Stock folders are not always right, so none may take part: every constant is taken out of the
module and read from a file at run time, as the inputs are. The results return through another.
"""

import tempfile
from dataclasses import dataclass
from typing import IO, Mapping, Sequence

import numpy as np

from support.constants import Constants, compile_time_uses, constant_op
from support.generic_form import Module, Op, arguments_of, quote, results_of, unquote
from support.lowering import lower_to_llvm
from support.tensors import DYNAMIC, Tensor, Type
from support.tools import run_tool, runner_libraries_flag, stock_tool

_ALIGNMENT = 64


@dataclass
class Call:
    """`inputs` are for the arguments that are not marked `prerun.param`."""

    function: str
    inputs: Sequence[Tensor] = ()


def run(
    module: Module,
    function: str,
    inputs: Sequence[Tensor] = (),
    parameters: Mapping[str, Tensor] = {},
) -> list[Tensor]:
    return run_calls(module, [Call(function, inputs)], parameters)[0]


def run_calls(
    module: Module,
    calls: Sequence[Call],
    parameters: Mapping[str, Tensor] = {},
    as_deployed: bool = False,
    optimisation: int = 0,
) -> list[list[Tensor]]:
    """Makes the calls in order, in one process.

    `as_deployed` leaves the constants in place and frees buffers, as a user would. Even for a
    ResNet, `optimisation` takes longer than it saves in one call.
    """
    with tempfile.TemporaryFile() as data, tempfile.TemporaryFile() as output:
        harness = _Harness(module.clone(), parameters, data, output, not as_deployed)
        result_types = [harness.add_call(call) for call in calls]
        flags = f"-O{optimisation}", "-e", "oracle_main", "--entry-point-result=void"
        run_tool(
            [stock_tool("mlir-runner"), runner_libraries_flag(), *flags],
            lower_to_llvm(harness.finish(), deallocate=as_deployed),
            descriptors=(data.fileno(), output.fileno()),
        )
        output.seek(0)
        return [[_read_result(output, type) for type in types] for types in result_types]


def supported_type(text: str) -> Type:
    type = Type.parse(text)
    if not type:
        raise ValueError(f"the oracle cannot pass a value of type {text}")
    return type


def _read_result(output: IO[bytes], type: Type) -> Tensor:
    shape = [
        int.from_bytes(output.read(8), "little") if extent == DYNAMIC else extent
        for extent in type.extents
    ]
    type = Type(type.element, tuple(shape))
    bits = Tensor.from_bytes(type, output.read(type.size)).bits
    # A store of a type narrower than a byte leaves the other bits unspecified.
    return Tensor(type.element, np.asarray(bits & bits.dtype.type(type.element.mask)))


def _private_name(symbol: str) -> str:
    """Keeps a function called @tanh or @free from taking the C library's place."""
    return quote(f"subject.{symbol}")


def _copy_results(function: Op) -> None:
    """A caller may overwrite a result, even one that a folder has made a read-only constant."""
    for number, block in enumerate(function.blocks):
        end = block.ops[-1]
        for position, text in enumerate(end.operand_types if end.name == "func.return" else []):
            if (type := Type.parse(text)) and type.shape is not None:
                name = f"%returned{number}_{position}"
                copy = Op(
                    "bufferization.alloc_tensor", name, [text], [end.operands[position]], [text]
                )
                copy.properties["operandSegmentSizes"] = "array<i32: 0, 1, 0>"
                block.ops.insert(-1, copy)
                end.operands[position] = name


class _Harness:
    def __init__(
        self,
        module: Module,
        parameters: Mapping[str, Tensor],
        data: IO[bytes],
        output: IO[bytes],
        hides_constants: bool,
    ):
        self.module = module
        self.functions = module.functions
        self.constants = Constants(module, parameters)
        self.data = data
        self.output = output
        self.main: list[Op] = []
        self.helpers: dict[str, str] = {}
        for function in self.functions.values() if hides_constants else ():
            self._hide_constants(function)
            _copy_results(function)
        self._make_private()

    def _helper(self, definition: str) -> str:
        """The symbol of a function, given all that follows it. Sharing these saves compile time."""
        return self.helpers.setdefault(definition, f"@oracle_{len(self.helpers)}")

    def _load(self, name: str, type: str, tensor: Tensor) -> list[Op]:
        """Ops that define `name` as the tensor, through a call that no folder sees into."""
        self.data.write(bytes(-self.data.tell() % _ALIGNMENT))
        offset = constant_op(f"%offset_{name[1:]}", "index", str(self.data.tell()))
        self.data.write(tensor.data)
        callee = self._helper(_loader(supported_type(type), tensor.type))
        return [
            offset,
            Op("func.call", name, [type], offset.results, ["index"], {"callee": callee}),
        ]

    def _hide_constants(self, function: Op) -> None:
        values = {}
        loads = []
        for block in [block for op in function.walk() for block in op.blocks]:
            kept = []
            for op in block.ops:
                if tensor := self.constants.value(op):
                    values[op.result_name] = tensor
                    loads += self._load(op.result_name, op.result_types[0], tensor)
                else:
                    kept.append(op)
            block.ops = kept
        for number, (op, position) in enumerate(compile_time_uses(function)):
            if tensor := values.get(op.operands[position]):
                name = op.operands[position] = f"%visible{number}"
                loads.append(constant_op(name, str(tensor.type), tensor.dense(), "tosa.const"))
        function.blocks[0].ops[:0] = loads

    def _make_private(self) -> None:
        """Lets what no call reaches be dropped, so that it need not lower."""
        for op in self.module.root.walk():
            for key in ("callee", "value") if op.name.startswith("func.") else ():
                if key in op.properties and unquote(op.properties[key]) in self.functions:
                    op.properties[key] = "@" + _private_name(unquote(op.properties[key]))
        for name, op in self.functions.items():
            op.properties["sym_name"] = _private_name(name)
        for op in [*self.functions.values(), *self.module.globals.values()]:
            op.properties["sym_visibility"] = '"private"'

    def add_call(self, call: Call) -> list[Type]:
        function = self.functions[call.function]
        arguments = arguments_of(function)
        if len(call.inputs) != sum(not argument.parameter for argument in arguments):
            raise ValueError(f"the wrong number of inputs for @{call.function}")
        inputs = iter(call.inputs)
        number = len(self.main)
        op = Op("func.call", f"%result{number}", results_of(function))
        op.properties["callee"] = "@" + _private_name(call.function)
        for argument in arguments:
            type = supported_type(argument.type)
            name = argument.parameter
            tensor = self.constants.parameter(name, type) if name else next(inputs)
            op.operands.append(f"{argument.name}_{number}")
            op.operand_types.append(argument.type)
            self.main += self._load(op.operands[-1], argument.type, tensor)
        self.main.append(op)
        types = [supported_type(type) for type in op.result_types]
        for value, type in zip(op.results, types):
            writer = {"callee": self._helper(_writer(type))}
            self.main.append(Op("func.call", "", [], [value], [str(type)], writer))
        return types

    def finish(self) -> str:
        self.data.flush()
        size = self.data.tell()
        calls = "\n".join(line for op in self.main for line in op.lines())
        main = _MAIN.format(
            data=self.data.fileno(), output=self.output.fileno(), size=size, calls=calls
        )
        helpers = [f"func.func private {symbol}{text}" for text, symbol in self.helpers.items()]
        self.module.aliases["!oracle_data"] = f"memref<{size + _ALIGNMENT}xi8>"
        self.module.blobs = self._blobs_in_use()
        return self.module.text([*helpers, main])

    def _blobs_in_use(self) -> dict[str, str]:
        text = "".join(self.module.root.lines())
        return {key: blob for key, blob in self.module.blobs.items() if f"<{key}>" in text}


def _loader(type: Type, stored: Type) -> str:
    memref = stored.spelled_as("memref")
    value = f"%value = memref.load %view[] : {memref}"
    if type.shape is not None:
        # The copy is the caller's to overwrite, as bufferization takes a call's result to be.
        value = f"""%stored = bufferization.to_tensor %view restrict : {memref} to {stored}
          %copy = bufferization.alloc_tensor() copy(%stored) : {stored}
          %value = tensor.cast %copy : {stored} to {type}"""
    return f"""(%offset: index) -> {type} {{
      %data = memref.get_global @oracle_data : !oracle_data
      %view = memref.view %data[%offset][] : !oracle_data to {memref}
      {value}
      return %value : {type}
    }}"""


def _writer(type: Type) -> str:
    """Writes a value's dynamic extents, then its bytes."""
    memref = type.spelled_as("memref")
    axes = [axis for axis, extent in enumerate(type.extents) if extent == DYNAMIC]
    extents = "".join(
        f"""%axis{n} = arith.constant {axis} : index
        %extent{n} = tensor.dim %value, %axis{n} : {type}
        call @oracle_write_extent(%extent{n}) : (index) -> ()
        %size{n + 1} = arith.muli %size{n}, %extent{n} : index
        """
        for n, axis in enumerate(axes)
    )
    copy = f"memref.store %value, %buffer[] : {memref}"
    if type.shape is not None:
        copy = f"""bufferization.materialize_in_destination %value in writable %buffer
          : ({type}, {memref}) -> ()"""
    return f"""(%value: {type}) {{
      %size0 = arith.constant {abs(type.size)} : index
      {extents}
      %buffer = memref.alloc({", ".join(f"%extent{n}" for n in range(len(axes)))}) : {memref}
      {copy}
      %address = memref.extract_aligned_pointer_as_index %buffer : {memref} -> index
      call @oracle_write(%address, %size{len(axes)}) : (index, index) -> ()
      return
    }}"""


_MAIN = """
memref.global "private" @oracle_data : !oracle_data = uninitialized {{alignment = 64}}
func.func private @pread(i32, index, index, index) -> index
func.func private @write(i32, index, index) -> index

func.func private @oracle_write(%address: index, %size: index) {{
  %file = arith.constant {output} : i32
  %written = call @write(%file, %address, %size) : (i32, index, index) -> index
  %whole = arith.cmpi eq, %written, %size : index
  cf.assert %whole, "a result was not written"
  return
}}

func.func private @oracle_write_extent(%extent: index) {{
  %cell = memref.alloca() : memref<index>
  memref.store %extent, %cell[] : memref<index>
  %address = memref.extract_aligned_pointer_as_index %cell : memref<index> -> index
  %size = arith.constant 8 : index
  call @oracle_write(%address, %size) : (index, index) -> ()
  return
}}

func.func @oracle_main() {{
  %data = memref.get_global @oracle_data : !oracle_data
  %address = memref.extract_aligned_pointer_as_index %data : !oracle_data -> index
  %file = arith.constant {data} : i32
  %size = arith.constant {size} : index
  %start = arith.constant 0 : index
  %read = call @pread(%file, %address, %size, %start) : (i32, index, index, index) -> index
  %whole = arith.cmpi eq, %read, %size : index
  cf.assert %whole, "the data was not read"
  {calls}
  return
}}"""
