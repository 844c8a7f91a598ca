"""What the lab's notebook imports. docs/lab.md describes the lab, and lab/notebook.py in the repository is its source.

checking.py runs a student's code through its check in checks/, which compares it with nmt's own. notebook_code.py finds
a piece's code in the notebook or in the solutions, and architecture_file.py makes an architecture of such pieces.
"""

from nmt.lab.architecture_file import save_architecture
from nmt.lab.checking import check
from nmt.lab.toy_corpus import ToyCorpus

__all__ = ["ToyCorpus", "check", "save_architecture"]
