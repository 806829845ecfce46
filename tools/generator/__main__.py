"""python3 -m tools.generator SEED NAME writes NAME.sy and NAME.in."""

import argparse
from pathlib import Path

from tools.generator.program import generate_program

parser = argparse.ArgumentParser(prog="python3 -m tools.generator", description=__doc__)
parser.add_argument("seed", type=int)
parser.add_argument("name")
arguments = parser.parse_args()
generate_program(arguments.seed).write(Path(arguments.name + ".sy"))
