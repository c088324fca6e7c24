"""The quick fit: an approximate likelihood with the switches integrated out, and its peak."""
