"""Speed and memory measurements. bench/README.md has the method."""
