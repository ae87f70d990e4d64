"""The command class: options that take several values, and no option given twice."""

import glob
import os

import click


class ListOption(click.Option):
    """An option that takes every following value up to the next option, as in `--by month product`."""


class Command(click.Command):
    """A command that refuses a repeated option, whose earlier value click would discard."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = self._expand_lists(args)
        _, _, parameters = self.make_parser(ctx).parse_args(list(args))
        for parameter in self.params:
            is_single = isinstance(parameter, click.Option) and not (parameter.multiple or parameter.is_flag)
            if is_single and parameters.count(parameter) > 1:
                raise click.UsageError(
                    f"{parameter.opts[-1]} is given more than once, but takes one value.", ctx
                )
        return super().parse_args(ctx, args)

    def _expand_lists(self, args: list[str]) -> list[str]:
        """Rewrite `--by a b` as `--by a --by b`."""
        options = {
            name: option for option in self.params if isinstance(option, click.Option) for name in option.opts
        }
        # For each extra value of a list, by its index: the name of its option.
        list_names: dict[int, str] = {}
        list_name, expects_value, has_file = None, False, False
        for index, token in enumerate(args):
            name = token.partition("=")[0]
            if expects_value:
                expects_value = False
            elif token == "--":
                has_file = True
                break
            elif token.startswith("-") and token != "-":
                option = options.get(name)
                list_name = name if isinstance(option, ListOption) else None
                expects_value = option is not None and not option.is_flag and name == token
            elif list_name is None:
                has_file = True
            else:
                list_names[index] = list_name
        if not has_file:
            # FILE may follow a list, as in `--scores p results.csv`.
            list_names = {
                index: name for index, name in list_names.items() if not _is_file_argument(args[index])
            }
        return [
            f"{list_names[index]}={token}" if index in list_names else token
            for index, token in enumerate(args)
        ]


def _is_file_argument(token: str) -> bool:
    return token == "-" or os.path.exists(token) or glob.escape(token) != token
