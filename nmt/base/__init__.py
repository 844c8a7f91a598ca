"""What every stage builds on: files, text, languages, settings and the layout of an experiment's folder.

Training depends on this folder, so after an edit here `dvc repro` trains every model again.
"""
