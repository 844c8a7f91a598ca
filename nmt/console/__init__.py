"""How a command starts, reports progress and fails.

Read errors.py (the failures that a user can mend), entry.py (which shows them) and progress.py, in that order.
Nothing here changes a result, so an edit reruns no costly stage.
"""
