"""A verb's group of nouns, which answers to kops' plurals and short forms too."""

import click

SPELLINGS = (("cluster", "clusters"), ("instancegroup", "instancegroups", "ig"))


class Nouns(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = next((names for names in SPELLINGS if cmd_name in names), (cmd_name,))
        return next((self.commands[name] for name in names if name in self.commands), None)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # kops takes these before the noun as well as after it.
        index = 0
        while index < len(args) and args[index].partition("=")[0] in ("--name", "--state"):
            index += 1 if "=" in args[index] else 2
        if index < len(args) and self.get_command(ctx, args[index]):
            args = [args[index], *args[:index], *args[index + 1 :]]
        return super().parse_args(ctx, args)
