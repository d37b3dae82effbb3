"""The text of survey codes: which figures each shot belongs to, and its linework commands.

Crews name figures freely, so a word is read in the light of the whole job: `BC` is a back of kerb where shots carry
it alone, and the second word of `EP TOP` is a figure where other shots start with it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from fnmatch import translate

import numpy as np

from ..base import runs
from ..base.arrays import Ints
from ..base.errors import InputError
from ..base.progress import Progress


class Command(IntFlag):
    BEGIN = 1
    END = 2
    CLOSE = 4
    CONTINUE = 8
    BEGIN_CURVE = 16
    END_CURVE = 32
    ON_CURVE = 64


class Problem(IntEnum):
    NOT_UNDERSTOOD = 0
    NOT_DRAWN = 1  # a command that constructs what was not shot
    COMMAND_IN_NOTE = 2
    END_WITHOUT_BEGIN = 3
    SINGLE_SHOT = 4
    CANNOT_CLOSE = 5
    CURVE_WITHOUT_BEGIN = 6
    CURVE_TOO_SHORT = 7
    CURVE_DOUBLES_BACK = 8
    CONTINUES_NOTHING = 9  # on the last shot, where many crews mean to close


# docs/codes.md says which field program uses which.
COMMAND_WORDS = {
    "begin": "B BEG BEGIN BL ST START +7",
    "end": "E END EL -7",
    "close": "CLS CLO CLOSE",
    "continue": "C CONT",
    "begin_curve": "BC PC BCV MCS C3",
    "end_curve": "EC PT ECV MCE",
    "on_curve": "OC POC MID",
}
POINT_CODES = (
    "TREE TR DT CT OAK PINE STUMP BUSH SHRUB SHB "  # plants
    "*MH MANHOLE CB DI YI JB INLET *INV CO FH HYD WV GV WM GM VALVE METER WELL *PED "  # utilities
    "PP UP LP POLE GUY SIGN POST BOL BOLLARD MB "  # street furniture
    "BM TBM CP CTRL MON IP IPF IPS IR IRF IRS BAR PIN NAIL PK HUB TP TRV STN BS FS CHK PNT "  # control
    "GS GND GRD GROUND NG OG SS SPOT SH TOPO"  # spot heights
)
CONSTRUCTION = re.compile(r"RECT|CIR|SO|RT|(?:[CRJ]PN|RECT|CIR|RT|O?[HV]|X)[-+]?\d*\.?\d+")
WORD = re.compile(r"[^\s,;*]+")
ASIDE = re.compile(r'(?:[(\[{]|(?<!\d)"|"(?=\w)).*?(?:[)\]}"]|$)')  # a mark that ends a number means inches
LEADING_SIZE = re.compile(r"^\s*(?:[\d./-]+[\"'])+")  # 3/4" IP, 12"OAK
SIZE = re.compile(r"\d*\.?\d+(?:[\"']+|IN|FT|[MC]?M)?")
SLIPS = 0.1  # of the shots may lack one of several string numbers; otherwise `FENCE 6` beside `FENCE` gives a height
BLOCK = 20_000  # texts between two checks for cancellation

Entry = tuple[str, int]  # a figure's name and its commands
Matcher = Callable[[str], object]


@dataclass(frozen=True)
class CodeTable:
    """One row for each figure that a shot names, in the order of the shots."""

    shot: Ints
    code: Ints  # an index into `names`
    commands: Ints  # the bits of `Command`
    names: list[str]
    problems: Ints  # (k, 2) a shot and a `Problem`
    point_codes: list[str]  # those of the job that were taken to name points
    notes: list[str]  # the words that began a note, the commonest first


def read_codes(
    texts: Sequence[str], command_words: Mapping[str, str], point_codes: str | None, progress: Progress
) -> CodeTable:
    """Each distinct text is read once. The default point codes yield to a begin command; given ones do not."""
    number_of_text = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    text_of_shot = np.fromiter(map(number_of_text.__getitem__, texts), np.intp, len(texts))
    patterns = re.split(r"[\s,;]+", (POINT_CODES if point_codes is None else point_codes).upper())
    is_listed = re.compile("|".join(map(translate, patterns))).match
    reader = _Reader(list(number_of_text), text_of_shot, _commands(command_words), is_listed, progress)
    read = [reader.read(phrases) for phrases in _checked(reader.texts, progress)]

    named = {name for entries, _ in read for name, _ in entries}
    points = {name for name in named if is_listed(name) or is_listed(_stem(name))}
    if point_codes is None:
        begun = {name for entries, _ in read for name, commands in entries if commands & Command.BEGIN}
        points -= begun - reader.lettered
    names = sorted(named - points)
    number_of_name = {name: number for number, name in enumerate(names)}

    rows = [[(number_of_name[name], bits) for name, bits in entries if name not in points] for entries, _ in read]
    offsets = runs.offsets_of(np.array(list(map(len, rows)), np.intp))
    counts = runs.sizes_of(offsets)[text_of_shot]
    table = np.array([row for own in rows for row in own], np.intp).reshape(-1, 2)
    code, commands = table.T[:, runs.ranges(offsets[text_of_shot], counts)]
    # What follows the code of a tree is its size or its kind, and no concern of the linework.
    problem = np.array([-1 if entries and not own else found for (entries, found), own in zip(read, rows)], np.intp)
    troubled = np.flatnonzero(problem[text_of_shot] >= 0)
    return CodeTable(
        np.repeat(np.arange(len(texts)), counts),
        code,
        commands,
        names,
        np.column_stack([troubled, problem[text_of_shot[troubled]]]),
        sorted(set(map(_stem, points))),
        [word for word, _ in reader.notes.most_common()],
    )


def _commands(changed: Mapping[str, str]) -> dict[str, int]:
    """The command of each word. A word that the caller gives to one command is taken from the others."""
    commands = {}
    for name in sorted({*COMMAND_WORDS, *changed}, key=lambda name: (name in changed, name)):
        if name not in COMMAND_WORDS:
            raise InputError(f'"{name}" is not a linework command. The commands are: {", ".join(COMMAND_WORDS)}.')
        words = WORD.findall(changed.get(name, COMMAND_WORDS[name]).upper())
        commands.update(dict.fromkeys(words, Command[name.upper()].value))
    return commands


def _stem(name: str) -> str:
    """The name without its string number."""
    return name.rstrip("0123456789.-_") or name


def _checked(texts: list, progress: Progress) -> Iterator:
    for start in range(0, len(texts), BLOCK):
        progress.check()
        yield from texts[start : start + BLOCK]


class _Reader:
    """Learns a job's vocabulary. `texts` holds each text as its phrases, which slashes divide, and those as words."""

    def __init__(
        self, texts: list[str], text_of_shot: Ints, commands: dict[str, int], is_point: Matcher, progress: Progress
    ) -> None:
        self.commands = commands
        self.notes: Counter[str] = Counter()
        self.texts = [
            [WORD.findall(phrase) for phrase in ASIDE.sub("/", LEADING_SIZE.sub("", text.upper())).split("/")]
            for text in _checked(texts, progress)
        ]
        counts = np.bincount(text_of_shot).tolist()
        self._part_commands(text_of_shot, is_point)
        self._place_numbers(counts, progress)
        leading = [phrases[0] for phrases in self.texts if phrases[0]]

        alone: Counter[str] = Counter()
        for phrases, count in zip(self.texts, counts):
            alone.update(dict.fromkeys(phrases[0], count) if len(phrases[0]) == 1 else ())
        self.also_names = {word for word in commands if alone[word] > 1}
        curves = Command.BEGIN_CURVE | Command.END_CURVE
        # `EL B` begins the figure EL, unless the job has `EL EP`, or the second word is the name, as in `B ST`.
        prefixes = {words[0] for words in leading if len(words) > 1 and words[1] not in commands}
        self.also_names |= {
            words[0]
            for words in leading
            if len(words) > 1 and words[0] in commands and commands.get(words[1]) == Command.BEGIN
            if commands[words[0]] & curves or not (words[0] in prefixes or alone[words[1]])
        }
        self.curve_commands = {(words[0], commands.get(word, 0)) for words in leading for word in words[1:]}

        # A word that is begun on one shot and carried on by another names a figure, even if it never comes first.
        pairs = {pair for words in leading for pair in zip(words, [*words[1:], ""])}
        begun = {word for word, after in pairs if commands.get(after) == Command.BEGIN}
        prefixed = (words for words in leading if words[0] in commands and words[0] not in self.also_names)
        begun |= {b for words in prefixed for a, b in zip(words, words[1:]) if commands.get(a) == Command.BEGIN}
        carried = {word for word, after in pairs if commands.get(after) != Command.BEGIN}
        firsts = {next((w for w in words if w not in commands or w in self.also_names), "") for words in leading}
        self.stems = set(map(_stem, firsts | (begun & carried)))
        # Beside `PNT A`, the B of `PNT B` is a label.
        self.lettered = {a for a, b in pairs if len(b) == 1 and b.isalpha() and b not in commands}

    def _part_commands(self, text_of_shot: Ints, is_point: Matcher) -> None:
        """Part `EP+7`, `EP1B` and `EPB` where the job has the name in another form too."""
        phrases = [words for text in self.texts for words in text]
        endings = "|".join(map(re.escape, self.commands))
        joined = re.compile(rf"(.+?)(?:[-.+_]|(?<=\d)(?=[A-Z])|(?=[-+]))({endings})").fullmatch
        parts = {word: joined(word) for words in phrases for word in words}
        forms = Counter(match[1] if match else word for word, match in parts.items())
        parted = {word: match.groups() for word, match in parts.items() if match and forms[match[1]] > 1}

        # With nothing to mark the joint, `TOPB` may be a code: one that takes commands, or has two shots in a row.
        bounds = [word for word, bit in self.commands.items() if not bit & (Command.CONTINUE | Command.ON_CURVE)]
        firsts = [text[0][0] if text[0] else "" for text in self.texts]
        glued = {
            name + word: (name, word)
            for name in set(firsts)
            for word in bounds
            if name + word in parts and len(name) > 1 and not (is_point(name) or is_point(name + word))
        }
        codes = {words[0] for words in phrases if len(words) > 1 and self.commands.get(words[1]) == Command.BEGIN}
        latest: dict[str, str] = {}
        for word in map(firsts.__getitem__, text_of_shot.tolist() if glued else ()):
            name = glued[word][0] if word in glued else word
            if latest.get(name) == word:
                codes.add(word)
            latest[name] = word
        # Sections give it as many shots as `TOP`. A command is rarer, or has its opposite beside it.
        shots = Counter(map(firsts.__getitem__, text_of_shot.tolist() if glued else ()))
        sides = {(name, self.commands[word] in (Command.BEGIN, Command.BEGIN_CURVE)) for name, word in glued.values()}
        for word in glued.keys() - codes - self.commands.keys():
            name = glued[word][0]
            if 2 * shots[word] <= shots[name] or sides >= {(name, True), (name, False)}:
                parted[word] = glued[word]
        for words in phrases if parted else ():
            words[:] = [part for word in words for part in parted.get(word, (word,))]

    def _place_numbers(self, counts: list[int], progress: Progress) -> None:
        """Join the string number of `EP 1` to its name, and drop the sizes of `12 OAK` and `RCP 18 B`."""
        commands = self.commands
        phrases = [(words, count) for text, count in zip(self.texts, counts) for words in text if words]
        # A number is a code where it stands by itself, or where most of the job's codes are numbers.
        is_numeric = 2 * sum(count for words, count in phrases if words[0].isdigit()) > sum(counts)
        known = {word for words, _ in phrases for word in words}
        sizes = {word for word in known if SIZE.fullmatch(word) and not (is_numeric and word.isdigit())}
        sizes -= {words[0] for words, _ in phrases if len(words) == 1 or words[1] in commands}
        firsts = {words[0] for words, _ in phrases}
        numbers = {word for word in (known - firsts if is_numeric else sizes) if word.isdigit()}

        shots: Counter[str] = Counter()
        numbered: Counter[tuple[str, str]] = Counter()
        followed: set[tuple[str, str, int]] = set()  # a name, its number or "", and the command after them
        for words, count in _checked(phrases if numbers else [], progress):
            for name, number, after in zip(words, [*words[1:], ""], [*words[2:], "", ""]):
                shots[name] += count
                takes_it = name.isdigit() and len(number) < len(name) if is_numeric else name[-1].isalpha()
                if number in numbers and takes_it:
                    numbered[name, number] += count
                    followed.add((name, number, commands.get(after, 0)))
                else:
                    followed.add((name, "", commands.get(number, 0)))
        repeats: Counter[str] = Counter()
        bare, joint = shots.copy(), " " * is_numeric  # or `10 1` would be `101`
        for (name, _), count in numbered.items():
            repeats[name] += count - 1
            bare[name] -= count

        def is_string(name: str, number: str) -> bool:
            """Whether shots carry the number on. In `RCP 18 B`, `RCP`, `RCP 18 E`, the one between does not."""
            is_begun, is_ended = ((name, number, own) in followed for own in (Command.BEGIN, Command.END))
            is_carried = (name, number, 0) in followed or (is_ended and (name, "", Command.BEGIN) in followed)
            is_only = numbered[name, number] + bare[name] == shots[name]
            is_bare = name in commands or bare[name] > SLIPS * shots[name] * (not is_only)
            is_usual = 2 * repeats[name] >= shots[name] and (is_begun or not is_bare)
            return name + joint + number in known or is_usual or (is_begun and is_carried)

        strings = {pair for pair in numbered if is_string(*pair)}
        for words, _ in _checked(phrases if sizes or strings else [], progress):
            for place in reversed(range(len(words))):
                if place and (words[place - 1], words[place]) in strings:
                    words[place - 1 : place + 1] = [words[place - 1] + joint + words[place]]
                elif words[place] in sizes and (not place or commands.keys() & words[place + 1 : place + 2]):
                    del words[place]

    def read(self, phrases: list[list[str]]) -> tuple[list[Entry], int]:
        """A text's figures, and its `Problem` or -1. What follows a slash counts only if all of it is known."""
        words = [*phrases[0], *(word for later in phrases[1:] if all(map(self._is_known, later)) for word in later)]
        names: list[str] = []
        bits = [0]  # the commands before the first name, and after each
        problem = -1
        for place, word in enumerate(words):
            if self._is_command(word, names):
                bits[-1] |= self.commands[word]
            elif _stem(word) in self.stems and any(map(str.isalnum, word)):
                names.append(word)
                bits.append(0)
            elif names and CONSTRUCTION.fullmatch(word):
                problem = Problem.NOT_DRAWN
            elif names and not any(map(str.isalpha, word)) and problem == Problem.NOT_DRAWN:
                continue  # its distance
            else:
                self.notes[word] += bool(names)
                if words[-1] in self.commands and words[-1] not in self.also_names and place < len(words) - 1:
                    problem = Problem.COMMAND_IN_NOTE
                break
        if not names:
            return [], Problem.NOT_UNDERSTOOD if any(phrases) else -1
        # Where a text starts with a command, commands stand before their names.
        own = [*bits[:-2], bits[-2] | bits[-1]] if bits[0] else bits[1:]
        return _in_drawing_order(list(zip(names, own))), problem

    def _is_known(self, word: str) -> bool:
        return word in self.commands or _stem(word) in self.stems

    def _is_command(self, word: str, names: list[str]) -> bool:
        if word not in self.also_names or not names:
            return word in self.commands and word not in self.also_names
        # `EP EC` ends a curve if EP begins one somewhere. Otherwise the shot is on the figure EC too.
        partner = {Command.BEGIN_CURVE: Command.END_CURVE, Command.END_CURVE: Command.BEGIN_CURVE}
        command = Command(self.commands[word])
        return word == names[-1] or command not in partner or (names[-1], partner[command]) in self.curve_commands


def _in_drawing_order(entries: list[Entry]) -> list[Entry]:
    """One entry for each name, or two where a figure ends on the shot and the next of that name begins."""
    if len(entries) == 1 and not entries[0][1]:
        return entries
    merged: dict[tuple[bool, str], int] = {}
    for name, bits in entries:
        begins = bool(bits & Command.BEGIN.value)
        if begins and bits & Command.END.value:
            merged[False, name] = bits & (Command.END | Command.CLOSE | Command.END_CURVE).value
            bits ^= merged[False, name]
        merged[begins, name] = merged.get((begins, name), 0) | bits
    return [(name, bits) for (_, name), bits in sorted(merged.items())]
