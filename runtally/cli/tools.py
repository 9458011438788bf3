"""An evaluator's own tools: `runtally nal reasoners`."""

from functools import partial
from typing import Any

import click

from runtally.cli import output
from runtally.cli.command import DeclaredCommand, Group, shared_parameters
from runtally.cli.gates import GATE_FAILED
from runtally.cli.surroundings import workbench
from runtally.plugin import Tool
from runtally.plugin.options import read_options
from runtally.runner.registry import load_evaluator


class ToolGroup(Group):
    """`runtally EVALUATOR`, whose commands are its tools. The evaluator is imported on use."""

    def __init__(self, evaluator: str) -> None:
        super().__init__(
            evaluator, help=f"Tools of the {evaluator} evaluator.", params=shared_parameters()
        )
        self._evaluator = evaluator

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the names of the evaluator's tools."""
        return [tool.name for tool in load_evaluator(self._evaluator).tools]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Build the command for a tool from its options, or return None if there is none."""
        for tool in load_evaluator(self._evaluator).tools:
            if tool.name == cmd_name:
                return DeclaredCommand(
                    tool.name, tool.summary, tool.options, partial(_run_tool, tool)
                )
        return None


def _run_tool(tool: Tool, /, as_json: bool, **given: Any) -> None:
    result = tool.run(read_options(tool.options, given), workbench().context())
    output.report(result, as_json)
    if not result.ok:
        raise click.exceptions.Exit(GATE_FAILED)
