"""The base of every section of `sectorwise.toml`."""

import ast
import inspect
from itertools import pairwise
from typing import ClassVar, cast

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A frozen model that forbids unknown keys, so that a misspelt setting is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    affects_tables: ClassVar[bool] = False
    """Whether dbt models read this section, so that changing it requires a build."""

    @classmethod
    def read_descriptions(cls) -> dict[str, str]:
        """Return each setting's docstring by key. Pydantic would parse them at every start-up."""
        definition = cast(ast.ClassDef, ast.parse(inspect.getsource(cls)).body[0])
        return {
            ast.unparse(field.target): " ".join(ast.literal_eval(docstring.value).split())
            for field, docstring in pairwise(definition.body)
            if isinstance(field, ast.AnnAssign) and isinstance(docstring, ast.Expr)
        }
