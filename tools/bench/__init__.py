"""Measures Weft beside GCC and Clang: the speed of its code, and its own speed."""
