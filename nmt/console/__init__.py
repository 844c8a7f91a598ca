"""How a command starts, reports progress and fails.

Nothing here changes a result, so an edit reruns no costly stage.
"""
