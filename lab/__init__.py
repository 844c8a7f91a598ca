"""The source of the lab's notebooks. docs/lab.md says how to change them."""
