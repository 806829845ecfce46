/* The verifier works in two phases. The first checks that the lists and edges are consistent. The
 * second relies on that to check that instructions are well typed and the function is in SSA form.
 * As in LLVM, unreachable code is exempt from the dominance rule. */
#include "ir/verifier.h"

#include "ir/analysis/dominators.h"
#include "ir/text/printer.h"
#include "support/bitset.h"
#include "support/fatal.h"
#include "support/map.h"

typedef struct Verifier {
    Arena *scratch;
    Function *function;
    VerifierError error;
    BitSet block_ids, value_ids; /* those seen so far */
    int instr_count;
} Verifier;

/* Always false, so that a check can end with `return is_valid || record_error(...)`. */
static bool record_error(Verifier *verifier, const char *cause) {
    verifier->error.cause = cause;
    return false;
}

static bool mark_id_used(BitSet seen, int id, int limit) {
    return id >= 0 && id < limit && bitset_add(seen, id);
}

/* ---- Structure ---- */

static bool has_valid_arity(const Instr *instr) {
    int count = instr->operand_count;
    if (instr->opcode == OP_PHI) return count == instr->block->predecessors.count;
    if (instr->opcode == OP_RETURN) return count <= 1;
    int arity = OPCODE_INFO[instr->opcode].arity;
    return arity == ANY_ARITY ? count >= 1 : count == arity;
}

static int get_expected_successor_count(const Instr *terminator) {
    switch (terminator->opcode) {
    case OP_JUMP: return 1;
    case OP_BRANCH: return 2;
    case OP_SWITCH: return terminator->operand_count;
    default: return 0;
    }
}

static bool has_valid_flags(const Instr *instr) {
    unsigned flags = instr->flags;
    unsigned allowed = instr->opcode == OP_BRANCH    ? BRANCH_FLAGS
                       : instr->opcode == OP_ADDRESS ? FLAG_SUBSCRIPTS_IN_RANGE
                       : instr->opcode == OP_LOAD    ? FLAG_PREFETCH
                                                     : 0;
    return !(flags & ~allowed) && (flags & WEIGHT_FLAGS) != WEIGHT_FLAGS &&
           (flags & SLOW_PATH_FLAGS) != SLOW_PATH_FLAGS;
}

static bool has_valid_attributes(const Instr *instr) {
    Opcode opcode = instr->opcode;
    bool is_comparison = opcode == OP_ICMP || opcode == OP_FCMP;
    if (is_comparison ? !predicate_get_name(instr->predicate) : instr->predicate != PREDICATE_NONE)
        return false;
    if (!instr->detail && opcode_has_detail(opcode)) return false;
    if (instr->alignment_log2 > (opcode == OP_ALLOCA ? MAX_ALIGNMENT_LOG2 : 0)) return false;
    return has_valid_flags(instr);
}

static bool use_is_linked(const Use *use) {
    if (as_constant(use->value) || use->value->kind == VALUE_UNDEF) return !use->link;
    return use->link && *use->link == use && (!use->next || use->next->value == use->value);
}

static bool check_instr_structure(Verifier *verifier, const Block *block, const Instr *instr) {
    verifier->instr_count++;
    if (instr->block != block || (instr->next ? instr->next->previous : block->last) != instr)
        return record_error(verifier, "the block's list of instructions is corrupt");
    if (!mark_id_used(verifier->value_ids, instr->value.id, verifier->function->value_count))
        return record_error(verifier, "an instruction's id is out of range or not unique");
    if (!has_valid_arity(instr)) return record_error(verifier, "the number of operands is wrong");
    if (!has_valid_attributes(instr))
        return record_error(verifier, "a predicate, flag or type is invalid for the opcode");
    FOR_EACH_OPERAND (operand, instr) {
        if (!operand->value) return record_error(verifier, "an operand is missing");
        if (operand->user != instr || !use_is_linked(operand))
            return record_error(verifier, "an operand is not in its value's list of uses");
    }
    if (instr->next && instr_is_terminator(instr))
        return record_error(verifier, "a terminator is not the last instruction of its block");
    return true;
}

/* Whether each edge is recorded at its other end too. */
static bool edges_are_symmetric(const Block *block, bool outgoing) {
    EdgeArray edges = outgoing ? block->successors : block->predecessors;
    FOR_EACH (edge, edges) {
        if (!edge.block || edge.block->function != block->function) return false;
        EdgeArray reverse_edges = outgoing ? edge.block->predecessors : edge.block->successors;
        if (edge.index < 0 || edge.index >= reverse_edges.count) return false;
        if (reverse_edges.items[edge.index].block != block ||
            reverse_edges.items[edge.index].index != edge_index)
            return false;
    }
    return true;
}

static bool check_block_structure(Verifier *verifier, const Block *block) {
    const Function *function = verifier->function;
    verifier->error.block = block;
    if (block->function != function ||
        (block->next ? block->next->previous : function->last_block) != block)
        return record_error(verifier, "the function's list of blocks is corrupt");
    if (!mark_id_used(verifier->block_ids, block->id, function->block_count))
        return record_error(verifier, "a block's id is out of range or not unique");
    FOR_EACH_INSTR (instr, block) {
        verifier->error.instr = instr;
        if (!check_instr_structure(verifier, block, instr)) return false;
    }
    verifier->error.instr = nullptr;
    if (!block_is_terminated(block))
        return record_error(verifier, "the block does not end in a terminator");
    if (block->successors.count != get_expected_successor_count(block->last))
        return record_error(verifier, "the block's successors do not match its terminator");
    return (edges_are_symmetric(block, true) && edges_are_symmetric(block, false)) ||
           record_error(verifier, "an edge is recorded at only one end, or joins an erased block");
}

static bool check_structure(Verifier *verifier) {
    const Function *function = verifier->function;
    for (int i = 0; i < function->parameter_count; i++) bitset_add(verifier->value_ids, i);
    FOR_EACH_BLOCK (block, function)
        if (!check_block_structure(verifier, block)) return false;
    verifier->error.block = nullptr;
    return verifier->instr_count == function->instr_count ||
           record_error(verifier, "the function's count of instructions is wrong");
}

/* ---- Semantics ---- */

static bool is_symbol_of(const Module *module, const Value *symbol) {
    return module_find_symbol(module, symbol->name) == symbol;
}

static bool is_defined_in(const Function *function, const Value *value) {
    const Instr *instr = as_instr(value);
    if (instr) return !instr_is_erased(instr) && instr->block->function == function;
    if (as_parameter(value)) return as_parameter(value)->function == function;
    return !(as_global(value) || as_function(value)) || is_symbol_of(function->module, value);
}

static bool uses_stay_within(const Function *function, const Value *value) {
    FOR_EACH_USE (use, value)
        if (use->value != value || !is_defined_in(function, &use->user->value)) return false;
    return true;
}

static bool cases_are_distinct(Arena *scratch, Instr *instr) {
    Map seen = {};
    for (int i = 1; i < instr->operand_count; i++)
        map_put(scratch, &seen, value_get_key(instr_operand(instr, i)), instr);
    return seen.count == instr->operand_count - 1;
}

static bool check_instr(Verifier *verifier, Instr *instr) {
    const Function *function = verifier->function;
    FOR_EACH_OPERAND (operand, instr)
        if (!is_defined_in(function, operand->value))
            return record_error(verifier,
                                "an operand has been erased, or belongs to another function");
    if (!uses_stay_within(function, &instr->value))
        return record_error(verifier,
                            "the result is used by an instruction that is not in the function");
    const char *cause = instr_find_type_error(instr);
    if (cause) return record_error(verifier, cause);
    if (instr->opcode == OP_PHI && instr->previous && instr->previous->opcode != OP_PHI)
        return record_error(verifier,
                            "a phi must come before every other instruction of its block");
    if (instr->opcode == OP_ALLOCA && instr->block != function->entry)
        return record_error(verifier, "an alloca must be in the entry block");
    if (instr->opcode == OP_PHI && instr->block == function->entry)
        return record_error(verifier, "the entry block cannot have a phi");
    return instr->opcode != OP_SWITCH || cases_are_distinct(verifier->scratch, instr) ||
           record_error(verifier, "two cases of a switch are equal");
}

static bool check_dominance(Verifier *verifier, const DominatorTree *tree, const Instr *instr) {
    FOR_EACH_OPERAND (operand, instr) {
        const Block *block = use_get_block(operand);
        const Instr *point = instr->opcode == OP_PHI ? block->last : instr;
        if (order_contains(tree->order, block) && !value_dominates(tree, operand->value, point))
            return record_error(verifier, "an operand's definition does not dominate this use");
    }
    return true;
}

/* `last_edge` is by block id; any entry that is stale points to another block's edge. */
static bool check_repeated_edges(Verifier *verifier, const Block *block, int *last_edge) {
    FOR_EACH (edge, block->predecessors) {
        int earlier = last_edge[edge.block->id];
        last_edge[edge.block->id] = edge_index;
        if (earlier >= edge_index || block_get_predecessor(block, earlier) != edge.block) continue;
        FOR_EACH_PHI (phi, block) {
            verifier->error.instr = phi;
            if (instr_operand(phi, earlier) != instr_operand(phi, edge_index))
                return record_error(verifier, "a phi takes two different values from one block");
        }
    }
    return true;
}

static bool check_semantics(Verifier *verifier) {
    Function *function = verifier->function;
    if (function->entry->predecessors.count) {
        verifier->error.block = block_get_predecessor(function->entry, 0);
        verifier->error.instr = verifier->error.block->last;
        return record_error(verifier, "no edge may lead to the entry block");
    }
    const DominatorTree *tree = function_get_dominators(function);
    int *last_edge = NEW_ARRAY(verifier->scratch, int, function->block_count);
    FOR_EACH_BLOCK (block, function) {
        verifier->error.block = block;
        FOR_EACH_INSTR (instr, block) {
            verifier->error.instr = instr;
            if (!check_instr(verifier, instr) || !check_dominance(verifier, tree, instr))
                return false;
        }
        if (!check_repeated_edges(verifier, block, last_edge)) return false;
    }
    return true;
}

static const char *find_symbol_error(const Value *symbol, bool is_declaration, int alignment) {
    Linkage linkage = symbol_get_linkage(symbol);
    if (alignment < 1 || !is_power_of_two((uint64_t)alignment))
        return "the alignment is not a power of two";
    if (linkage_is_local(linkage) && symbol_get_visibility(symbol) != VISIBILITY_DEFAULT)
        return "an internal or private symbol must have default visibility";
    if (!*symbol->name || strncmp(symbol->name, "llvm.", strlen("llvm.")) == 0)
        return "a symbol's name cannot be empty or begin with 'llvm.'";
    if (is_declaration && linkage != LINKAGE_EXTERNAL && linkage != LINKAGE_EXTERN_WEAK)
        return "a declaration's linkage must be external or extern_weak";
    return !is_declaration && linkage == LINKAGE_EXTERN_WEAK ? "a definition cannot be extern_weak"
                                                             : nullptr;
}

static const char *find_header_error(const Function *function) {
    const Type *result = function_get_result_type(function);
    if (result != &type_void && !type_is_scalar(result))
        return "a function's result must be a number or a pointer";
    for (int i = 0; i < function->parameter_count; i++) {
        const Value *parameter = function_parameter(function, i);
        if (!type_is_scalar(parameter->type)) return "a parameter must be a number or a pointer";
        if (!uses_stay_within(function, parameter))
            return "a parameter is used outside its function";
    }
    if (function->linkage == LINKAGE_COMMON) return "a function's linkage cannot be common";
    if (function->attributes >= FUNCTION_ATTRIBUTE_LIMIT) return "a function attribute is unknown";
    return find_symbol_error(&function->value, function_is_declaration(function),
                             function->alignment);
}

VerifierError function_find_error(Arena *scratch, Function *function) {
    Verifier verifier = {.scratch = scratch,
                         .function = function,
                         .error.cause = find_header_error(function),
                         .block_ids = bitset_create(scratch, function->block_count),
                         .value_ids = bitset_create(scratch, function->value_count)};
    if (verifier.error.cause || function_is_declaration(function) || !check_structure(&verifier))
        return verifier.error;
    verifier.error.is_printable = true;
    return check_semantics(&verifier) ? (VerifierError){} : verifier.error;
}

/* ---- Globals, and error messages ---- */

static const char *find_datum_error(const Module *module, const Datum *datum) {
    if (!type_is_scalar(datum->type)) return "a datum is not a scalar";
    if (!datum->symbol) return nullptr;
    if (datum->type != &type_pointer) return "a datum that names a symbol is not a pointer";
    if (!is_symbol_of(module, datum->symbol)) return "a datum names an erased symbol";
    return symbol_uses_are_known(datum->symbol) ? "a symbol is not marked as referenced by data"
                                                : nullptr;
}

const char *global_find_error(const Module *module, const Global *global) {
    if (!type_is_storable(global->contents)) return "memory cannot have this type";
    if (global->linkage == LINKAGE_COMMON && (global->data.count || global->is_constant))
        return "a common global must be zero and cannot be constant";
    if (global->is_declaration && global->data.count) return "a declaration has data";
    int64_t end = 0;
    FOR_EACH (datum, global->data) {
        if (datum.offset < end || datum.offset > global->contents->size - datum.type->size)
            return "the data overlap, are out of order, or lie outside the global";
        if (find_datum_error(module, &datum)) return find_datum_error(module, &datum);
        end = datum.offset + datum.type->size;
    }
    return find_symbol_error(&global->value, global->is_declaration, global->alignment);
}

static void print_error(Buffer *out, Arena *scratch, const Function *function,
                        VerifierError error) {
    LocalNames names =
        error.is_printable ? function_assign_names(scratch, function) : (LocalNames){};
    buffer_format(out, "in @%s", function->value.name);
    if (error.block) {
        const char *name = error.is_printable ? names.blocks[error.block->id] : error.block->name;
        buffer_format(out, ", block %%%s", name ? name : "?");
    }
    buffer_format(out, ": %s\n", error.cause);
    if (!error.instr) return;
    buffer_add(out, "  ");
    if (error.is_printable)
        instr_print(out, &names, error.instr);
    else
        buffer_format(out, "%s, from line %d", OPCODE_INFO[error.instr->opcode].name,
                      error.instr->line);
    buffer_add_char(out, '\n');
}

static bool verify_function(Arena *scratch, Function *function, Buffer *errors) {
    VerifierError error = function_find_error(scratch, function);
    if (error.cause) print_error(errors, scratch, function, error);
    arena_reset(scratch);
    return !error.cause;
}

bool function_verify(Function *function, Buffer *errors) {
    REQUIRE_NON_NULL(function);
    REQUIRE_NON_NULL(errors);
    Arena scratch = {};
    bool is_valid = verify_function(&scratch, function, errors);
    arena_free(&scratch);
    return is_valid;
}

bool module_verify(Module *module, Buffer *errors) {
    REQUIRE_NON_NULL(module);
    REQUIRE_NON_NULL(errors);
    Arena scratch = {};
    bool is_valid = true;
    FOR_EACH_GLOBAL (global, module) {
        const char *cause = global_find_error(module, global);
        if (cause) buffer_format(errors, "in @%s: %s\n", global->value.name, cause);
        is_valid &= !cause;
    }
    FOR_EACH_FUNCTION (function, module) is_valid &= verify_function(&scratch, function, errors);
    arena_free(&scratch);
    return is_valid;
}
