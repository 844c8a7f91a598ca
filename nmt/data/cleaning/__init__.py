"""Which pairs are kept, for training and for scoring."""
