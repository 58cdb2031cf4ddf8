# RUN: %python %s %t
# REQUIRES: mlir-22
"""prerun-opt reads and writes weights by itself, and must give what mlir-opt gives."""

import random
import subprocess
import sys
from pathlib import Path

from support.tools import BUILD, PRERUN_OPT, stock_tool

digits = random.Random(0).randbytes(8192).hex()
dense, type = f'dense<"0x{digits}">', "tensor<2048xf32>"
constant = f"%a = arith.constant {dense} : {type}\n"
resources = f"""
%r = arith.constant dense_resource<plain> : {type}
%s = arith.constant dense_resource<"with space"> : tensor<1xi8>
%t = arith.constant dense_resource<stripped> : tensor<1xi8>
"""


def section(blob=f"40000000{digits.upper()}", more=""):
    blobs = f'unused: "0x0100000000", "with space": "0x010000007f",\n plain: "0x{blob}"'
    return f"{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} {more} #-}}\n"


VALID = [
    f"""// {dense}
    #shared = {dense} : {type}
    memref.global constant @g : memref<2048xi32> = {dense}
    ml_program.global private @h({dense} : tensor<65536xi1>) : tensor<65536xi1>
    {constant}
    %w = arith.constant {dense} : tensor<64xi1024>
    %b = "x.y"() <{{p = {dense} : {type}}}> {{d = {dense} : tensor<4096xf16>}} : () -> i1
    "x.y"() {{a = #shared, b = [#shared], s = "dense<\\"0x"}} : () -> ()
    %c = arith.constant {dense} : {type} %d = arith.constant 1 : i8""",
    constant + resources + section(),
    # Placeholders that cannot be found again, or that stand for no numbers.
    f'{constant}%b = "x.y"() {{a = [{dense} : {type}], o = #x.z<{dense}>}} : () -> i1',
    f'%b = "x.y"() {{a = {dense} : tensor<2x!x.string>}} : () -> i1',
    constant + resources + section(more=', external_resources: { e: { k: "0x0100000001" } }'),
]
INVALID = [
    constant.replace("2048", "2047"),
    constant.replace("0x", "0xzz")[:-1].replace(digits, digits[2:]),
    constant + "%b = arith.addi %a, %a : " + type,
    resources + section(f"03000000{digits}"),
    resources + section(f"04000000{digits}0"),
]


def run(tool, *arguments):
    done = subprocess.run([tool, "--allow-unregistered-dialect", *arguments], capture_output=True)
    return done.returncode, done.stdout, done.stderr


def compare(path, *flags):
    stock = run(stock_tool("mlir-opt"), path, *flags)
    assert run(PRERUN_OPT, path, *flags) == stock, (path, flags)
    return stock


for number, text in enumerate(VALID + INVALID):
    path = Path(f"{sys.argv[1]}.{number}")
    path.write_text(text)
    status, _, errors = compare(path, "--mlir-print-debuginfo")
    assert (status == 0) == (text in VALID), errors[:200]
    if number in (0, 1, 4):
        path.write_bytes(compare(path, "--emit-bytecode")[1])
        compare(path, "--emit-bytecode")
        compare(path, "--mlir-print-op-generic")

# A flag that needs mlir-opt's own printer, and one that needs the shared MLIR.
compare(f"{sys.argv[1]}.0", "--mlir-elide-elementsattrs-if-larger=8")
assert (
    run(PRERUN_OPT, f"--load-dialect-plugin={BUILD}/lib/libprerun.so", f"{sys.argv[1]}.0")[0] == 0
)
