"""What the entries of params.yaml mean. A plan holds the outcome, so an edit here reruns only what it changes."""
