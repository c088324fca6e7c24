"""Animals that move in the plane and wear collars: the base of the herd, and of users' models."""
