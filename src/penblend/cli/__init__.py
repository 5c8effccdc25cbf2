"""Argument parsing and printing. Commands import torch only once they run."""
