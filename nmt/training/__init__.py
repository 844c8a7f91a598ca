"""Objectives, optimisers and the loop that can be killed and resumed."""
