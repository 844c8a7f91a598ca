"""Turns clean text into minibatches of token ids.

Read the files in this order:

- `vocab_learning.py` learns a subword vocabulary from the training text.
- `vocab.py` uses it to turn text into token ids and back. `tokenizer.py` is the interface that it implements.
- `batching.py` stores the ids, and groups pairs of similar length into minibatches.
- `mixing.py` lets a model train on several sets, each with a weight.
- `source_text.py` describes the training sources, so that a model can refuse input of quite another kind.
"""
