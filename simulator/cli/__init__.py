"""The `schokoly` command.

Each module here that defines `command` is a subcommand of that name. They import the rest of the
package inside their functions, so that `--help` is instant.
"""

import importlib
import io
import pkgutil
import re
import sys

import click

from simulator import __version__
from simulator.errors import BadInputError, SchokolyError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(__path__)
        return sorted(module.name for module in modules if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="schokoly")
def schokoly() -> None:
    """Play bots against each other at Schokoly, and measure whether the game is fair.

    \b
    Example:
      schokoly run --bot random --bot greedy --bot thrifty --games 10000
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII terminal has no ± and no accents
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = schokoly.main(prog_name="schokoly", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = BAD_INPUT
    except click.ClickException as error:
        status = _refuse(error.format_message(), error.exit_code)
    except SchokolyError as error:
        status = _refuse(str(error), BAD_INPUT if isinstance(error, BadInputError) else FAILED)
    except (click.Abort, KeyboardInterrupt):
        status = INTERRUPTED
    sys.exit(status)


def _refuse(cause: str, status: int) -> int:
    # A cause may quote a config or a bot's exception, which the terminal must not obey.
    shown = re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], cause)
    click.echo(f"Error: {shown}", err=True)
    return status
