"""What users do with the inference: fit a herd, check the fit, report it and compare it."""
