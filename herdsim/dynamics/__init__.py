"""Exact motions and rates, free of Mesa. The simulators and the inference share them."""
