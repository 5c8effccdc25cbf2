"""Bounds on input, each set above what people really bring. docs/data.md lists them."""

MAX_LINE_CHARACTERS = 1_000_000
MAX_STYLES = 200
MAX_COLUMNS = 16_384  # as many as a sheet of Excel has
MAX_SAMPLES = 1_000_000
MAX_SENTENCES = 8  # in one sample
MAX_BRIEF_CHARACTERS = 500  # of a start, a topic or a style's description
MAX_GLOSSARY_TERMS = 2000
MIN_VOICED_CHARACTERS = 20  # of a text whose voice can be told
MAX_PARAGRAPH_CHARACTERS = 1000  # that a chat model is shown, or rewrites at once
MAX_VERIFIED_CHARACTERS = 3000  # of a text that `verify` reads, whole, in one pass
MAX_TOKENS = 128  # in one vector; a longer sentence is split
MAX_CANDIDATES = 64  # also the widest beam
MAX_CODES = 2**17  # different slots, for a slotwise mapping
MAX_STRENGTH = 10
MAX_ATTRIBUTE_CHARACTERS = 100
# A rewrite's length over its source's, and the share of the rewrite that is new
CONTROL_RANGES = {"length": (0.2, 3), "new": (0, 1)}
MIN_SENTENCES = 20
MIN_SENTENCES_A_STYLE = 5
MIN_WRITER_STEPS = 60  # of fine-tuning, before which a student writes fragments

# For `penblend serve`; docs/serving.md lists them.
MAX_REQUEST_BYTES = 4_000_000
MAX_REQUEST_CHARACTERS = 50_000
MAX_REQUEST_ITEMS = 256  # texts, vectors or samples
MAX_WAITING = 128  # requests
