import re
from pathlib import Path

import pytest

from apps.cli.main import app
from warehouse.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_settings_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    commands = {command.name for command in app.registered_commands}
    assert set(re.findall(r"(?m)(?:`|^ *)sectorwise ([a-z]+)", text)) <= commands
    sections = {name: type(section) for name, section in Settings()}
    for section, name in re.findall(rf"`({'|'.join(sections)})\.([a-z_]+)`", text):
        assert name in {*sections[section].model_fields, "py", "md", "sql", "csv"}, name


def test_readme_and_settings_page_list_every_page_and_section():
    readme, settings = (ROOT / "README.md").read_text(), (ROOT / "docs/settings.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in Settings.model_fields if f"`[{name}]`" not in settings] == []
