# RUN: %python %s float %t
# RUN: %python %s int8 %t
"""timm's ResNet-18 as a TFLite file, through tosa-converter-for-tflite, beside TFLite's answers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from safetensors.numpy import load_file

from support.real_models import CompiledModel, download

weights = load_file(Path(download("timm/resnet18.a1_in1k"), "model.safetensors"))


def pad(x, width):
    return tf.pad(x, [[0, 0], [width, width], [width, width], [0, 0]])


def convolve(x, convolution, norm, stride=1):
    filter = weights[f"{convolution}.weight"].transpose(2, 3, 1, 0)
    x = tf.nn.conv2d(pad(x, len(filter) // 2), filter, stride, "VALID")
    parts = [weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "bias", "weight")]
    return tf.nn.batch_normalization(x, *parts, 1e-5)


@tf.function(input_signature=[tf.TensorSpec([1, 224, 224, 3])])
def resnet18(x):
    x = tf.nn.max_pool2d(pad(tf.nn.relu(convolve(x, "conv1", "bn1", 2)), 1), 3, 2, "VALID")
    for block in (f"layer{layer}.{n}" for layer in range(1, 5) for n in range(2)):
        halves = f"{block}.downsample.0.weight" in weights
        y = tf.nn.relu(convolve(x, f"{block}.conv1", f"{block}.bn1", 1 + halves))
        if halves:
            x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = tf.nn.relu(x + convolve(y, f"{block}.conv2", f"{block}.bn2"))
    return tf.reduce_mean(x, [1, 2]) @ weights["fc.weight"].T + weights["fc.bias"]


def photograph(seed):
    coarse = np.random.default_rng(seed).standard_normal((1, 12, 12, 3), np.float32)
    return tf.image.resize(coarse, [224, 224], "bicubic").numpy().clip(-2, 2)


kind, folder = sys.argv[1], Path(sys.argv[2])
converter = tf.lite.TFLiteConverter.from_concrete_functions([resnet18.get_concrete_function()])
if kind == "int8":
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([photograph(seed)] for seed in range(1, 3))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
folder.mkdir(parents=True, exist_ok=True)
flatbuffer, module = folder / f"{kind}.tflite", folder / f"{kind}.mlir"
flatbuffer.write_bytes(converter.convert())

interpreter = Interpreter(str(flatbuffer), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
interpreter.allocate_tensors()
(input,), (output,) = interpreter.get_input_details(), interpreter.get_output_details()
image = photograph(0)
if kind == "int8":
    scale, zero = input["quantization"]
    image = (image / scale + zero).round().clip(-128, 127).astype(np.int8)
interpreter.set_tensor(input["index"], image)
interpreter.invoke()

tool = Path(sys.executable).with_name("tosa-converter-for-tflite")
subprocess.run([tool, flatbuffer, "--text", "-o", module], check=True)
expected, compiled = interpreter.get_tensor(output["index"]), CompiledModel(module)
if kind == "int8":
    # The converter's last layers round in another way than TFLite's, with or without Prerun.
    (actual,) = compiled.run([image], [expected])
    assert np.abs(actual.astype(int) - expected).max() <= 1 and np.ptp(expected.astype(int)) > 100
else:
    compiled.check([image], [expected])
