"""A fitted model as C or ONNX."""
