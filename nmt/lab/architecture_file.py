"""Turns classes of a notebook into a file of architectures/, so that the pipeline can train them."""

import sys

from nmt.base.files import write_text
from nmt.console.errors import NmtError
from nmt.lab.notebook_code import definitions, is_borrowed, names_used, namespace_of, solution_code
from nmt.models import architectures
from nmt.pipeline.folders.lab import is_lab

HEADER = '"""The network of the lab. The notebook writes this file, so make your changes there."""'


def save_architecture(name: str, settings: type, network: type) -> None:
    """Writes architectures/<name>.py, with the two classes and all that they use of the notebook, as last run."""
    if not is_lab(architectures.FOLDER.parent):
        raise NmtError("This notebook needs a folder of its own to train in. `nmt lab` makes one, and opens it there.")
    namespace = namespace_of(network)
    code_of = definitions(namespace["In"])  # IPython keeps there every cell that was run
    seen: set[str] = set()
    statements, borrowed = [], []

    def add(piece: str) -> None:
        """Adds a piece's code, after that of the pieces which it uses."""
        if piece in seen or piece not in code_of:
            return
        seen.add(piece)
        code = code_of[piece]
        if is_borrowed(namespace.get(piece)):
            code = solution_code(piece)
            borrowed.append(piece)
        for used in names_used(code):
            add(used)
        if code not in statements:  # one statement may define several names
            statements.append(code)

    add(settings.__name__)
    add(network.__name__)
    imports = [code for code in statements if code.startswith(("import ", "from "))]
    others = [code for code in statements if code not in imports]
    sections = [HEADER + "\n\n" + "\n".join(sorted(imports)), *others]
    write_text(architectures.FOLDER / f"{name}.py", "\n\n\n".join(sections) + "\n")
    sys.modules.pop(f"{architectures.PACKAGE}.{name}", None)  # or the notebook would load new weights into old code

    whose = f"It has the solution in place of your {', '.join(borrowed)}." if borrowed else "It is all your own code."
    print(f"Wrote architectures/{name}.py. {whose}")
