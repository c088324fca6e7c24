"""Validated tables, their readers and writers, and provenance."""
