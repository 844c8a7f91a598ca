"""The networks, the interface they decode through, and the folder they are stored in."""
