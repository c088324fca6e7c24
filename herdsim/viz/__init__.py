"""Figures, GIFs and self-contained HTML pages."""
