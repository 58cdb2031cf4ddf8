"""Follows a tutorial in an empty folder, as its reader would: follow.py NAME FOLDER."""

import os
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from support.manual import code_blocks
from support.tools import BUILD, ROOT

name, folder = sys.argv[1], Path(sys.argv[2])
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir(parents=True)
(folder / "build").symlink_to(BUILD)
(folder / "examples").symlink_to(ROOT / "examples")

script = ""
for language, text in code_blocks(ROOT / "docs" / "tutorials" / f"{name}.md"):
    if language == "sh":
        script += text
    else:
        (folder / re.match(r"(?:#|//) (\S+)\n", text)[1]).write_text(text)

# ./dev e2e has built and installed all this already.
for packages in re.findall(r"^pip install (.*)", script, re.M):
    for package in packages.split():
        assert "." in package or metadata.version(package)
script = re.sub(r"^(\./dev|pip install) .*", "", script, flags=re.M)

cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
environment = {
    **os.environ,
    "HOME": str(folder),
    "XDG_CACHE_HOME": str(cache),
    "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
}
sys.exit(subprocess.call(["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=environment))
