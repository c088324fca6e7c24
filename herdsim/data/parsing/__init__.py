"""What is guessed about a file: its encoding, its header, and how it spells times and numbers."""
