"""Side uses of a trained model: filling catalogues of interface texts, and serving translations."""
