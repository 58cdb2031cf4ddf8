# RUN: %python %s
"""Each row: the host's bounds, the kernel's, the launches, and the kernel's bounds afterwards."""

import re

from support.tools import mlir_opt, prerun_opt


def sizes(name, *values):
    return f"{name} = array<i32: {', '.join(map(str, values))}>"


def launch(block="8 1 1", grid="4 1 1", cluster=None, kernel="k"):
    def operands(text):
        return ", ".join(f"%{size}" for size in text.split())

    clusters = f"clusters in ({operands(cluster)})" if cluster else ""
    return (
        f"gpu.launch_func @m::@{kernel} {clusters} "
        f"blocks in ({operands(grid)}) threads in ({operands(block)})\n"
    )


BLOCK_8, BLOCK_4 = sizes("known_block_size", 8, 1, 1), sizes("known_block_size", 4, 1, 1)
GRID_4 = sizes("known_grid_size", 4, 1, 1)
CLUSTER_2 = sizes("known_cluster_size", 2, 1, 1)
MAX_8, REQUIRED_8 = sizes("nvvm.maxntid", 8), sizes("nvvm.reqntid", 8)
CLUSTER_DIM, MAX_BLOCKS = sizes("nvvm.cluster_dim", 2), "nvvm.cluster_max_blocks = 2 : i32"
ROCDL_8 = sizes("rocdl.reqd_work_group_size", 8, 1, 1)
FLAT, MAX_FLAT = 'rocdl.flat_work_group_size = "4,8"', "rocdl.max_flat_work_group_size = 8 : i32"
DYNAMIC = launch("n 1 1")

ROWS = [
    # Constant sizes decide.
    (BLOCK_8, "", launch(), BLOCK_8),
    (f"gpu.{BLOCK_8}, gpu.{GRID_4}", "", launch(), f"{BLOCK_8}, {GRID_4}"),
    (BLOCK_4, "", launch(), ""),
    (BLOCK_4, BLOCK_8, launch(), BLOCK_8),
    (BLOCK_8, BLOCK_4, launch(), BLOCK_8),
    (BLOCK_8, "", launch() + launch("4 1 1"), ""),
    (GRID_4, "", launch(grid="4 2 1"), ""),
    (REQUIRED_8, "", launch(), REQUIRED_8),
    (REQUIRED_8, "", launch("8 2 1"), ""),
    (MAX_8, "", launch("2 2 2"), MAX_8),
    (MAX_8, "", launch("4 4 1"), ""),
    (ROCDL_8, "", launch(), ROCDL_8),
    (FLAT, "", launch(), FLAT),
    (FLAT, "", launch("2 1 1"), ""),
    (MAX_FLAT, "", launch(), MAX_FLAT),
    (MAX_FLAT, "", launch("8 2 1"), ""),
    (sizes("reqd_work_group_size", 4, 1, 1), "", launch(), ""),
    # For run-time sizes the host's word holds, unless something speaks against it.
    (BLOCK_8, "", DYNAMIC, BLOCK_8),
    (BLOCK_8, "", launch("n 2 1"), ""),
    (MAX_8, "", launch("n 4 4"), ""),
    (BLOCK_8, BLOCK_4, DYNAMIC, BLOCK_4),
    (BLOCK_8, "", DYNAMIC + launch("4 1 1", kernel="other"), ""),
    (BLOCK_8, "", launch() + launch("4 1 1", kernel="other"), BLOCK_8),
    # Clusters.
    (CLUSTER_2, "", launch(cluster="2 1 1"), CLUSTER_2),
    (CLUSTER_2, "", launch(), ""),
    (CLUSTER_DIM, "", launch(), CLUSTER_DIM),
    (CLUSTER_DIM, "", launch(grid="1 1 1"), ""),
    (CLUSTER_DIM, "", launch(cluster="4 1 1"), ""),
    (MAX_BLOCKS, "", launch(cluster="2 1 1"), MAX_BLOCKS),
    (MAX_BLOCKS, "", launch(cluster="4 1 1"), ""),
    # One bound on each size for each target.
    (f"{BLOCK_8}, {MAX_8}", "", DYNAMIC, BLOCK_8),
    (f"{BLOCK_4}, {MAX_8}", "", launch(), MAX_8),
    (f"{MAX_8}, {REQUIRED_8}, {ROCDL_8}", "", launch(), f"{REQUIRED_8}, {ROCDL_8}"),
    (f"{MAX_8}, {REQUIRED_8}, {ROCDL_8}", BLOCK_8, launch(), BLOCK_8),
    (BLOCK_8, MAX_8, launch(), MAX_8),
    (BLOCK_8, f"gpu.{BLOCK_8}", launch(), f"gpu.{BLOCK_8}"),
    (f"{CLUSTER_DIM}, {MAX_BLOCKS}", "", launch(), CLUSTER_DIM),
    (
        f"{REQUIRED_8}, {CLUSTER_DIM}, nvvm.blocksareclusters",
        BLOCK_8,
        launch(grid="1 1 1"),
        BLOCK_8,
    ),
    # Malformed.
    (sizes("known_block_size", 8), "", launch(), ""),
    (sizes("known_block_size", 0, 1, 1), "", DYNAMIC, ""),
    ("known_block_size = [8, 1, 1]", "", launch(), ""),
    ('rocdl.flat_work_group_size = "8"', "", launch(), ""),
]

CONSTANTS = "".join(f"%{size} = arith.constant {size} : index\n" for size in (1, 2, 4, 8))
source = "".join(
    f"""module attributes {{gpu.container_module}} {{
      func.func @host(%n: index) attributes {{{host}}} {{ {CONSTANTS} {launches} return }}
      gpu.module @m {{
        gpu.func @k() kernel attributes {{{own}}} {{ gpu.return }}
        gpu.func @other() kernel {{ gpu.return }}
      }}
    }}"""
    for host, own, launches, _ in ROWS
)
result = prerun_opt(source, "--copy-attributes-to-gpu")
found = re.findall(r"gpu\.func @k\(\) kernel(?: attributes {(.*)})? {", result)
wrong = [(row, bounds) for row, bounds in zip(ROWS, found, strict=True) if bounds != row[-1]]
assert not wrong, "\n".join(map(str, wrong))
assert prerun_opt(result, "--copy-attributes-to-gpu") == result
for lowering in "--convert-gpu-to-nvvm", "--convert-gpu-to-rocdl":
    mlir_opt(mlir_opt(result, lowering))
