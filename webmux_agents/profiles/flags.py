"""An agent's command line, read through its table of flags. No I/O."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

# How many words follow a flag. "optional" takes the next one unless it is a flag; "many" all up to a flag.
Arity = Literal["none", "one", "optional", "many"]
Reason = Literal["session_store", "directory_arg", "non_interactive", "session_arg"]
# "keep": passed again when the TUI resumes. "drop": only for the first start. A reason: no hybrid mode.
Treatment = Literal["keep", "drop"] | Reason


class Flag(NamedTuple):
    name: str
    arity: Arity
    treatment: Treatment


def flags(spellings: str, arity: Arity, treatment: Treatment) -> dict[str, Flag]:
    """Table rows from a string such as "-m/--model --effort". A flag goes by its last spelling."""
    groups = [group.split("/") for group in spellings.split()]
    return {spelling: Flag(group[-1], arity, treatment) for group in groups for spelling in group}


class Argument(NamedTuple):
    """A flag with its values, or, with an empty `name`, one positional word."""

    name: str
    values: tuple[str, ...]
    words: tuple[str, ...]  # as typed
    treatment: Treatment

    def __str__(self) -> str:
        """What a user is shown. A flag's values are left out, as they may be secrets."""
        if not self.name:
            return self.values[0]
        spelling = self.words[0].partition("=")[0]
        return spelling if spelling.startswith("--") else spelling[:2]


class CommandLine(NamedTuple):
    executable: str
    arguments: tuple[Argument, ...]

    def has(self, *names: str) -> bool:
        return any(argument.name in names for argument in self.arguments)

    def values(self, name: str) -> list[str]:
        """The values of every use of a flag; for the empty name, the positional words."""
        return [value for argument in self.arguments if argument.name == name for value in argument.values]

    def value(self, name: str) -> str | None:
        return next(reversed(self.values(name)), None)

    def kept(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.treatment == "keep"]

    def dropped(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.treatment != "keep"]

    def without(self, *names: str) -> "CommandLine":
        return CommandLine(self.executable, tuple(it for it in self.arguments if it.name not in names))


def words(arguments: Iterable[Argument]) -> list[str]:
    return [word for argument in arguments for word in argument.words]


def parse(argv: Sequence[str], table: Mapping[str, Flag]) -> CommandLine:
    """Never fails. A flag that the table lacks counts as taking no value, and is dropped on resume."""
    arguments, position = [], 1
    while position < len(argv):
        word = argv[position]
        if word == "--":
            # The dashes stay with the first word that they protect.
            for index, text in enumerate(argv[position + 1 :]):
                arguments.append(Argument("", (text,), (text,) if index else ("--", text), "drop"))
            break
        argument = (
            _flag_at(argv, position, table) if _is_flag(word) else Argument("", (word,), (word,), "drop")
        )
        arguments.append(argument)
        position += len(argument.words)
    return CommandLine(argv[0], tuple(arguments))


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _flag_at(argv: Sequence[str], position: int, table: Mapping[str, Flag]) -> Argument:
    word = argv[position]
    spelling, equals, attached = word.partition("=")
    if spelling not in table and word[:2] in table and not word.startswith("--"):
        if table[word[:2]].arity == "none":
            return _cluster(word, table)
        spelling, equals, attached = word[:2], "=", word[2:]
    flag = table.get(spelling, Flag(spelling, "none", "drop"))
    if equals:
        return Argument(flag.name, (attached,), (word,), flag.treatment)
    end = position + 1
    limit = {"none": end, "one": end + 1, "optional": end + 1, "many": len(argv)}[flag.arity]
    while end < min(limit, len(argv)) and (flag.arity == "one" or not _is_flag(argv[end])):
        end += 1
    # Kept without its value, it would take the next word that webmux adds.
    is_cut_off = flag.treatment == "keep" and flag.arity == "one" and end == position + 1
    treatment = "drop" if is_cut_off else flag.treatment
    return Argument(flag.name, tuple(argv[position + 1 : end]), tuple(argv[position:end]), treatment)


def _cluster(word: str, table: Mapping[str, Flag]) -> Argument:
    """Short flags written as one word, such as -cp: refused if one of them is, else dropped."""
    members = [table[f"-{letter}"] for letter in word[1:] if f"-{letter}" in table]
    refusals = [flag.treatment for flag in members if flag.treatment not in ("keep", "drop")]
    return Argument(word, (), (word,), refusals[0] if refusals else "drop")
