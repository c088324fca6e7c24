"""A herd of Mesa agents that follow a leader."""
