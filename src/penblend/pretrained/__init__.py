"""The recipes `prompted` and `fluent`: a chat model with examples, and any small student."""
