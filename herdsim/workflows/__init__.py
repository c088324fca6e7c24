"""Whole jobs that join simulation, analysis, reports and output folders."""
