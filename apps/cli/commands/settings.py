"""`sectorwise settings`."""

import json

from apps.cli.shared import WorkspaceOption, open_workspace, print_text


def run_settings_command(workspace: WorkspaceOption = None) -> None:
    """Print every setting with its meaning and value, as TOML."""
    for name, section in open_workspace(workspace).settings:
        print_text(f"[{name}]")
        descriptions = section.read_descriptions()
        for key, value in section.model_dump(mode="json").items():
            if description := descriptions.get(key):
                print_text(f"# {description}")
            print_text(
                f"# {key} is not set" if value is None else f"{key} = {_format_toml_value(value)}"
            )
        print_text("")


def _format_toml_value(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {_format_toml_value(inner)}" for key, inner in value.items())
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value)
