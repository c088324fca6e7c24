"""One run of any model: from its scenario to its tables, its folder and its GIF."""
