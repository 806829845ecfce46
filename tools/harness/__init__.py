"""What the tests, the fuzzer, the benchmark and the profiler share: building and running SysY."""
