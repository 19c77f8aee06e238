"""Saves and loads the `Predictor` as a skops archive, including one from scikit-learn 1.9.

scikit-learn 1.10 added categorical splits, which changed the constructor and the node records of
its trees. An older archive is therefore converted in memory, and the file is left unchanged.
"""

import io
import json
import re
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import sklearn
import skops.io
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF

from ml.actions.predictor import Predictor
from warehouse.errors import SectorwiseError

PREDICTOR_FILE_NAME = "predictor.skops"
TRUSTED_TYPES = [
    "ml.actions.predictor.Predictor",
    "ml.actions.learners.Learner",
    "ml.actions.inputs.PaperInputs",
    "ml.actions.inputs.ContextInputs",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
]
VERIFIED_UPGRADES = {((1, 9), (1, 10))}
"""The (stored, installed) scikit-learn versions that a test shows to give equal predictions.

For any other pair of different versions, scikit-learn's warning reaches the user.
"""

_SCHEMA_NAME = "schema.json"
_STORED_VERSION_PATTERN = re.compile(rb'"_sklearn_version": \{[^}]*"content": "\\"([^\\]+)')
_FIRST_CATEGORICAL_VERSION = (1, 10)
_CATEGORICAL_ATTRIBUTES = (
    "categorical_features",
    "is_categorical_",
    "_categorical_counts",
    "_categorical_encoder",
    "_preprocessor",
)
_SPLIT_LEAF, _SPLIT_NUMERIC = -1, 0

type _SchemaNode = dict[str, Any]


def save_predictor(predictor: Predictor, directory: Path) -> None:
    """Write `predictor` into `directory`."""
    skops.io.dump(predictor, directory / PREDICTOR_FILE_NAME)


def load_predictor(directory: Path) -> Predictor:
    """Read the predictor in `directory`, constructing only skops' defaults and `TRUSTED_TYPES`."""
    archive = (directory / PREDICTOR_FILE_NAME).read_bytes()
    stored_version = _read_sklearn_version(archive)
    versions = _parse_version(stored_version), _parse_version(sklearn.__version__)
    if versions[0] < _FIRST_CATEGORICAL_VERSION <= versions[1]:
        archive = _convert_archive(archive)
    with warnings.catch_warnings():
        if versions in VERIFIED_UPGRADES:
            warnings.simplefilter("ignore", InconsistentVersionWarning)
        # XGBoost warns that it drops another version's training configuration. It still loads the
        # trees, whose format is backward compatible.
        warnings.filterwarnings("ignore", "(?s).*If you are loading a serialized model")
        try:
            return skops.io.loads(archive, trusted=TRUSTED_TYPES)
        except (TypeError, ValueError) as error:
            if versions[0] == versions[1]:
                raise
            raise SectorwiseError(
                f"The stored model is from scikit-learn {stored_version}, and version "
                f"{sklearn.__version__} cannot load it; run `sectorwise train actions`."
            ) from error


def _read_sklearn_version(archive: bytes) -> str:
    with ZipFile(io.BytesIO(archive)) as source:
        match = _STORED_VERSION_PATTERN.search(source.read(_SCHEMA_NAME))
    return match[1].decode() if match else sklearn.__version__


def _parse_version(version: str) -> tuple[int, ...]:
    """Return the major and minor numbers of `version`."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _convert_archive(archive: bytes) -> bytes:
    """Return `archive` with its trees in the 1.10 layout, and every feature marked as numeric."""
    with ZipFile(io.BytesIO(archive)) as source:
        members = {name: source.read(name) for name in source.namelist()}

    def convert_node(node: _SchemaNode) -> _SchemaNode:
        module_name = node.get("__module__")
        if module_name == "sklearn.tree._tree":
            _convert_tree(node, members)
        elif module_name in ("sklearn.tree._classes", "sklearn.ensemble._forest"):
            _add_null_attributes(node, _CATEGORICAL_ATTRIBUTES)
        return node

    schema = json.loads(members[_SCHEMA_NAME], object_hook=convert_node)
    members[_SCHEMA_NAME] = json.dumps(schema).encode()
    with ZipFile(buffer := io.BytesIO(), "w") as destination:
        for name, content in members.items():
            destination.writestr(name, content)
    return buffer.getvalue()


def _convert_tree(tree: _SchemaNode, members: dict[str, bytes]) -> None:
    """Add the `n_categories` argument to `tree`, and widen its node records in `members`."""
    arguments = tree["__reduce__"]["args"]["content"]
    feature_count = int(arguments[0]["content"])
    member_name = f"n_categories_{feature_count}.npy"
    members[member_name] = _serialize_array(np.full(feature_count, -1, np.intp))
    arguments.append(arguments[1] | {"file": member_name, "__id__": None})

    member_name = tree["content"]["content"]["nodes"]["file"]
    stored_records = np.load(io.BytesIO(members[member_name]), allow_pickle=False)
    records = np.zeros(len(stored_records), NODE_DTYPE)
    for field_name in stored_records.dtype.names:
        records[field_name] = stored_records[field_name]
    records["split_kind"] = np.where(
        records["left_child"] == TREE_LEAF, _SPLIT_LEAF, _SPLIT_NUMERIC
    )
    members[member_name] = _serialize_array(records)


def _add_null_attributes(estimator: _SchemaNode, names: tuple[str, ...]) -> None:
    """Set each of the attributes `names` of `estimator` to None."""
    attributes = estimator["content"]
    version_node = attributes["content"]["_sklearn_version"]
    key_types = attributes["key_types"]["content"]
    for name in names:
        attributes["content"][name] = version_node | {"content": "null", "__id__": None}
        key_types.append(key_types[0])


def _serialize_array(array: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()
