"""Runs a pipeline that rewrites a module, for the tests that look at both its IR and its report."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.generic_form import Module
from support.tools import prerun_opt


@dataclass
class Rewritten:
    before: Module
    after: Module
    # The entries of the JSON report.
    entries: list[dict[str, object]]

    def op_names(self, function: str) -> list[str]:
        return [op.name for op in self.after.functions[function].walk()]

    def reasons(self, outcome: str) -> list[object]:
        return [entry.get("reason") for entry in self.entries if entry["outcome"] == outcome]


def rewrite(text: str, options: str = "", name: str = "prerun") -> Rewritten:
    """Fails if a second run changes the result."""
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        result = prerun_opt(text, f"--{name}=report={report.name} {options}")
        entries = json.loads(Path(report.name).read_text())["ops"]
    again = prerun_opt(result, f"--{name}={options}" if options else f"--{name}")
    assert again == result, f"a second run changes\n{result}\ninto\n{again}"
    return Rewritten(Module.parse(text), Module.parse(result), entries)


def findings(report: dict[str, object]) -> dict[str, object]:
    """What a JSON report says of the model, and not of the run that wrote it."""
    skipped = "seconds", "time", "dry_run", "assumptions", "checks"
    return {
        key: findings(item) if isinstance(item, dict) else item
        for key, item in report.items()
        if not key.endswith(skipped)
    }
