"""Who travelled together, and when."""
