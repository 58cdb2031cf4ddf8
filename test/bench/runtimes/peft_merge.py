"""Merges an adapter as PEFT's guide does. Without OUTPUT, it stops after the imports.

    python peft_merge.py BASE ADAPTER [OUTPUT]
"""

import json
import sys
from pathlib import Path

import transformers
from peft import PeftModel

base, adapter, *output = sys.argv[1:]
# transformers imports a model's code when it is first named.
config = json.loads(Path(base, "config.json").read_text())
architecture = getattr(transformers, config["architectures"][0])
if output:
    model = PeftModel.from_pretrained(architecture.from_pretrained(base, dtype="auto"), adapter)
    model.merge_and_unload().save_pretrained(*output)
