"""Pass tests: one small file whose comments say what to run and what to expect.

docs/testing.md lists the directives. They belong to the run line, or the adjacent run lines, above
them.
"""

import functools
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from tools.harness.cases import Case, find_first_difference, format_transcript
from tools.harness.compiler import weft
from tools.harness.patterns import Directive, Matcher, Mismatch
from tools.harness.process import Failure, Result
from tools.harness.targets import ROOT

DIRECTIVE = re.compile(r"(?:;|//)\s*(run|fires|rejects|(?:check|remark)[\w-]*):\s*(.*?)\s*$")
CHECK_KINDS = ("check", "check-next", "check-not", "check-label")
DIRECTIVE_KINDS = (*CHECK_KINDS, "remark", "remark-not", "fires", "rejects")
DEFINES_MAIN = re.compile(r"^\s*(define\b.*@|int\s+)main\s*\(", re.MULTILINE)
RUNTIME_ERROR_STATUS = 70


def remove_arguments(text: str) -> str:
    """A remark or its format string, without the quoted names and the numbers that vary."""
    return re.sub(r"'[^' ]*'", "''", re.sub(r"%l*d|\b\d+\b", "#", text))


@functools.cache
def read_optimiser_strings() -> list[str]:
    """Every string literal of the optimiser, among which are its remarks."""
    sources = (re.sub(r'"\s+"', "", path.read_text()) for path in (ROOT / "opt").rglob("*.[ch]"))
    return [remove_arguments(literal) for source in sources
            for literal in re.findall(r'"((?:\\.|[^"\\\n])*)"', source)]


def can_be_printed(remark: str) -> bool:
    """Whether each clause of `remark` is part of a message in the optimiser's source."""
    clauses = remove_arguments(remark).split(": ")
    return all(re.search(r"[a-z]{3}", clause)
               and any(clause in literal for literal in read_optimiser_strings())
               for clause in clauses)


@dataclass(frozen=True)
class PassTest:
    source: Path
    options: list[str]
    directives: list[Directive]

    def select_directives(self, *kinds: str) -> list[Directive]:
        return [directive for directive in self.directives if directive.kind in kinds]

    @property
    def output_options(self) -> list[str]:
        return [option for option in self.options if option == "-S" or "--emit" in option]

    def run(self) -> None:
        """Raises Failure unless every directive holds and the program keeps its meaning."""
        result = self.compile_source()
        self.match_output(result)
        self.match_remarks(result)
        for directive in self.select_directives("fires", "rejects"):
            self.run_without_pass(directive)
        if DEFINES_MAIN.search(self.source.read_text(errors="replace")):
            self.compare_runs()

    def compile_source(self, *options: str) -> Result:
        implied = [] if self.output_options else ["--emit=ir", "--verify-each"]
        return weft(*self.options, *options, *implied, "--remarks", "-w", self.source,
                    "-o", "-").checked()

    def match_output(self, result: Result) -> None:
        lines = result.stdout.splitlines()
        try:
            Matcher(lines).match_checks(self.select_directives(*CHECK_KINDS))
        except Mismatch as mismatch:
            raise self.describe_mismatch(mismatch, result, lines) from None

    def match_remarks(self, result: Result) -> None:
        lines = result.stderr.replace(str(self.source), "").splitlines()
        matcher = Matcher(lines)
        try:
            for directive in self.select_directives("remark"):
                matcher.require_line(directive, 0, len(lines))
            for directive in self.select_directives("remark-not"):
                if not can_be_printed(directive.text):
                    raise Mismatch(directive, "is no remark that Weft can print")
                matcher.forbid_lines([directive], 0, len(lines))
        except Mismatch as mismatch:
            raise self.describe_mismatch(mismatch, result, lines) from None

    def run_without_pass(self, directive: Directive) -> None:
        """With the pass disabled, a positive test must fail and a negative one must pass."""
        location = f"{self.source}:{directive.line}"
        if not self.select_directives("check", "check-next", "check-not"):
            raise Failure(f"{location}: the test has no check of the output")
        result = self.compile_source(f"--disable-pass={directive.text}")
        if directive.kind == "rejects":
            self.match_output(result)
            return
        try:
            self.match_output(result)
        except Failure:
            return
        raise Failure(f"{location}: the checks also hold with '{directive.text}' disabled")

    def compare_runs(self) -> None:
        stdin = Case(self.source).stdin
        options = [option for option in self.options if option not in self.output_options]
        before = weft("--interpret", "-w", self.source, stdin=stdin)
        after = weft("--interpret", "-w", *options, self.source, stdin=stdin)
        for result in before, after:
            has_runtime_error = result.status == RUNTIME_ERROR_STATUS and "error" in result.stderr
            if result.status < 0 or has_runtime_error:
                raise Failure(f"`{result.command}` {result.ending}\n{result.stderr}")
        difference = find_first_difference(format_transcript(before.output, before.status),
                                           format_transcript(after.output, after.status))
        if difference:
            raise Failure(f"`{after.command}` changed the program: {difference}\n{after.stderr}")

    def describe_mismatch(self, mismatch: Mismatch, result: Result, lines: list[str]) -> Failure:
        listing = "\n".join(f"{number:4} {line}" for number, line in enumerate(lines[:300], 1))
        return Failure(f"{self.source}:{mismatch} of `{result.command}`:\n{listing}")


def read_pass_tests(source: Path) -> list[PassTest]:
    """One test for each run line of the file."""
    tests: list[PassTest] = []
    directives: list[Directive] = []
    for number, line in enumerate(source.read_text(errors="replace").splitlines(), 1):
        match = DIRECTIVE.search(line)
        if not match:
            continue
        kind, text = match.groups()
        if kind == "run":
            if directives:
                directives = []
            tests.append(PassTest(source, shlex.split(text), directives))
        elif kind not in DIRECTIVE_KINDS or not text:
            raise Failure(f"{source}:{number}: `{kind}:` is unknown or has no text")
        elif not tests:
            raise Failure(f"{source}:{number}: `{kind}:` comes before any `run:`")
        else:
            directives.append(Directive(kind, text, number))
    return tests
