# RUN: %python %s %t
"""Compiles modules through prerun-lower-parameters and stock passes, and runs them."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from support.runtime import run_printing
from support.tools import (
    BUILD,
    ROOT,
    ToolError,
    mlir_opt,
    prerun_opt,
    run_tool,
    stock_tool,
)

TOSA = "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)"
DEALLOCATE = "canonicalize,buffer-deallocation-pipeline,canonicalize,"
DTYPES = {"float32": "F32", "float16": "F16", "int64": "I64", "uint8": "U8", "complex64": "C64"}
MATRIX, VECTOR = "tensor<16x16xf32>", "tensor<4096xf32>"


def stock(text, passes):
    return mlir_opt(text, f"--pass-pipeline=builtin.module({passes})")


def to_llvm(text, deallocate=""):
    return stock(
        text,
        f"{TOSA},convert-elementwise-to-linalg,one-shot-bufferize{{bufferize-function-boundaries"
        f" function-boundary-type-conversion=identity-layout-map}},{deallocate}"
        "convert-bufferization-to-memref,convert-linalg-to-loops,expand-strided-metadata,"
        "lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts",
    )


def run(compiled, **environment):
    """What the module prints with vector.print."""
    return [float(word) for word in run_printing(compiled, **environment).split()]


def prerun(text, options, name="prerun"):
    return prerun_opt(text, f"--{name}={options}")


def lower(text, paths):
    return prerun(text, f"parameters={paths}", "prerun-lower-parameters")


def fails(message, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except ToolError as error:
        assert "status 1:" in str(error) and message in str(error), error
    else:
        raise AssertionError(f"no error: {message}")


def save(path, tensors, metadata={}):
    """The data starts at an odd offset. A tensor is an array, or its dtype, shape and bytes."""
    header, data = {"__metadata__": metadata}, b""
    for name, tensor in tensors.items():
        if isinstance(tensor, np.ndarray):
            tensor = DTYPES[tensor.dtype.name], tensor.shape, tensor.tobytes()
        offsets = len(data), len(data) + len(tensor[2])
        header[name] = {"dtype": tensor[0], "shape": tensor[1], "data_offsets": offsets}
        data += tensor[2]
    text = json.dumps(header).encode()
    text += b" " * (1 - len(text) % 2)
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + data)


def names(path):
    data = Path(path).read_bytes()
    return set(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])) - {"__metadata__"}


def extern(name, type=MATRIX, mutable=""):
    return f"ml_program.global private {mutable} @{name}(#ml_program.extern) : {type}\n"


W = np.arange(256, dtype=np.float32).reshape(16, 16)
CHECKPOINT = {"w": W, "b": W + 1000, "gain": np.float32([2])}
# @main writes to @b, which must not reach the mapping, and @layer returns it.
MODEL = f"""{extern("w")}{extern("b")}{extern("gain", "tensor<1xf32>")}
func.func private @layer() -> ({MATRIX}, {MATRIX}) {{
  %w = ml_program.global_load_const @w : {MATRIX}
  %b = ml_program.global_load_const @b : {MATRIX}
  %t = tosa.transpose %w {{perms = array<i32: 1, 0>}} : ({MATRIX}) -> {MATRIX}
  %c0 = arith.constant 0 : index
  vector.print %c0 : index
  return %t, %b : {MATRIX}, {MATRIX}
}}
func.func private @show(%x: {MATRIX}, %i: index, %j: index) {{
  %e = tensor.extract %x[%i, %j] : {MATRIX}
  vector.print %e : f32
  return
}}
func.func @main() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t, %b = call @layer() : () -> ({MATRIX}, {MATRIX})
  %gain = ml_program.global_load_const @gain : tensor<1xf32>
  %g = tensor.extract %gain[%c0] : tensor<1xf32>
  // The column is not known until run time, so that the write is not folded.
  %cell = memref.alloca() : memref<index>
  memref.store %c1, %cell[] : memref<index>
  %column = memref.load %cell[] : memref<index>
  %written = tensor.insert %g into %b[%c0, %column] : {MATRIX}
  call @show(%t, %c0, %c1) : ({MATRIX}, index, index) -> ()
  call @show(%written, %c0, %c1) : ({MATRIX}, index, index) -> ()
  %again:2 = call @layer() : () -> ({MATRIX}, {MATRIX})
  call @show(%again#1, %c0, %c1) : ({MATRIX}, index, index) -> ()
  return
}}"""
ANSWER = [0, 16, 2, 0, 1001]


def export(path, source="base.safetensors", options=""):
    return prerun(MODEL, f"parameters={source} export={path} {options}")


def test_pipelines():
    folded = export("a.safetensors")
    lowered = lower(folded, "a.safetensors")
    assert "ml_program" not in lowered and len(lowered) < 5000
    assert lower(lowered, "a.safetensors") == lowered
    assert run(to_llvm(lowered)) == ANSWER
    assert run(to_llvm(lower(stock(folded, TOSA), "a.safetensors"), DEALLOCATE)) == ANSWER


def test_shards():
    """Here the export is still waiting to be published when the second pass reads it."""
    passes = "--prerun=parameters=base.safetensors export=s.index.json"
    lowered = prerun_opt(MODEL, passes, "--prerun-lower-parameters=parameters=s.index.json")
    compiled = to_llvm(lowered)
    assert run(compiled) == ANSWER
    save("tuned.safetensors", {**CHECKPOINT, "w": W + 1})
    export("twin.safetensors", "tuned.safetensors")
    index = json.loads(Path("s.index.json").read_text())
    index["weight_map"]["w.transpose"] = "twin.safetensors"
    Path("s.index.json").write_text(json.dumps(index))
    fails("twin.safetensors' is not this module's export", run, compiled)


def test_plain_checkpoint():
    """Such a module takes any file with its names and types."""
    compiled = to_llvm(lower(MODEL, "base.safetensors"), DEALLOCATE)
    assert run(compiled) == ANSWER
    save("other.safetensors", {**CHECKPOINT, "w": W * 2})
    assert run(compiled, PRERUN_PARAMETERS="other.safetensors") == [0, 32, 2, 0, 1001]
    save("other.safetensors", {**CHECKPOINT, "w": W.reshape(8, 32)})
    message = "is F32 [8, 32], but the model expects F32 [16, 16]"
    fails(message, run, compiled, PRERUN_PARAMETERS="other.safetensors")
    fails("'w'", lower, MODEL, "other.safetensors")


def test_hoisted():
    hoisted = prerun(
        f"""{extern("w")}
        func.func @main() {{
          %w = ml_program.global_load_const @w : {MATRIX}
          %t = arith.addf %w, %w : {MATRIX}
          %c1 = arith.constant 1 : index
          func.call @show(%t, %c1) : ({MATRIX}, index) -> ()
          return
        }}
        func.func private @show(%x: {MATRIX}, %i: index) {{
          %e = tensor.extract %x[%i, %i] : {MATRIX}
          vector.print %e : f32
          return
        }}""",
        "",
        "prerun-hoist",
    )
    assert "@main_pre_run" in hoisted
    assert run(to_llvm(lower(hoisted, "base.safetensors"), DEALLOCATE)) == [34]


def test_other_exports_are_refused():
    folded = export("a.safetensors")
    compiled = to_llvm(lower(folded, "a.safetensors"))
    # One twin differs in an exported tensor, and one only in what stays inline.
    for change in {"w": W + 1}, {"gain": np.float32([3])}:
        save("tuned.safetensors", {**CHECKPOINT, **change})
        export("twin.safetensors", "tuned.safetensors")
        message = "'twin.safetensors' is not this module's export"
        fails(message, lower, folded, "twin.safetensors")
        fails(message, run, compiled, PRERUN_PARAMETERS="twin.safetensors")
        fails(message, prerun, folded, "parameters=twin.safetensors")
    fails(message, run, compiled, PRERUN_PARAMETERS="a.safetensors,twin.safetensors")
    fails("it has no fingerprint", run, compiled, PRERUN_PARAMETERS="base.safetensors")
    fails("'absent.safetensors': No such file", lower, folded, "absent.safetensors")
    fails("needs parameters=", prerun, folded, "", "prerun-lower-parameters")
    assert "fingerprint" not in prerun(folded, "parameters=a.safetensors")


def reader_of(types):
    """Prints the last element of each weight, at an index that is not known."""
    text, body = "", ""
    for i, (name, type) in enumerate(types.items()):
        text += extern(name, type)
        body += f"""%w{i} = ml_program.global_load_const @{name} : {type}
            %e{i} = tensor.extract %w{i}[%i] : {type}
            vector.print %e{i} : f32
            """
    return f"{text}func.func @read(%i: index) {{\n{body}return\n}}"


def test_any_change_to_the_module_changes_the_fingerprint():
    large, row = np.arange(4096, dtype=np.float32), np.float32([1, 2])
    edited = np.where(large == 777, np.float32(0), large)
    model = reader_of({"a": "tensor<2xf32>", "b": "tensor<2xf32>"} | dict.fromkeys("xyz", VECTOR))
    model += "\nmemref.global constant @m : memref<4096xf32> = dense_resource<m>"
    first = {"a": row, "b": -row, "x": large, "y": -large, "z": large, "m": large}
    for stored in np.float32, np.float16:
        save("1.safetensors", {name: data.astype(stored) for name, data in first.items()})
        folded = prerun(model, "parameters=1.safetensors export=a.safetensors")
        # Inline constants trade places; a weight is tied to another; a large one stays inline.
        for change in {"a": -row, "b": row}, {"z": -large}, {"m": edited}:
            save("2.safetensors", {k: v.astype(stored) for k, v in (first | change).items()})
            prerun(model, "parameters=2.safetensors export=twin.safetensors")
            fails("is not this module's export", lower, folded, "twin.safetensors")


def test_a_checkpoint_cannot_override_an_export():
    folded = export("a.safetensors")
    compiled = to_llvm(lower(folded, "a.safetensors"))
    save("tuned.safetensors", {**CHECKPOINT, "b": W})
    message = "'tuned.safetensors' would override 'b'"
    fails(message, run, compiled, PRERUN_PARAMETERS="a.safetensors,tuned.safetensors")
    fails(message, prerun, folded, "parameters=a.safetensors,tuned.safetensors")
    for paths in "tuned.safetensors,a.safetensors", "a.safetensors,base.safetensors":
        assert run(compiled, PRERUN_PARAMETERS=paths) == ANSWER


def test_files_without_a_fingerprint():
    model = reader_of({"big": VECTOR, "gain": "tensor<1xf32>"})
    big = np.arange(4096, dtype=np.float32)
    save("1.safetensors", {"big": big, "gain": np.float32([1])})
    folded = prerun(model, "parameters=1.safetensors export=a.safetensors")
    save("resaved.safetensors", {"big": big})
    assert "ml_program" not in prerun(folded, "parameters=resaved.safetensors")
    save("tuned.safetensors", {"big": -big, "gain": np.float32([2])})
    fails("other values than were exported", prerun, folded, "parameters=tuned.safetensors")


def test_an_empty_export_beside_a_checkpoint():
    os.mkdir("model")
    os.rename("base.safetensors", "model/weights.safetensors")
    for _ in range(2):
        prerun(reader_of({"gain": "tensor<1xf32>"}), "parameters=model export=model/a.safetensors")


def test_an_empty_export_leaves_no_fingerprint():
    model = reader_of({"gain": "tensor<1xf32>"})
    marked = f'module attributes {{prerun.fingerprint = "0"}} {{ {model} }}'
    assert "fingerprint" not in prerun(marked, "parameters=base.safetensors export=a.safetensors")


def test_overlay_on_a_base_with_one_edit():
    """No sample has the element that differs."""
    base = {name: np.arange(4096, dtype=np.float32) + i for i, name in enumerate("abcdef")}
    base |= {"twin": base["d"], "small": np.arange(200, dtype=np.float32)}
    model = reader_of(dict.fromkeys(["a", "b", "d", "twin"], VECTOR) | {"small": "tensor<200xf32>"})
    # @b is also folded, @c only is, and so is @e, through an op that stays.
    model += f"""{extern("c", VECTOR)}{extern("e", VECTOR)}
        func.func @folded() -> ({VECTOR}, tensor<4096xf64>, f64) {{
          %b = ml_program.global_load_const @b : {VECTOR}
          %c = ml_program.global_load_const @c : {VECTOR}
          %e = ml_program.global_load_const @e : {VECTOR}
          %sum = arith.addf %b, %c : {VECTOR}
          %wide = arith.extf %e : {VECTOR} to tensor<4096xf64>
          %i = arith.constant 177 : index
          %one = tensor.extract %wide[%i] : tensor<4096xf64>
          return %sum, %wide, %one : {VECTOR}, tensor<4096xf64>, f64
        }}
        func.func @main() {{
          %i = arith.constant 177 : index
          call @read(%i) : (index) -> ()
          return
        }}"""
    save("base.safetensors", base)
    for overlay in "o.safetensors", "o.index.json":
        folded = prerun(model, f"parameters=base.safetensors export={overlay} overlay=true")
        compiled = to_llvm(lower(folded, f"base.safetensors,{overlay}"))
        paths = f"tuned.safetensors,{overlay}"
        for name, data in base.items():
            edited = np.where(np.arange(len(data)) == 177, np.float32(-1), data)
            save("tuned.safetensors", {**base, name: edited})
            if name not in ("a", "f"):
                fails(f"other values for '{name}'", lower, folded, paths)
        fails("other values for 'small'", run, compiled, PRERUN_PARAMETERS=paths)
    # The model only loads @a, and does not use @f.
    base["a"][177] = base["f"][177] = -1
    save("tuned.safetensors", base)
    assert run(compiled, PRERUN_PARAMETERS=paths) == [-1, 178, 180, 180, 177]


def test_paths():
    compiled = to_llvm(lower(export("a.safetensors"), "a.safetensors"))
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    assert run(compiled) == ANSWER
    os.rename("../a.safetensors", "moved.safetensors")
    fails("a.safetensors': No such file", run, compiled)
    assert (
        run(compiled, PRERUN_PARAMETERS="x", PRERUN_PARAMETERS_main="moved.safetensors") == ANSWER
    )
    os.rename("moved.safetensors", "a.safetensors")
    assert run(compiled) == ANSWER


def test_second_run():
    for form in "globals", "arguments":
        first = export("a.safetensors", options=f"export-as={form}")
        second = prerun(first, f"parameters=a.safetensors export=b.safetensors export-as={form}")
        assert first == second, first + second
        assert Path("a.safetensors").read_bytes() == Path("b.safetensors").read_bytes()
    options = "--prerun=parameters=base.safetensors export=c.safetensors export-as=arguments"
    assert prerun_opt(MODEL, options, "--mlir-disable-threading") == first


def test_export_without_fingerprint():
    """As release 0.1.0 wrote them."""
    save("old.safetensors", {"w.transpose": np.ascontiguousarray(W.T), "b": W + 1000})
    folded = re.sub(r"attributes \{prerun.fingerprint[^}]*\}", "", export("a.safetensors"))
    assert run(to_llvm(lower(folded, "old.safetensors"))) == ANSWER


def test_overlay():
    save("base.safetensors", {**CHECKPOINT, "w.transpose": W})
    folded = export("o.safetensors", options="overlay=true")
    assert names("o.safetensors") == {"w.transpose_1"}
    both = "base.safetensors,o.safetensors"
    compiled = to_llvm(lower(folded, both))
    assert run(compiled) == ANSWER
    assert run(to_llvm(prerun(folded, f"parameters={both}", "prerun-fold"))) == ANSWER
    fails("its base is missing", lower, folded, "o.safetensors")
    save("tuned.safetensors", {**CHECKPOINT, "b": W})
    message = "'tuned.safetensors' is not the base of the overlay 'o.safetensors'"
    fails(message, run, compiled, PRERUN_PARAMETERS="tuned.safetensors,o.safetensors")
    fails(message, prerun, folded, "parameters=tuned.safetensors,o.safetensors")
    fails("overlay needs parameters=", prerun, "", "export=o.safetensors overlay=true")
    # A whole export of it depends on no base.
    whole = prerun(folded, f"parameters={both} export=a.safetensors")
    assert run(to_llvm(lower(whole, "a.safetensors"))) == ANSWER


def test_overlay_of_renamed_and_converted():
    os.mkdir("model")
    save("model/model.safetensors", {f"net.{name}": data for name, data in CHECKPOINT.items()})
    folded = export("o.safetensors", "model", "overlay=true")
    assert names("o.safetensors") == {"w.transpose"} and "@net.b(" in folded
    assert run(to_llvm(lower(folded, "model,o.safetensors"))) == ANSWER
    assert run(to_llvm(prerun(folded, "parameters=model,o.safetensors"))) == ANSWER
    assert run(to_llvm(lower(MODEL, "model"))) == ANSWER
    save("half.safetensors", {**CHECKPOINT, "b": CHECKPOINT["b"].astype(np.float16)})
    folded = export("o.safetensors", "half.safetensors", "overlay=true")
    assert names("o.safetensors") == {"w.transpose", "b_1"}
    assert run(to_llvm(lower(folded, "half.safetensors,o.safetensors"))) == ANSWER
    fails("the runtime does not convert", lower, MODEL, "half.safetensors")


def test_overlay_with_unused_inputs():
    """All of the second file is folded; and then nothing is, so that the overlay is empty."""
    save("adapter.safetensors", {"w": W * 2})
    inputs = "base.safetensors,adapter.safetensors"
    folded = export("o.safetensors", inputs, "overlay=true")
    assert run(to_llvm(lower(folded, f"{inputs},o.safetensors"))) == [0, 32, 2, 0, 1001]
    inputs = "base.safetensors,o.safetensors"
    again = prerun(folded, f"parameters={inputs} export=empty.safetensors overlay=true")
    assert not names("empty.safetensors")
    assert run(to_llvm(lower(again, f"{inputs},empty.safetensors"))) == [0, 32, 2, 0, 1001]


def test_types_and_names():
    odd = 'a "b"\\,\n/é'
    cases = [  # The tensor, its type, how to make element 1 printable, and that element.
        (("BOOL", [2], b"\0\2"), "i1", "arith.extui %e# : i1 to i32", 1),
        (("F4", [2], b"\x53"), "f4E2M1FN", "arith.bitcast %e# : f4E2M1FN to i4", 5),
        (np.complex64([0, 3 + 4j]), "complex<f32>", "complex.im %e# : complex<f32>", 4),
        (np.uint8([0, 200]), "i8", "arith.extui %e# : i8 to i32", 200),
        (np.uint8([0, 99]), "ui8", "builtin.unrealized_conversion_cast %e# : ui8 to i8", 99),
        (np.int64([0, -7]), "index", "arith.index_cast %e# : index to i32", -7),
    ]
    tensors, globals, body = {}, "", ""
    for i, (tensor, element, conversion, _) in enumerate(cases):
        tensors[f"{odd}{i}"] = tensor
        symbol = '"' + "".join(f"\\{byte:02X}" for byte in odd.encode()) + f'{i}"'
        type = f"tensor<{'?' if i == 3 else 2}x{element}>"
        globals += extern(symbol, type)
        body += f"""%t# = ml_program.global_load_const @{symbol} : {type}
            %e# = tensor.extract %t#[%c1] : {type}
            %p# = {conversion}
            vector.print %p# : {conversion.split(" to ")[1] if " to " in conversion else "f32"}
            """.replace(
            "#", str(i)
        )
    save("t.safetensors", {**tensors, "scalar": np.array(1.5, np.float32)})
    model = f"""{globals}{extern("scalar", "f32")}{extern("unused")}
        ml_program.global private @prerun_model(dense<[8.0, 9.0]> : tensor<2xf32>) : tensor<2xf32>
        func.func @main() {{
          %c1 = arith.constant 1 : index
          {body}
          %s = ml_program.global_load_const @scalar : f32
          vector.print %s : f32
          %own = ml_program.global_load_const @prerun_model : tensor<2xf32>
          %o = tensor.extract %own[%c1] : tensor<2xf32>
          vector.print %o : f32
          return
        }}"""
    assert run(to_llvm(lower(model, "t.safetensors"))) == [case[3] for case in cases] + [1.5, 9]


def test_mutable():
    before = Path("base.safetensors").read_bytes()
    model = f"""{extern("w", mutable="mutable")}
        func.func @step() {{
          %c1 = arith.constant 1 : index
          %old = ml_program.global_load @w : {MATRIX}
          %new = arith.addf %old, %old : {MATRIX}
          ml_program.global_store @w = %new : {MATRIX}
          %e = tensor.extract %old[%c1, %c1] : {MATRIX}
          vector.print %e : f32
          return
        }}
        func.func @main() {{
          call @step() : () -> ()
          call @step() : () -> ()
          return
        }}"""
    assert run(to_llvm(lower(model, "base.safetensors"), DEALLOCATE)) == [17, 34]
    assert Path("base.safetensors").read_bytes() == before


def test_nested_modules():
    folded = prerun(
        f"module {{ module @inner {{ {MODEL} }} }}",
        "parameters=base.safetensors export=a.safetensors",
    )
    inner = re.search(r"module @inner \{.*\n  \}", lower(folded, "a.safetensors"), re.S)[0]
    assert run(to_llvm(inner)) == ANSWER


def test_arguments():
    folded = export("a.safetensors", options="export-as=arguments")
    assert "ml_program" not in folded
    for function in "layer", "main":
        signature = re.search(rf"func.func.* @{function}\(.*", folded)[0]
        marks = re.findall(r'writable = false, prerun.param = "(.*?)"', signature)
        assert marks == ["b", "w.transpose"], signature
    assert run(to_llvm(prerun(folded, "parameters=a.safetensors", "prerun-fold"))) == ANSWER
    # This host passes read-only memory.
    host = f"""{extern("b")}{extern("w.transpose")}
        func.func @main() {{
          %b = ml_program.global_load_const @b : {MATRIX}
          %t = ml_program.global_load_const @w.transpose : {MATRIX}
          call @model(%b, %t) : ({MATRIX}, {MATRIX}) -> ()
          return
        }} }}"""
    hosted = folded.replace("@main", "@model").rstrip().removesuffix("}") + host
    assert run(to_llvm(lower(hosted, "a.safetensors"), DEALLOCATE)) == ANSWER


def test_arguments_of_several_functions():
    def reader(function, name, rest=""):
        return f"""func.func {function}(%x: {MATRIX}) -> {MATRIX} {{
          %w = ml_program.global_load_const @{name} : {MATRIX}
          %y = arith.addf %x, %w : {MATRIX}
          {rest}
          return %y : {MATRIX}
        }}"""

    type = f"({MATRIX}) -> {MATRIX}"
    save("three.safetensors", {"w": W, "b": W + 1, "c": W + 2})
    model = (
        "".join(map(extern, "wbc"))
        + reader("@prefill", "w", f"%z = call @decode(%y) : {type}")
        + reader("@decode", "b", f"%z = call @decode(%y) : {type}")
        + reader("private @callback", "c", "")
        + f"""func.func @address() -> ({type}) {{
          %f = constant @callback : {type}
          return %f : {type}
        }}"""
    )
    folded = prerun(model, "parameters=three.safetensors export=a.safetensors export-as=arguments")
    signatures = re.findall(r"func.func.*", folded)
    marks = [re.findall(r'prerun.param = "(.*?)"', line) for line in signatures]
    assert marks == [["b", "w"], ["b"], [], []], folded
    assert re.findall(r"ml_program.global private @(\w+)", folded) == ["c"]


def test_c_host():
    """Two models in one program, which links the static library and has its own stb_ds."""
    for name, change in ("first", {}), ("second", {"b": W}):
        save("tuned.safetensors", {**CHECKPOINT, **change})
        model = f"""{extern("b")}
            func.func @{name}(%i: index) -> f32 {{
              %b = ml_program.global_load_const @b : {MATRIX}
              %e = tensor.extract %b[%i, %i] : {MATRIX}
              return %e : f32
            }}"""
        folded = prerun(model, f"parameters=tuned.safetensors export={name}.safetensors")
        compiled = to_llvm(lower(folded, f"{name}.safetensors"), DEALLOCATE)
        ir = run_tool([stock_tool("mlir-translate"), "--mlir-to-llvmir"], compiled)
        flags = "-O2", "--relocation-model=pic", "--filetype=obj", "-o", f"{name}.o"
        run_tool([stock_tool("llc"), *flags], ir)
    shutil.copy("first.safetensors", "copy.safetensors")
    host = f"-I{ROOT}/capi/include", ROOT / "test/running/Inputs/host.c"
    libraries = BUILD / "lib/libprerun_runtime.a", "-ljansson", "-pthread"
    sanitizers = os.environ.get("PRERUN_SANITIZE")
    flags = [f"-fsanitize={sanitizers}"] if sanitizers else []
    run_tool(["cc", *flags, *host, "first.o", "second.o", *libraries])
    run_tool(["./a.out"])


root = Path(sys.argv[1]).resolve()
shutil.rmtree(root, ignore_errors=True)
for name, test in list(globals().items()):
    if name.startswith("test_") and name in (sys.argv[2:] or [name]):
        (root / name).mkdir(parents=True)
        os.chdir(root / name)
        save("base.safetensors", CHECKPOINT)
        test()
