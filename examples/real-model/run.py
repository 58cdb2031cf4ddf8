"""Takes a text model from the Hugging Face hub to a compiled library, and checks its answers.

    ./dev model [NAME]
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
import transformers
from call import call
from huggingface_hub import snapshot_download
from prerun.torch_export import to_mlir

name = sys.argv[1] if len(sys.argv) > 1 else "sentence-transformers/all-MiniLM-L6-v2"
checkpoint = snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.safetensors"])
model = transformers.AutoModel.from_pretrained(checkpoint, use_cache=False, dtype=torch.float32)
tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
tokens = tokenizer("Work on weights need be done only once.", return_tensors="pt").input_ids

# 1. Export, for any number of tokens. The weights stay in the checkpoint.
program = torch.export.export(model, (tokens,), dynamic_shapes=[{1: torch.export.Dim.AUTO}])
Path("model.mlir").write_text(str(to_mlir(program, checkpoint=checkpoint)))

# 2. Do the work on the weights.
options = f'parameters="{checkpoint}" export=folded.safetensors report=-'
subprocess.run(["prerun-opt", f"--prerun={options}", "model.mlir", "-o", "folded.mlir"], check=True)

# 3. Pack, fold the packs, and compile with stock MLIR.
script = Path(__file__).with_name("compile.sh")
subprocess.run([script, "folded.mlir", "folded.safetensors", "model.so"], check=True)

# 4. Run on another length, beside PyTorch.
tokens = tokenizer("It runs.", return_tensors="pt").input_ids
expected = [y.detach().numpy() for y in model(tokens).values()]
actual = call(os.path.abspath("model.so"), "main", [tokens.numpy()], like=expected)
error = max(np.abs(a - y).max() / np.abs(y).max() for a, y in zip(actual, expected))
print(f"{name}: the answers differ from PyTorch's by {error:.1e} of the largest")
sys.exit(not error < 1e-4)
