"""`sectorwise predict`."""

from typing import Annotated

import typer

from apps.cli.shared import WorkspaceOption, open_built_workspace, print_result


def run_predict_command(
    job: Annotated[str, typer.Argument(help="A trained job, such as actions.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Apply a job's stored model to the rows that it has not scored."""
    from apps.summaries import format_summary
    from ml.common.drivers import run_prediction

    for result in run_prediction(open_built_workspace(workspace), job, format_summary):
        print_result(result)
