"""The networks, and the folder in which a trained one is stored.

Start with interface.py, which says what a network must do. Then read transformer.py or rnn.py.
"""
