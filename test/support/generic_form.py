"""A module as a tree of ops, read from the generic form that stock mlir-opt prints.

Debian has no Python bindings for MLIR 22. The generic form has one op to a line and unique value
names, which is enough for the little that the tests need. Types and attributes stay text.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator, Sequence

from support.tools import mlir_opt

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_TOKEN = re.compile(_STRING + r"|->|[<>]=|[][(){}<>,]")
_OP_HEAD = re.compile(r'(?:(%\S+)(?: = ))?"([^"]+)"\(([^)]*)\)(\[[^]]*\])?')
_ENTRY = re.compile(rf"({_STRING}|[^ ]+)(?: = )?")
_RESOURCE = re.compile(rf'\s*({_STRING}|\S+): (?="0x)')
_ALIAS = re.compile(r"[#!]\w+(?![\w.<])")


def split_list(text: str) -> tuple[list[str], str]:
    """The items of the bracketed list that opens `text`, and the text after it."""
    items, depth, start = [], 0, 1
    for token in _TOKEN.finditer(text):
        if token.end() - token.start() != 1:
            continue
        depth += (token[0] in "[({<") - (token[0] in "])}>")
        if depth == 0 or (depth == 1 and token[0] == ","):
            items.append(text[start : token.start()].strip())
            start = token.end()
        if depth == 0:
            break
    return [item for item in items if item], text[start:]


def split_dictionary(text: str) -> tuple[dict[str, str], str]:
    """As `split_list`, for a dictionary. A unit attribute has an empty value."""
    items, rest = split_list(text)
    return {key[1]: item[key.end() :] for item in items if (key := _ENTRY.match(item))}, rest


def join_dictionary(entries: dict[str, str]) -> str:
    items = (f"{key} = {value}" if value else key for key, value in entries.items())
    return f"{{{', '.join(items)}}}"


def split_function_type(text: str) -> tuple[list[str], list[str]]:
    inputs, rest = split_list(text)
    results = rest.removeprefix(" -> ")
    return inputs, split_list(results)[0] if results.startswith("(") else [results]


def unquote(text: str) -> str:
    """The name that a string or a symbol reference spells."""
    text = text.removeprefix("@")
    if not text.startswith('"'):
        return text
    return re.sub(
        rb"\\(\\|..)",
        lambda escape: b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode()),
        text[1:-1].encode(),
    ).decode()


def quote(name: str) -> str:
    escaped = re.sub(rb"[^\w. -]", lambda byte: b"\\%02X" % ord(byte[0]), name.encode())
    return f'"{escaped.decode()}"'


@dataclass
class Block:
    label: str = "^bb0"
    arguments: dict[str, str] = field(default_factory=dict)
    ops: list["Op"] = field(default_factory=list)


@dataclass(eq=False)
class Op:
    name: str
    result_name: str = ""
    result_types: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    operand_types: list[str] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    successors: str = ""
    regions: list[list[Block]] = field(default_factory=list)

    @property
    def results(self) -> list[str]:
        if len(self.result_types) == 1:
            return [self.result_name]
        return [f"{self.result_name}#{index}" for index in range(len(self.result_types))]

    @property
    def blocks(self) -> list[Block]:
        return [block for region in self.regions for block in region]

    @property
    def symbol(self) -> str:
        return unquote(self.properties["sym_name"])

    def walk(self) -> Iterator["Op"]:
        """This op, then those inside it."""
        yield self
        for block in self.blocks:
            for op in block.ops:
                yield from op.walk()

    def clone(self) -> "Op":
        regions = [
            [Block(b.label, dict(b.arguments), [op.clone() for op in b.ops]) for b in region]
            for region in self.regions
        ]
        return replace(
            self, operands=list(self.operands), properties=dict(self.properties), regions=regions
        )

    def lines(self) -> Iterator[str]:
        count = len(self.result_types)
        head = f"{self.result_name}{f':{count}' * (count > 1)} = " if count else ""
        head += f'"{self.name}"({", ".join(self.operands)}){self.successors}'
        if self.properties:
            head += f" <{join_dictionary(self.properties)}>"
        tail = f" {join_dictionary(self.attributes)}" if self.attributes else ""
        tail += f" : ({', '.join(self.operand_types)}) -> ({', '.join(self.result_types)})"
        if not self.regions:
            yield head + tail
            return
        for index, region in enumerate(self.regions):
            yield "}, {" if index else head + " ({"
            for block in region:
                arguments = ", ".join(f"{name}: {type}" for name, type in block.arguments.items())
                yield f"{block.label}({arguments}):"
                for op in block.ops:
                    yield from op.lines()
        yield "})" + tail


@dataclass
class Argument:
    name: str
    type: str
    attributes: dict[str, str]

    @property
    def parameter(self) -> str | None:
        marked = self.attributes.get("prerun.param")
        return marked and unquote(marked)


def arguments_of(function: Op) -> list[Argument]:
    types = function.blocks[0].arguments
    marks = split_list(function.properties.get("arg_attrs", "[]"))[0] or ["{}"] * len(types)
    return [Argument(name, types[name], split_dictionary(m)[0]) for name, m in zip(types, marks)]


def results_of(function: Op) -> list[str]:
    return split_function_type(function.properties["function_type"])[1]


def set_arguments(function: Op, arguments: list[Argument]) -> None:
    function.blocks[0].arguments = {argument.name: argument.type for argument in arguments}
    inputs = ", ".join(argument.type for argument in arguments)
    marks = ", ".join(join_dictionary(argument.attributes) for argument in arguments)
    function.properties["function_type"] = f"({inputs}) -> ({', '.join(results_of(function))})"
    function.properties["arg_attrs"] = f"[{marks}]"


@dataclass
class Module:
    root: Op
    aliases: dict[str, str]
    blobs: dict[str, str]

    @staticmethod
    def read(path: Path | str) -> "Module":
        return Module.parse(Path(path).read_text())

    @staticmethod
    def parse(text: str) -> "Module":
        """Takes any form. Afterwards, dense attributes are either splats or hexadecimal."""
        flags = "--mlir-print-op-generic", "--mlir-print-elementsattrs-with-hex-if-larger=0"
        lines = iter(mlir_opt(text, "--allow-unregistered-dialect", *flags).splitlines())
        aliases = {}
        while not (line := next(lines)).startswith('"'):
            name, _, aliases[name] = line.partition(" = ")
        root = _parse_op(line, lines)
        blobs = {
            key[1]: line[key.end() :].rstrip(",")
            for line in lines
            if (key := _RESOURCE.match(line))
        }
        return Module(root, aliases, blobs)

    def text(self, appendix: Sequence[str] = ()) -> str:
        """`appendix` is further top-level ops, in any form."""
        aliases = [f"{name} = {value}" for name, value in self.aliases.items()]
        *lines, end = self.root.lines()
        return "\n".join([*aliases, *lines, *appendix, end, resource_section(self.blobs)])

    def clone(self) -> "Module":
        return Module(self.root.clone(), dict(self.aliases), dict(self.blobs))

    def resolve(self, text: str) -> str:
        """Spells out the aliases in a type or an attribute."""
        return _ALIAS.sub(lambda alias: self.aliases.get(alias[0], alias[0]), text)

    @property
    def ops(self) -> list[Op]:
        return self.root.blocks[0].ops

    @property
    def functions(self) -> dict[str, Op]:
        """Those with a body."""
        return {op.symbol: op for op in self.ops if op.name == "func.func" and op.blocks}

    @property
    def public_functions(self) -> dict[str, Op]:
        return {
            name: op
            for name, op in self.functions.items()
            if op.properties.get("sym_visibility", '"public"') == '"public"'
        }

    @property
    def globals(self) -> dict[str, Op]:
        return {op.symbol: op for op in self.ops if op.name == "ml_program.global"}


def resource_section(blobs: dict[str, str]) -> str:
    entries = ",\n".join(f"  {key}: {blob}" for key, blob in blobs.items())
    return f"{{-# dialect_resources: {{ builtin: {{\n{entries}\n}} }} #-}}\n" if blobs else ""


def _parse_op(line: str, lines: Iterator[str]) -> Op:
    head = _OP_HEAD.match(line)
    assert head, f"not an op in generic form: {line[:200]}"
    op = Op(head[2], (head[1] or "").split(":")[0], successors=head[4] or "")
    op.operands = head[3].split(", ") if head[3] else []
    rest = line[head.end() :]
    if rest.startswith(" <{"):
        op.properties, rest = split_dictionary(rest[2:])
        rest = rest[1:]
    if rest == " ({":
        rest = _parse_regions(op, lines)
    if rest.startswith(" {"):
        op.attributes, rest = split_dictionary(rest[1:])
    op.operand_types, op.result_types = split_function_type(rest.removeprefix(" : "))
    return op


def _parse_regions(op: Op, lines: Iterator[str]) -> str:
    """Returns what follows the last region on its line."""
    op.regions.append([])
    while not (line := next(lines).strip()).startswith("})"):
        region = op.regions[-1]
        if line == "}, {":
            op.regions.append([])
        elif label := re.match(r"\^\w+", line):
            rest = line[label.end() :]
            arguments = split_list(rest)[0] if rest.startswith("(") else []
            region.append(Block(label[0], dict(item.split(": ", 1) for item in arguments)))
        else:
            if not region:
                region.append(Block())
            region[-1].ops.append(_parse_op(line, lines))
    return line[2:]
