"""The configurations that the fuzzer compares. The options of some depend on the program's seed."""

from tools.fuzz import pass_lists
from tools.harness import compiler
from tools.harness.compiler import INTERPRETER, Configuration
from tools.harness.targets import TARGETS

FIXED = {configuration.name: configuration for configuration in (
    INTERPRETER, *compiler.UNOPTIMISED, *compiler.OPTIMISED, *compiler.FEW_REGISTERS,
    *compiler.PARALLEL, compiler.BIT_MANIPULATION)}
# These interpret the IR for one target, which alternates with the seed.
OPTIMISING_INTERPRETER = compiler.OPTIMISING_INTERPRETER.name
CHECK_ANALYSES = "check-analyses"
INTERPRETED_RANDOM_PASSES = "interpreter-random-passes"
COMPILED_RANDOM_PASSES = {f"{name}-random-passes": target for name, target in TARGETS.items()}
PROFILED = {f"{name}-profile": target for name, target in TARGETS.items()}
NAMES = [*FIXED, OPTIMISING_INTERPRETER, CHECK_ANALYSES, INTERPRETED_RANDOM_PASSES,
         *COMPILED_RANDOM_PASSES, *PROFILED]

FOR_EVERY_PROGRAM = [INTERPRETER.name, CHECK_ANALYSES, INTERPRETED_RANDOM_PASSES,
                     *(each.name for each in compiler.UNOPTIMISED + compiler.OPTIMISED)]
PARALLEL = [each.name for each in compiler.PARALLEL]
ROUND_ROBIN = [*(each.name for each in compiler.FEW_REGISTERS), *PARALLEL,
               compiler.BIT_MANIPULATION.name, *COMPILED_RANDOM_PASSES, *PROFILED]


def get_default_names(seed: int, is_large: bool) -> list[str]:
    # Only the large programs have loops long enough to be parallelised.
    return FOR_EVERY_PROGRAM + (PARALLEL if is_large else [ROUND_ROBIN[seed % len(ROUND_ROBIN)]])


def make_configuration(name: str, seed: int) -> Configuration:
    if name in FIXED:
        return FIXED[name]
    if name in PROFILED:
        return Configuration(name, PROFILED[name], ("-O1", "--verify-each"), training_seed=seed)
    target_option = f"--target={list(TARGETS)[seed % len(TARGETS)]}"
    if name == OPTIMISING_INTERPRETER:
        return compiler.OPTIMISING_INTERPRETER.with_flags(target_option)
    if name == CHECK_ANALYSES:
        return Configuration(name, None, (*compiler.OPTIMISING_INTERPRETER.flags, target_option,
                                          "--check-analyses"))
    flags = ("-O1", "--verify-each",
             "--passes=" + ",".join(pass_lists.generate_pass_list(seed)))
    if name == INTERPRETED_RANDOM_PASSES:
        return Configuration(name, None, (target_option, *flags))
    return Configuration(name, COMPILED_RANDOM_PASSES[name], flags)
