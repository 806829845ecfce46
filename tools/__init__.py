"""Tools around the compiler: the fuzzer, the benchmark, the profiler and what they share."""
