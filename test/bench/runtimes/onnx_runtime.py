"""ONNX Runtime, which optimises the graph and packs the weights as it loads the model."""

import onnxruntime

from bench.runtimes import Call, Job, serve


def load(job: Job) -> Call:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(job.export / "model.onnx", options)
    names = [input.name for input in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, inputs)))[0]


serve(lambda job: None, load)
