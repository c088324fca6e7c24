"""A bat colony of Mesa agents."""
