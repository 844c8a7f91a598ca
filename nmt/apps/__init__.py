"""Side uses of a trained model: filling catalogues of interface texts, and serving translations.

Read either folder by itself. Start localization/ with filling.py, and serving/ with api.py.
"""
