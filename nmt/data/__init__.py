"""From a parallel corpus to minibatches: reading it, cleaning it, and encoding it with a vocabulary."""
