"""Tools that each stand on the rest: search, data sets, exploiters, the solver, ONNX and plots."""
