"""Validated tables, and their readers."""
