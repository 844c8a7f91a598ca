"""No files import each other in a circle. The contracts in pyproject.toml hold the order of the folders."""

from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count, and so do those that only the type checker sees."""
    graph = grimp.build_graph("nmt", "stages", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert any(imports.values())
    TopologicalSorter(imports).prepare()  # raises an error that lists the circle
