"""What every stage builds on: files, text, languages, settings and the layout of an experiment's folder.

Read text.py (pairs and directions), layout.py (where an experiment keeps what), params.py (how params.yaml is read)
and sets.py (the sets of text), in that order. held_out.py tells whether a pair leaks a test sentence. plans.py and
resume.py say when a job runs again, and how it goes on after an interruption. Read the others when you meet them.

Training depends on this folder, so after an edit here `dvc repro` trains every model again.
"""
