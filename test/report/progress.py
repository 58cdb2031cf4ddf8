# RUN: %python %s
"""A long evaluation shows a bar on a terminal, and nothing elsewhere."""

import os
import pty
import select
import subprocess

from support.tools import PRERUN_OPT

# Each loop is interpreted, and together they take minutes.
LOOP = """%r{0} = scf.for %i = %one to %n step %one iter_args(%x = %r{1}) -> index {{
  %y = arith.addi %x, %i : index
  scf.yield %y : index
}}
"""
LOOPS = 5000
MODEL = f"""func.func @main() -> index {{
%one = arith.constant 1 : index
%r0 = arith.constant 0 : index
%n = arith.constant 50000 : index
{"".join(LOOP.format(i + 1, i) for i in range(LOOPS))}
return %r{LOOPS} : index
}}"""


def start(stderr):
    process = subprocess.Popen([PRERUN_OPT, "--prerun-fold"], stdin=subprocess.PIPE, stderr=stderr)
    process.stdin.write(MODEL.encode())
    process.stdin.close()
    return process


screen, terminal = pty.openpty()
piped, shown = start(subprocess.PIPE), start(terminal)
seen = b""
while seen.count(b" ops") < 3 and select.select([screen], [], [], 60)[0]:
    seen += os.read(screen, 4096)
for process in (piped, shown):
    process.kill()
    process.wait()
assert b"prerun: evaluating [" in seen and f"% of {LOOPS + 3} ops".encode() in seen, seen
assert piped.stderr.read() == b""
