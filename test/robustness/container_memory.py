# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
# UNSUPPORTED: sanitizer
"""Ops stay where a container's memory would run out.

The cgroups are mocks: plain files, which the tool finds through a /proc/self/cgroup and mountinfo
that are replaced in a mount namespace of its own.
"""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.tools import PRERUN_OPT

MIB = 1 << 20
ENTER = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
MOCK = 'for f in cgroup mountinfo; do mount --bind $f /proc/$$/$f || exit; done; exec "$0" "$@"'
FILES = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file", 1 << 62),
    2: ("memory.max", "memory.current", "inactive_file", "max"),
}


def model(count, mebibytes):
    type = f"tensor<{mebibytes * MIB // 8}xindex>"
    values = "".join(
        f"""%c{i} = arith.constant {i} : index
        %v{i} = tensor.generate {{
        ^bb0(%i: index):
          %sum = arith.addi %i, %c{i} : index
          tensor.yield %sum : index
        }} : {type}
        """
        for i in range(count)
    )
    names, types = ", ".join(f"%v{i}" for i in range(count)), ", ".join([type] * count)
    return f"func.func @main() -> ({types}) {{ {values} return {names} : {types} }}"


def mock_cgroups(version, limited="pod/job", limit=128, used=0, cache=0):
    """The process is in /host/pod/job, and the container sees the tree from /host down."""
    mount = Path(tempfile.mkdtemp(dir=".")).resolve()
    limit_file, usage_file, cache_key, unlimited = FILES[version]
    for group in ".", "pod", "pod/job":
        (mount / group).mkdir(exist_ok=True)
        (mount / group / limit_file).write_text(
            f"{limit * MIB if group == limited else unlimited}\n"
        )
        (mount / group / usage_file).write_text(f"{used * MIB}\n")
        (mount / group / "memory.stat").write_text(f"anon 0\n{cache_key} {cache * MIB}\n")
    member, kind = (
        ("4:cpu,memory", "cgroup x rw,cpu,memory") if version == 1 else ("0:", "cgroup2 x rw")
    )
    Path("cgroup").write_text(f"9:pids:/other\n{member}:/host/pod/job\n")
    Path("mountinfo").write_text(f"36 32 0:33 /host {mount} rw - {kind}\n")


class ContainerMemory(unittest.TestCase):
    def setUp(self):
        mock_cgroups(2)
        done = subprocess.run([*ENTER, MOCK, "true"], capture_output=True, text=True)
        if done.returncode:
            self.skipTest(done.stderr)

    def folded(self, count, mebibytes, options="", flags=("--emit-bytecode",)):
        """How many values fold. The others must stay for lack of memory."""
        flag = f"--prerun-fold=max-growth=inf report=r.json {options}"
        command = [*ENTER, MOCK, PRERUN_OPT, flag, *flags, "-o", os.devnull]
        subprocess.run(command, input=model(count, mebibytes), text=True, check=True)
        ops = json.loads(Path("r.json").read_text())["ops"]
        reasons = [op.get("reason") for op in ops if op["op"] == "tensor.generate"]
        self.assertLessEqual(set(reasons), {None, "memory"})
        return reasons.count(None)

    def test_the_limit_of_the_group_or_an_ancestor(self):
        for version in 1, 2:
            for group in "pod/job", "pod", ".":
                mock_cgroups(version, group)
                self.assertEqual(self.folded(1, 130), 0)
            self.assertEqual(self.folded(1, 16), 1)

    def test_memory_in_use_counts_but_the_file_cache_does_not(self):
        for version in 1, 2:
            mock_cgroups(version, used=100)
            self.assertEqual(self.folded(1, 32), 0)
            mock_cgroups(version, used=100, cache=90)
            self.assertEqual(self.folded(1, 32), 1)

    def test_values_that_fit_only_one_by_one(self):
        self.assertIn(self.folded(40, 4), range(10, 28))

    def test_text_needs_room_for_its_copies_in_hex(self):
        self.assertEqual(self.folded(1, 32), 1)
        self.assertEqual(self.folded(1, 32, flags=()), 0)
        self.assertEqual(self.folded(1, 16, flags=()), 1)

    def test_an_export_goes_on_in_a_container_that_is_nearly_full(self):
        mock_cgroups(2, limit=1024, used=950)
        self.assertEqual(self.folded(2, 8, "export=e.st"), 2)

    def test_an_export_needs_no_memory(self):
        mock_cgroups(2, limit=48)
        self.assertEqual(self.folded(1, 50, "export=e.st"), 1)
        os.remove("e.st")


unittest.main()
