from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count. import-linter has this rule only for whole packages."""
    graph = grimp.build_graph("teamrun", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "teamrun.service.service" in TopologicalSorter(imports).static_order()  # a CycleError names the circle
