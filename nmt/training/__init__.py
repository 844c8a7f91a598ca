"""Training a network. Start with the loop in trainer.py, then the loss in likelihood.py, then optimizers.py."""
