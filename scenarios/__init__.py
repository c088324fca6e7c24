"""The example scenarios, installed as herdsim.scenario_files."""
