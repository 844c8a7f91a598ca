"""A translation memory: known pairs that give a text its translation, or guide the model towards one.

layers.py wraps a translator with a memory, and is the place to start. index.py finds the closest pairs, recall.py
chooses among them, and copying/ lets the search copy from them. Only copying/ imports torch.
"""
