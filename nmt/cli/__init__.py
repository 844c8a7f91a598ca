"""The `nmt` program. Each command reads its flags, calls the library and prints; main.py lists them."""
