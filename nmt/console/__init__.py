"""What a person sees of a command: errors and progress. It changes no result, so no costly stage depends on it."""
