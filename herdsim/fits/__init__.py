"""What goes with a fit: its covariates, its folder, herds simulated from it, and its checks."""
