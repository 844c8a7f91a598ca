"""Training a network. Start with the loop in trainer.py, then the loss in likelihood.py, then optimizers.py.

The learning-rate schedule is in learning_rate.py, and schedule.py says which pairs each update gets.
"""
