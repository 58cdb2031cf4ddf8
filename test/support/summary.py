"""Prints the totals of a lit results file on one line."""

import json
import sys
from collections import Counter
from pathlib import Path

codes = Counter(test["code"] for test in json.loads(Path(sys.argv[1]).read_text())["tests"])
passed = codes.pop("PASS", 0)
skipped = codes.pop("UNSUPPORTED", 0) + codes.pop("EXCLUDED", 0)
print(f"{passed} passed, {sum(codes.values())} failed, {skipped} skipped")
