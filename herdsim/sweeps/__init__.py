"""Many runs of a scenario: planned, spread over workers, saved as they end, and summed up."""
