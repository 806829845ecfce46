"""Random SysY programs, free of undefined behaviour and aimed at what optimisers get wrong.

A seed always gives the same program. Read model.py first: it states the rules that exclude
undefined behaviour. expressions.py, loops.py and statements.py write arbitrary code, and program.py
assembles a program. The other modules write the patterns that particular passes match, and near
misses that those passes must not transform.
"""
