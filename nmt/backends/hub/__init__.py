"""Runs and fine-tunes models of `transformers`, from the Hugging Face Hub or from a folder.

model.py opens one as a `Model` like our own, so that training, search and ensembles need not know the difference.
It uses files.py to fetch it, directions.py to tell it its languages, and network.py and tokenizer.py to wrap it.
"""
