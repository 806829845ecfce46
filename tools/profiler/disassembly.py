"""Maps a program's addresses to functions, source lines and loops."""

import re
from dataclasses import dataclass
from pathlib import Path

from tools.harness.process import run
from tools.harness.targets import Target

JUMPS = ("j", "jmp", "jr")
RETURNS = ("ret", "tail")


@dataclass(frozen=True)
class Instruction:
    address: int
    function: str
    text: str
    next_address: int

    @property
    def mnemonic(self) -> str:
        return self.text.removeprefix("notrack ").split()[0]

    @property
    def branch_target(self) -> int | None:
        match = re.search(r"[\s,]([0-9a-f]+) <", self.text.split("#")[0])
        is_branch = self.mnemonic[0] in "bj" and self.mnemonic not in ("jal", "jalr")
        return int(match[1], 16) if match and is_branch else None

    @property
    def falls_through(self) -> bool:
        return self.mnemonic not in JUMPS + RETURNS


@dataclass(frozen=True)
class Loop:
    addresses: set[int]  # of its own instructions, without those of inner loops
    latch_address: int
    depth: int


def disassemble_program(program: Path, target: Target,
                        addresses: set[int]) -> dict[int, Instruction]:
    """The instructions at `addresses`."""
    listing = run([target.tool("objdump"), "--disassemble", "--demangle", "--no-show-raw-insn",
                   f"--start-address={min(addresses)}", f"--stop-address={max(addresses) + 32}",
                   program]).checked().stdout
    rows, function = [], "?"
    for match in re.finditer(r"^ *([0-9a-f]+)(?::\t(.+)| <([^.].*?)(?:\+0x\w+)?>:)$", listing,
                             re.MULTILINE):
        if match[3]:
            function = match[3]
        else:
            rows.append((int(match[1], 16), function, match[2].expandtabs()))
    return {address: Instruction(address, function, text, following[0])
            for (address, function, text), following in zip(rows, rows[1:] + rows[-1:])
            if address in addresses}


def find_lines(program: Path, target: Target, file_name: str,
               addresses: list[int]) -> dict[int, int]:
    """The line of each address in the file of that name; 0 if it is from another file."""
    locations = run([target.tool("addr2line"), "-e", program],
                    "\n".join(map(hex, addresses))).checked().stdout.splitlines()
    matches = (re.search(rf"{re.escape(file_name)}:(\d+)", location) for location in locations)
    return {address: int(match[1]) if match else 0 for address, match in zip(addresses, matches)}


Graph = dict[int, set[int]]


def build_flow_graph(instructions: list[Instruction]) -> Graph:
    """For the executed instructions of one function. A call is an edge to the next instruction."""
    graph: Graph = {instruction.address: set() for instruction in instructions}
    for instruction in instructions:
        following = instruction.next_address if instruction.falls_through else None
        graph[instruction.address] = {address for address in (instruction.branch_target, following)
                                      if address in graph and address is not None}
    # A jump table leads to the code that nothing else reaches.
    unreached = set(graph) - {min(graph)} - set().union(*graph.values())
    for instruction in instructions:
        if instruction.mnemonic in JUMPS and instruction.branch_target is None:
            graph[instruction.address] |= unreached
    return graph


def find_reachable(graph: Graph, start: int, allowed: set[int]) -> set[int]:
    """The nodes of `allowed` that a path of at least one edge from `start` reaches within it."""
    reached: set[int] = set()
    pending = [start]
    while pending:
        new = (graph[pending.pop()] & allowed) - reached
        reached |= new
        pending += new
    return reached


def find_loops(instructions: list[Instruction]) -> list[Loop]:
    """Each strongly connected component is a loop, and without its entry holds the inner loops
    (Steensgaard, "Sequentializing Program Dependence Graphs for Irreducible Programs", 1993)."""
    successors = build_flow_graph(instructions)
    predecessors: Graph = {address: set() for address in successors}
    for address, targets in successors.items():
        for target in targets:
            predecessors[target].add(address)

    def search_region(region: set[int], depth: int) -> list[Loop]:
        loops, remaining = [], set(region)
        for address in sorted(region):
            if address not in remaining:
                continue
            body = find_reachable(predecessors, address, remaining)
            body = find_reachable(successors, address, body)
            remaining -= body | {address}
            if not body:
                continue
            header = min((node for node in body if predecessors[node] - body), default=min(body))
            inner = search_region(body - {header}, depth + 1)
            own = body.difference(*(loop.addresses for loop in inner))
            loops += [Loop(own, max(predecessors[header] & body), depth), *inner]
        return loops

    return search_region(set(successors), 1)
