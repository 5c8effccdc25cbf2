"""Asking a model that was not trained here to rewrite: a local one, or one behind a server."""
