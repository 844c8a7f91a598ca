"""Benchmarks of speed, memory and quality. bench/README.md gives their methods and results."""
