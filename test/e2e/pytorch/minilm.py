# RUN: %python %s linalg %t
# RUN: %python %s tosa %t
"""all-MiniLM-L6-v2 at any length. It sits in a wrapper, whose prefix the checkpoint lacks."""

import torch
import transformers

from support.real_models import download
from support.torch_models import arrays, compile_programs


class Embedder(torch.nn.Module):
    def __init__(self, checkpoint):
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(checkpoint)

    def forward(self, tokens, mask):
        return self.model(tokens, mask).last_hidden_state


def encode(text, **padding):
    encoded = tokenizer(text, return_tensors="pt", **padding)
    return encoded.input_ids, encoded.attention_mask


checkpoint = download("sentence-transformers/all-MiniLM-L6-v2")
model, tokenizer = Embedder(checkpoint), transformers.AutoTokenizer.from_pretrained(checkpoint)
length = {1: torch.export.Dim("length", min=2, max=512)}
program = torch.export.export(model, encode("An example."), dynamic_shapes=[length, length])
compiled = compile_programs(program, checkpoint)
for inputs in encode("Yes"), encode(
    "Half of this is padding.", padding="max_length", max_length=19
):
    compiled.check(arrays(inputs), arrays(model(*inputs)))
