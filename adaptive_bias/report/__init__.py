"""How results are shown and saved. Everything here takes plain data."""
