# RUN: %python %s linalg %t
# RUN: %python %s tosa %t
"""timm's ResNet-18, whose batch norms go into its convolutions."""

import timm
import torch

from support.real_models import download
from support.torch_models import arrays, compile_programs, photograph

checkpoint = download("timm/resnet18.a1_in1k")
model = timm.create_model(f"local-dir:{checkpoint}", pretrained=True).eval()
image = photograph()
compiled = compile_programs(torch.export.export(model, (image,)), checkpoint)
compiled.check(arrays(image), arrays(model(image)))
