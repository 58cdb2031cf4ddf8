"""Keyword arguments as the text of the pass's options. The C library has the list of those."""

import contextlib
import functools
import numbers
import os
from collections.abc import Iterable, Mapping
from ctypes import byref, c_bool, c_char_p
from typing import Any, NamedTuple

from . import _native as c


class Option(NamedTuple):
    description: str
    is_flag: bool


@functools.cache
def known_options() -> dict[str, Option]:
    options: dict[str, Option] = {}
    name, description, is_flag = c_char_p(), c_char_p(), c_bool()
    while c.library().prerunPythonGetOption(
        len(options), *map(byref, (name, description, is_flag))
    ):
        options[c.decode(name.value or b"")] = Option(
            c.decode(description.value or b""), is_flag.value
        )
    return options


def is_path(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike))


def path_text(path: Any) -> str:
    return _checked(os.path.expanduser(os.fsdecode(path)))


def _checked(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL")
    return text


def _text(value: Any, separators: str = ",x") -> str:
    """A list is joined by commas, and a list in a list, which is a shape, by x."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return _checked(value)
    if isinstance(value, os.PathLike):
        return path_text(value)
    if isinstance(value, numbers.Integral) or isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, numbers.Real):
        return str(value)
    if isinstance(value, Mapping):
        return ",".join(f"{_text(key)}:{_text(item)}" for key, item in value.items())
    if value is None and not separators:
        return "?"
    if isinstance(value, Iterable) and not isinstance(value, bytes) and separators:
        items = [_text(item, separators[1:]) for item in value]
        return separators[0].join(items) if items or separators[0] == "," else "scalar"
    raise TypeError(f"an option cannot be a {type(value).__name__}")


def _names_file(names: Iterable[str | None], files: contextlib.ExitStack) -> str:
    lines = [name or "-" for name in names]
    if any(not isinstance(line, str) or line != line.strip() or "\n" in line for line in lines):
        raise ValueError("param_names takes None, or names without line breaks or outer spaces")
    file = files.enter_context(open(os.memfd_create("param-names"), "wb"))
    file.write(c.encode("\n".join(lines)))
    file.flush()
    return f"/proc/self/fd/{file.fileno()}"


def read_names(path: str | None) -> list[str | None] | None:
    """What a file for `param-names` has. The pass checks it, and gives the errors."""
    if not path or not os.path.isfile(path):
        return None
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return [None if line == "-" else line for line in map(str.strip, file) if line]


def option_texts(keywords: Mapping[str, Any], files: contextlib.ExitStack) -> dict[str, str]:
    """None and an empty list stand for an option that is not given."""
    texts = {}
    for keyword, value in keywords.items():
        name = keyword.replace("_", "-")
        if name not in known_options():
            known = ", ".join(sorted(known_options())).replace("-", "_")
            raise TypeError(f"optimize() has no option {keyword!r}; it has {known}")
        if value is None:
            continue
        if name in ("param-names", "report") and is_path(value):
            texts[name] = path_text(value)
        elif name == "check-inputs":
            if not is_path(value):
                raise TypeError("check_inputs takes the path of a safetensors file")
            texts[name] = path_text(value)
        elif name == "param-names":
            texts[name] = _names_file(value, files)
        elif (text := _text(value)) or isinstance(value, str):
            is_flag = known_options()[name].is_flag
            texts[name] = _text(bool(value)) if is_flag and text in ("0", "1") else text
    return texts
