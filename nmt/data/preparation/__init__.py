"""From raw text to minibatches: cleaning, the vocabulary, token arrays."""
