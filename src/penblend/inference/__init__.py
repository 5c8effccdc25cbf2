"""Running pretrained models: on this machine in 8 bits, or behind an OpenAI-compatible server."""
