"""What every stage builds on: files, text, languages, settings and the layout of an experiment's folder.

Read text.py (pairs and directions), layout.py (where an experiment keeps what), params.py (how params.yaml is read)
and sets.py (the sets of text), in that order. held_out.py tells whether a pair leaks a test sentence. plans.py records
what made an output, and store.py keeps finished work, so that none is done twice. Read the others when you meet them.

Training depends on this folder, so after an edit here `dvc repro` trains every model again.
"""
