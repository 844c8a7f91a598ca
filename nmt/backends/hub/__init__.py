"""Models of `transformers`, from the Hugging Face Hub or a folder."""
