"""Folders and files, written atomically and read with checks."""
