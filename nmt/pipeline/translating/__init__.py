"""Translating an experiment's text, as a list of jobs.

Read parts.py first: it cuts a text into parts, each of which is a job. held_out.py then puts the parts together into
the translations of the val and test sets, and synthesis.py into synthetic training pairs. references.py scores the
sets' references, for the report's analysis of errors.
"""
