"""The engine of small networks that need no download: `tiny`, and the papers' recipes."""
