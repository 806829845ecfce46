/* Recognises a loop that implements a finite automaton, such as a tokeniser: each iteration
 * branches on a variable, and then leaves it unchanged or assigns it a constant. */
#pragma once

#include "ir/analysis/loops.h"

enum { MAX_AUTOMATON_STATES = 16 };

typedef struct Automaton {
    const Loop *loop;
    Instr *state, *next_state; /* phis: in the header, and its operand on the back edge */
    /* Constants, the initial one first. The variable may take other values too. */
    Value *states[MAX_AUTOMATON_STATES];
    int state_count;
} Automaton;

/* Whether `state`, a phi in the header of `loop`, is the state of an automaton. */
[[nodiscard]] bool loop_match_automaton(const Loop *loop, Instr *state, Automaton *automaton);

/* The index of `value` in automaton->states, or -1. */
int automaton_find_state(const Automaton *automaton, const Value *value);
