"""Reads the manual's pages, and runs the shell sessions that they show.

A page's commands run in one shell under `sandbox run`. In a `console` block, the `$` lines are run
and must print the other lines. They must exit with 0, or with 1 if they show an `Error:`.

...                        Any lines or, within a line, any text.
<!-- before: COMMAND -->   A command that is run and not shown.
<!-- not run: REASON -->   Must stand before each other block of such a page.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page, language):
    return [one.content for one in tokens(page) if one.type == "fence" and one.info == language]


@dataclass
class Step:
    command: str
    shown: list[str] = field(default_factory=list)

    def is_unfinished(self):
        opens_text = self.command.partition("\n")[0].endswith("<<'EOF'")
        return not self.command.endswith("\nEOF") if opens_text else self.command.endswith("\\")

    def shows(self, output):
        """A line of `...` stands for any lines, and `...` within a line for any text there."""
        patterns = (
            r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
            for line in self.shown
        )
        return re.fullmatch("".join(patterns), output) is not None

    @property
    def exit_code(self):
        return int(any(line.startswith("Error:") for line in self.shown))


def steps(page):
    """The commands of its `console` blocks, and of its `<!-- before: COMMAND -->` comments."""
    found = []
    for token in tokens(page):
        if token.type == "html_block":
            hidden = re.findall(r"<!-- before: (.+) -->", token.content)
            found += [Step(command, ["..."]) for command in hidden]
        elif token.type == "fence" and token.info == "console":
            for line in token.content.splitlines():
                if found and found[-1].is_unfinished():
                    found[-1].command += f"\n{line}"
                elif line.startswith("$ "):
                    found.append(Step(line.removeprefix("$ ")))
                else:
                    found[-1].shown.append(line)
    return found


def run_in_sandbox(commands, folder):
    """Run them in one shell under `sandbox run`, and give each one's exit code and output."""
    work = folder / "work"
    work.mkdir()
    (work / "examples").symlink_to(ROOT / "examples")
    script = "".join(
        f"{{ {command}\n}} >../{number}.out 2>&1; echo $? >../{number}.code\n"
        for number, command in enumerate(commands)
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        [sys.executable, "-m", "boatyard", "sandbox", "run", "--", "sh", "-c", script],
        cwd=work,
        env={**os.environ, "PATH": path, "HOME": str(folder)},
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=600,
    )
    return [
        (int((folder / f"{number}.code").read_text()), (folder / f"{number}.out").read_text())
        for number in range(len(commands))
    ]
