"""Leader-follower behaviour in animal groups: exact simulation, inference and null models."""

import lazy_loader

__version__ = "0.1.0"

# __init__.pyi lists the public names. Loading each on first use keeps `herdsim --help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
