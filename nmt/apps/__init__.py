"""Side uses of a trained model: explaining its search, filling catalogues, and serving translations.

Read each folder by itself. Start explaining/ with explanation.py, localization/ with filling.py, and serving/ with
api.py.
"""
