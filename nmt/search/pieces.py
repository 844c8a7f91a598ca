"""How long a source may be."""

MAX_SOURCE_TOKENS = 256
PIECE_TOKENS = 64  # of the pieces of a longer one: models are trained on sentences, and do best near their length
