/* Recovers a modular product from the double-and-add method.
 *
 *     while (b) {                                      if (0 <= r, a < m && b >= 0)
 *         if (b % 2) r = (r + a) % m;          =>          r = (r + (i64)a * b) % m;
 *         a = (a + a) % m; b = b / 2;                  else
 *     }                                                    the loop
 *
 * SysY has no 64-bit type, so programs multiply large residues this way, with a loop or by
 * recursion. Both passes try each assignment of roles to the variables, and act only on a proof
 * (see product_proof.c). The guard tests exactly the proof's preconditions. */
#include "opt/idioms/candidates.h"
#include "opt/idioms/product_proof.h"
#include "opt/utilities/versioning.h"

enum { MAX_VARIABLES = 3, MAX_MODULI = 4 };

/* ---- Assigning roles ---- */

/* A modulus is a divisor or a subtrahend. A constant subtrahend appears as a negative addend. */
static Value *match_modulus(const Loop *loop, const Instr *instr) {
    Opcode opcode = instr->opcode;
    bool is_reduction = opcode == OP_SREM || opcode == OP_UREM || opcode == OP_SUB;
    if (instr->value.type != &type_i32 || !(is_reduction || opcode == OP_ADD)) return nullptr;
    Value *right = instr_operand(instr, 1);
    int64_t number;
    if (match_integer(right, &number)) {
        if (!is_reduction) number = -number;
        bool is_in_range = number > 2 && number <= MAX_MODULUS;
        return is_in_range ? constant_i32(instr_get_module(instr), (int32_t)number) : nullptr;
    }
    if (!is_reduction || !value_is_local(right)) return nullptr;
    if (loop ? loop_is_invariant(loop, right) : as_parameter(right) != nullptr) return right;
    const Instr *load = as_opcode(right, OP_LOAD);
    Global *global = load ? as_global(instr_get_address(load)) : nullptr;
    bool is_scalar = global && global->contents == &type_i32 && !global->is_declaration;
    return is_scalar ? &global->value : nullptr;
}

static bool prove_any_assignment(Arena *scratch, ProductHypothesis *hypothesis,
                                 Value *const *variables, int count, Value *modulus) {
    for (int pair = 0; pair < count * count; pair++) {
        int factor = pair / count, counter = pair % count;
        if (factor == counter || variables[factor] == modulus || variables[counter] == modulus)
            continue;
        Value *sum = hypothesis->loop ? variables[0 + 1 + 2 - factor - counter] : nullptr;
        hypothesis->roles = (ProductRoles){sum, variables[factor], variables[counter], modulus};
        if (prove_product(scratch, hypothesis)) return true;
    }
    return false;
}

/* Sets the roles of `hypothesis`, trying the first few moduli that `blocks` use. */
static bool find_roles(Arena *scratch, ProductHypothesis *hypothesis, BlockArray blocks,
                       Value *const *variables, int count) {
    Map tried = {};
    FOR_EACH (block, blocks) {
        FOR_EACH_INSTR (instr, block) {
            Value *modulus = match_modulus(hypothesis->loop, instr);
            if (!modulus || tried.count == MAX_MODULI || map_get(&tried, (uintptr_t)modulus))
                continue;
            map_put(scratch, &tried, (uintptr_t)modulus, modulus);
            if (prove_any_assignment(scratch, hypothesis, variables, count, modulus)) return true;
        }
    }
    return false;
}

/* ---- The fast path ---- */

/* Also replaces a modulus that is a global with its contents. */
static Value *build_guard(Builder *builder, ProductRoles *operands) {
    if (as_global(operands->modulus))
        operands->modulus = build_load(builder, &type_i32, operands->modulus);
    Value *limit = constant_i32(builder->module, MAX_MODULUS), *tests[4];
    tests[0] = build_compare(builder, ICMP_SGE, operands->count, constant_i32(builder->module, 0));
    tests[1] = build_compare(builder, ICMP_ULT, operands->factor, operands->modulus);
    tests[2] = build_compare(builder, ICMP_ULT, operands->sum, operands->modulus);
    tests[3] = build_compare(builder, ICMP_ULE, operands->modulus, limit);
    for (int i = 1; i < COUNT_OF(tests); i++)
        tests[0] = build_binary(builder, OP_AND, tests[0], tests[i]);
    return tests[0];
}

static Value *build_wide(Builder *builder, Opcode opcode, Value *wide, Value *narrow) {
    return build_binary(builder, opcode, wide, build_cast(builder, OP_SEXT, narrow, &type_i64));
}

static void add_product_to_phi(Builder *builder, ProductRoles operands, Instr *phi) {
    Value *result = build_cast(builder, OP_SEXT, operands.factor, &type_i64);
    result = build_wide(builder, OP_MUL, result, operands.count);
    result = build_wide(builder, OP_ADD, result, operands.sum);
    result = build_wide(builder, OP_UREM, result, operands.modulus);
    phi_set_incoming(phi, builder->block, build_cast(builder, OP_TRUNC, result, &type_i32));
}

/* ---- Loops ---- */

/* The number of phis, or 0 if there are more than MAX_VARIABLES or one is not an i32. */
static int collect_phis(const Block *block, Value **phis) {
    int count = 0;
    FOR_EACH_PHI (phi, block) {
        if (phi->value.type != &type_i32 || count == MAX_VARIABLES) return 0;
        phis[count++] = &phi->value;
    }
    return count;
}

static void recover_loop(PassContext *context, const Loop *loop, Block *exit) {
    Value *variables[MAX_VARIABLES], *results[MAX_VARIABLES];
    ProductHypothesis hypothesis = {.loop = loop};
    if (collect_phis(loop->header, variables) != MAX_VARIABLES ||
        collect_phis(exit, results) != 1 ||
        !find_roles(context->scratch, &hypothesis, loop->blocks, variables, MAX_VARIABLES))
        return;
    REMARK(context, &loop->header->last->value,
           "replaced a double-and-add loop with one 64-bit modular product");
    Block *preheader = loop_get_preheader(loop);
    ProductRoles operands = hypothesis.roles;
    operands.sum = phi_get_incoming(as_instr(operands.sum), preheader);
    operands.factor = phi_get_incoming(as_instr(operands.factor), preheader);
    operands.count = phi_get_incoming(as_instr(operands.count), preheader);
    Builder builder = builder_before(preheader->last);
    builder = edge_version(preheader, build_guard(&builder, &operands), exit);
    add_product_to_phi(&builder, operands, as_instr(results[0]));
}

void recover_product_loops(PassContext *context, Function *function) {
    idiom_visit_loops(context, function, recover_loop);
}

/* ---- Recursive functions ---- */

static bool is_small_pure_recursion(Function *function) {
    if (function_is_declaration(function) || linkage_is_replaceable(function->linkage) ||
        function->instr_count > MAX_IDIOM_SIZE || function->parameter_count > MAX_VARIABLES)
        return false;
    for (int i = 0; i < function->parameter_count; i++)
        if (function_parameter(function, i)->type != &type_i32) return false;
    bool is_recursive = false;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            if (instr_may_write(instr) && call_get_callee(instr) != function) return false;
            is_recursive |= instr->opcode == OP_CALL;
        }
    }
    if (!is_recursive || function_get_result_type(function) != &type_i32) return false;
    const LoopForest *forest = function_get_loops(function);
    return !forest->loops.count && !forest->is_irreducible;
}

static Value *get_argument(const Instr *call, Value *role) {
    return as_parameter(role) ? instr_operand(call, role->id) : role;
}

/* The fast path is in the caller, where it avoids the call and the guard often folds away. */
static void version_call(PassContext *context, ProductRoles roles, Instr *call) {
    REMARK(context, &call->value, "replaced a call of '%s' with one 64-bit modular product",
           call_get_callee(call)->value.name);
    ProductRoles operands = {constant_i32(context->module, 0), get_argument(call, roles.factor),
                             get_argument(call, roles.count), get_argument(call, roles.modulus)};
    Builder builder = builder_before(call);
    Instr *phi = instr_version(call, build_guard(&builder, &operands), &builder);
    add_product_to_phi(&builder, operands, phi);
}

void recover_product_calls(PassContext *context) {
    FOR_EACH_FUNCTION (function, context->module) {
        if (!is_small_pure_recursion(function) || !idiom_begin_attempt(context, &function->value))
            continue;
        Value *variables[MAX_VARIABLES];
        for (int i = 0; i < function->parameter_count; i++)
            variables[i] = function_parameter(function, i);
        ProductHypothesis hypothesis = {.function = function};
        if (!find_roles(context->scratch, &hypothesis, function_get_order(function)->blocks,
                        variables, function->parameter_count))
            continue;
        FOR_EACH_USE (use, &function->value) {
            Instr *call = use->user;
            if (call_get_callee(call) == function && call->block->function != function &&
                !block_is_on_slow_path(call->block))
                version_call(context, hypothesis.roles, call);
        }
    }
}
