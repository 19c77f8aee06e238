"""The command line, run in the test's process."""

from typer.testing import CliRunner

from apps.cli.main import app


def invoke_command(workspace, *arguments):
    """Run `sectorwise ARGUMENTS` on `workspace`, and return click's result."""
    return CliRunner().invoke(app, [*map(str, arguments), "--workspace", str(workspace.path)])


def run_command(workspace, *arguments):
    """Run `sectorwise ARGUMENTS` on `workspace`, and return its output or raise its error."""
    result = invoke_command(workspace, *arguments)
    if isinstance(result.exception, Exception):
        raise result.exception
    assert result.exit_code == 0, result.output
    return result.output
