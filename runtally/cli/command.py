"""What every command shares: `--db`, `--config`, `--debug`, and options declared as data."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import click

from runtally.cli.completion import CompletedText
from runtally.plugin.options import Option
from runtally.records.errors import InputError

json_option = click.Option(["--json", "as_json"], is_flag=True, help="Print JSON.")


def _remember(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    """Keep a shared option's value in the root context, where every command can find it."""
    if value and context.ensure_object(dict).setdefault(parameter.name, value) != value:
        raise _given_twice(parameter)


def _given_twice(parameter: click.Parameter) -> InputError:
    flags = " or ".join([parameter.opts[0], *parameter.secondary_opts])
    return InputError(f"{flags} is given more than once", hint="It takes one value; keep one.")


def shared_parameters() -> list[click.Parameter]:
    """Make `--db`, `--config` and `--debug`, which may stand before or after a command's name."""
    common: dict[str, Any] = {"expose_value": False, "callback": _remember}
    store = "The store. Default: $RUNTALLY_DB, else the nearest .runtally/runs.db."
    config = "The configuration. Default: the nearest runtally.hjson."
    return [
        click.Option(["--db"], metavar="PATH", type=CompletedText(), help=store, **common),
        click.Option(["--config"], metavar="PATH", type=CompletedText(), help=config, **common),
        click.Option(["--debug"], is_flag=True, help="Show tracebacks.", **common),
    ]


class RefusingRepeats(click.Command):
    """Refuses an option that takes one value and is given twice. Click would keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse as Click does, after checking for repeated options."""
        if not ctx.resilient_parsing:  # Completing a command line refuses nothing.
            _, _, given = self.make_parser(ctx).parse_args(list(args))
            for option, times in Counter(given).items():
                is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
                if times > 1 and not (option.multiple or is_switch):
                    raise _given_twice(option)
        return super().parse_args(ctx, args)


class Group(RefusingRepeats, click.Group):
    """A command with commands under it."""


class Command(RefusingRepeats):
    """A command that also takes the shared options, and whose values the shell can complete."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += shared_parameters()
        for parameter in self.params:
            if parameter.type is click.STRING:
                parameter.type = CompletedText()


class DeclaredCommand(Command):
    """A command built from `Option` records, with `--json` added.

    Args:
        name: The command's name.
        summary: The first paragraph of its help.
        options: Its flags and arguments.
        callback: Gets, as keywords, only the options that were given, still as text.
        extra: More Click parameters.
    """

    def __init__(
        self,
        name: str,
        summary: str,
        options: Sequence[Option],
        callback: Callable[..., None],
        extra: Sequence[click.Parameter] = (),
    ) -> None:
        self._options = options
        arguments = [f"{_metavar(o)}: {o.help}" for o in options if o.positional]

        def call(**values: Any) -> None:
            callback(**{name: value for name, value in values.items() if value not in (None, ())})

        super().__init__(
            name,
            help="\n\n".join([summary, *arguments]),
            params=[*map(_parameter, options), *extra, json_option],
            callback=call,
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse as Click does, but let a list flag take several words."""
        return super().parse_args(ctx, self._repeat_list_flags(args))

    def _repeat_list_flags(self, words: list[str]) -> list[str]:
        """Read `--only a b` as `--only a --only b`.

        Until a positional has been given, it may claim a word and so end the list.
        """
        lists = {o.flag for o in self._options if o.many and o.spreads and not o.positional}
        valued = {
            name
            for p in self.params
            if isinstance(p, click.Option) and not p.is_flag
            for name in p.opts
        }
        claims = [option.claims for option in self._options if option.positional]
        spread: list[str] = []
        flag, wants_value = None, False
        for index, word in enumerate(words):
            if wants_value:
                wants_value = False
            elif word == "--":
                return spread + words[index:]
            elif word.startswith("-") and word != "-":
                name, equals, _ = word.partition("=")
                flag, wants_value = (name if name in lists else None), name in valued and not equals
            elif flag and not any(claim(word) for claim in claims):
                spread.append(flag)
            else:
                flag, claims = None, []
            spread.append(word)
        return spread


def _metavar(option: Option) -> str:
    return option.metavar or "|".join(option.choices) or option.name.upper()


def _parameter(option: Option) -> click.Parameter:
    """Make the Click parameter for an option.

    Values stay text, so that `read_options` checks them with the same words for every caller.
    """
    if option.positional:
        metavar = _metavar(option) + ("..." if option.many else "")
        return click.Argument(
            [option.name],
            nargs=-1 if option.many else 1,
            required=option.required,
            metavar=metavar if option.required else f"[{metavar}]",
        )
    flags = [option.flag, *([f"-{option.short}"] if option.short else [])]
    if option.kind == "flag":
        return click.Option(flags, is_flag=True, default=None, help=option.help)
    return click.Option(
        flags,
        type=CompletedText(option.choices),
        multiple=option.many,
        required=option.required,
        metavar=_metavar(option) + (" ..." if option.many and option.spreads else ""),
        help=option.help + (f" Default: {option.default}." if option.default else ""),
    )
