"""Several models as one: by interpolation or by averaging parameters."""
