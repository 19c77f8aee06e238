"""The import graph of the project's source files, for caches that depend on code."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_NESTED_BLOCKS = ("body", "orelse", "finalbody", "handlers")


def find_source_closure(module_path: Path, *, include_deferred: bool = False) -> set[Path]:
    """Return `module_path` and every file of the same source tree that it imports transitively.

    Absolute imports, relative imports and re-exports through `__init__.py` are all followed.
    Imports inside functions count only with `include_deferred`; a numba kernel cannot see them.
    """
    closure, pending = set[Path](), [module_path]
    while pending:
        if (path := pending.pop()) not in closure:
            closure.add(path)
            pending += _find_imported_files(path, include_deferred)
    return closure


@cache
def _find_imported_files(module_path: Path, include_deferred: bool) -> set[Path]:
    root = next(parent for parent in module_path.parents if not (parent / "__init__.py").exists())
    stems: list[Path] = []
    for node in _iterate_statements(ast.parse(module_path.read_bytes()), include_deferred):
        if isinstance(node, ast.Import):
            stems += (root.joinpath(*alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = module_path.parents[node.level - 1] if node.level else root
            package = base.joinpath(*(node.module or "").split("."))
            stems += [package, *(package / alias.name for alias in node.names)]
    candidates = (
        path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py")
    )
    # In an installed wheel `root` is site-packages, whose other packages are not followed.
    packages = {module_path.relative_to(root).parts[0], Path(__file__).parent.name}
    return {
        path
        for path in candidates
        if path.relative_to(root).parts[0] in packages and path.is_file()
    }


def _iterate_statements(node: ast.AST, include_functions: bool) -> Iterator[ast.AST]:
    for block_name in _NESTED_BLOCKS:
        for statement in getattr(node, block_name, ()):
            yield statement
            if include_functions or not isinstance(statement, ast.FunctionDef):
                yield from _iterate_statements(statement, include_functions)
