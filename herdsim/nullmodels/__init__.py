"""From readings to events, their network, and the comparison of null models."""
