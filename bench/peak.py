"""Runs a command, then prints its peak memory in kilobytes.

On Linux a new process starts with its parent's peak, so that parent has to be a small one like this.
"""

import resource
import subprocess
import sys

if __name__ == "__main__":
    code = subprocess.call(sys.argv[1:])
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    sys.exit(code)
