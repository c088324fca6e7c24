"""The compiled sampler. It sees only the arrays of `layout`."""
