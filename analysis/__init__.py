"""Studies and benchmarks. Run one as `python -m analysis.NAME`."""
