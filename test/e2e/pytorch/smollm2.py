# RUN: %python %s linalg %t
# RUN: %python %s tosa %t
"""SmolLM2-135M in bf16, with tied weights: a prefill and a decode step that share one export."""

import torch
import transformers

from support.real_models import download
from support.tensors import relative_error
from support.torch_models import arrays, compile_programs


class Step(torch.nn.Module):
    """The cache is one tensor, by layer and then key or value."""

    def __init__(self, checkpoint, dtype):
        super().__init__()
        self.model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, dtype=dtype)

    def forward(self, tokens, past=None):
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(() if past is None else past):
            cache.update(keys, values, layer)
        logits = self.model(tokens, past_key_values=cache, logits_to_keep=1).logits
        return logits, torch.stack([torch.stack([x.keys, x.values]) for x in cache.layers])


def check(function, tokens, past, own_past):
    """bf16 rounds so much that the answers are held to PyTorch's own distance from f32's."""
    inputs = [tokens] if past is None else [tokens, past]
    expected = model(*inputs)
    exact = arrays(wide(*[x.float() if x.is_floating_point() else x for x in inputs]))
    actual = compiled.run([tokens.numpy(), *own_past], arrays(expected), function)
    for ours, theirs, true in zip(actual, arrays(expected), exact):
        errors = relative_error(ours, true), relative_error(theirs, true)
        print(f"{function}: error {errors[0]:.1e}, where PyTorch's is {errors[1]:.1e}")
        assert errors[0] < 3 * errors[1]
    assert actual[0].argmax() == expected[0].argmax()
    return expected[0].argmax(-1), expected[1], actual[1:]


torch.set_grad_enabled(False)
checkpoint = download("HuggingFaceTB/SmolLM2-135M-Instruct")
model, wide = Step(checkpoint, torch.bfloat16), Step(checkpoint, torch.float32)
tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
prompt = tokenizer("One, two, three,", return_tensors="pt").input_ids
logits, past = model(prompt)
cache_length = [None, {4: torch.export.Dim.DYNAMIC}]
programs = {
    "prefill": torch.export.export(model, (prompt,)),
    "decode": torch.export.export(model, (logits.argmax(-1), past), dynamic_shapes=cache_length),
}
compiled = compile_programs(programs, checkpoint)
state = check("prefill", prompt, None, [])
for _ in range(2):
    state = check("decode", *state)
