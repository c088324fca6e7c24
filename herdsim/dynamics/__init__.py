"""The herd model's mathematics, shared by the simulator and the inference."""
