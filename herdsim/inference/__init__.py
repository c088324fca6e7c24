"""From tracks to the posterior of the herd model."""
