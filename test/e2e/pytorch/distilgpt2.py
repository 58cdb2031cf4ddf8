# RUN: %python %s linalg %t
# RUN: %python %s tosa %t
"""distilgpt2, whose file leaves out a tied weight, and has its data at odd addresses."""

import torch
import transformers

from support.real_models import download
from support.torch_models import arrays, compile_programs

checkpoint = download("distilbert/distilgpt2")
model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, use_cache=False)
tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
tokens = tokenizer("The compiler folded the", return_tensors="pt").input_ids
compiled = compile_programs(torch.export.export(model, (torch.zeros_like(tokens),)), checkpoint)
compiled.check(arrays(tokens), arrays(model(tokens)))
