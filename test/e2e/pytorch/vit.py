# RUN: %python %s linalg %t
# RUN: %python %s tosa %t
"""ViT-base. transformers renames nearly all of its weights as it loads them."""

import torch
import transformers

from support.real_models import download
from support.torch_models import arrays, compile_programs, photograph

checkpoint = download("google/vit-base-patch16-224")
model = transformers.AutoModelForImageClassification.from_pretrained(checkpoint)
image = photograph()
compiled = compile_programs(torch.export.export(model, (image,)), checkpoint, match_values=True)
compiled.check(arrays(image), arrays(model(image)))
