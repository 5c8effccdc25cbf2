"""A format in, spans of prose out, and back."""
