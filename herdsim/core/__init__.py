"""The framework: simulations, scenarios, changes and output folders. It knows no species."""
