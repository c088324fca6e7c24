"""The herd model as Niu, Frost, Milner, Skarin and Blackwell (2022) fit it: plain, slow numpy.

Tests and benchmarks hold the compiled kernels against it, so it imports nothing from herdsim.
"""
