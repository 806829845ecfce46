/* One instruction as text. */
#include "ir/text/print_instr.h"

#include "ir/evaluate.h"
#include "ir/text/print_constants.h"
#include "ir/text/printer.h"
#include "ir/text/spellings.h"
#include "ir/verifier.h"

/* The verifier prints invalid instructions, so an operand may be erased or foreign. */
static const char *get_local_name(const LocalNames *names, const Value *value) {
    const Instr *instr = as_instr(value);
    if (instr && instr_is_erased(instr)) return "<erased>";
    const Function *owner = instr ? instr->block->function : as_parameter(value)->function;
    if (owner != names->function) return "<foreign>";
    return names->operands[value->id] ? names->operands[value->id] : "<void>";
}

void value_print(Buffer *out, const LocalNames *names, const Value *value) {
    if (value_is_local(value)) {
        buffer_add_char(out, '%');
        buffer_add(out, get_local_name(names, value));
    } else if (value->kind == VALUE_UNDEF) {
        buffer_add(out, "undef");
    } else if (as_constant(value)) {
        constant_print(out, as_constant(value));
    } else {
        symbol_print(out, value);
    }
}

/* The first `count` operands, each with its type. */
static void print_operands(Buffer *out, const LocalNames *names, const Instr *instr, int count) {
    for (int i = 0; i < count; i++) {
        if (i > 0) buffer_add(out, ", ");
        type_print(out, instr_operand(instr, i)->type);
        buffer_add_char(out, ' ');
        value_print(out, names, instr_operand(instr, i));
    }
}

static void print_block(Buffer *out, const LocalNames *names, const char *prefix,
                        const Block *block) {
    buffer_add(out, prefix);
    buffer_add_char(out, '%');
    buffer_add(out, names->blocks[block->id]);
}

/* ---- Intrinsics ---- */

/* An intrinsic's name ends with the types that it is used at, as in llvm.smin.v8i32. */
static void print_intrinsic_name(Buffer *out, const Instr *instr) {
    const Type *accessed = instr_get_accessed_type(instr);
    const Type *type = accessed ? accessed : instr->value.type;
    type_print(out, instr->value.type);
    buffer_format(out, " @llvm.%s.", OPCODE_INFO[instr->opcode].name);
    if (type == &type_void) {
        buffer_add(out, instr->opcode == OP_MEMSET ? "p0.i64" : "p0.p0.i64");
        return;
    }
    const Type *lane = type_get_lane(type);
    if (type_is_vector(type)) buffer_format(out, "v%d", type_get_lane_count(type));
    buffer_format(out, "%c%d", type_is_floating(lane) ? 'f' : 'i', type_get_width(lane));
    if (accessed) buffer_add(out, ".p0");
}

/* Without `names`, only the type. */
static void print_argument(Buffer *out, const LocalNames *names, const char *prefix,
                           const Value *value) {
    buffer_add(out, prefix);
    type_print(out, value->type);
    if (!names) return;
    buffer_add_char(out, ' ');
    value_print(out, names, value);
}

static void print_fixed_argument(Buffer *out, const LocalNames *names, const Type *type,
                                 Bits bits) {
    Bits lanes[MAX_LANES] = {};
    Constant constant = {{.kind = VALUE_CONSTANT, .type = type}, bits, lanes};
    print_argument(out, names, ", ", &constant.value);
}

/* LLVM's intrinsics take extra arguments, which Weft's opcodes fix: the alignment of a masked
 * access, its passthrough value, the scale of a product, and whether a copy is volatile. */
static void print_intrinsic(Buffer *out, const LocalNames *names, const Instr *instr) {
    print_intrinsic_name(out, instr);
    const Type *accessed = instr_get_accessed_type(instr);
    for (int i = 0; i < instr->operand_count; i++) {
        if (accessed && i == instr->operand_count - 1)
            print_fixed_argument(out, names, &type_i32, type_get_lane(accessed)->size);
        print_argument(out, names, i ? ", " : "(", instr_operand(instr, i));
    }
    if (instr->opcode == OP_MASKED_LOAD) print_fixed_argument(out, names, accessed, 0);
    if (instr->opcode == OP_UMULH)
        print_fixed_argument(out, names, &type_i32, type_get_width(instr->value.type));
    if (instr->opcode == OP_MEMSET || instr->opcode == OP_MEMCPY)
        print_fixed_argument(out, names, &type_i1, false);
    buffer_add_char(out, ')');
}

void intrinsic_print_declaration(Buffer *out, const Instr *instr) {
    buffer_add(out, "declare ");
    print_intrinsic(out, nullptr, instr);
}

/* ---- What follows the opcode ---- */

static void print_phi(Buffer *out, const LocalNames *names, const Instr *phi) {
    type_print(out, phi->value.type);
    FOR_EACH (index, names->incoming[phi->block->id]) {
        buffer_add(out, index_index ? ", [ " : " [ ");
        value_print(out, names, instr_operand(phi, index));
        print_block(out, names, ", ", block_get_predecessor(phi->block, index));
        buffer_add(out, " ]");
    }
}

/* On RISC-V the callee may rely on `signext`. A declaration states it for its direct calls. */
static bool may_need_extension(const Instr *call) {
    const Function *callee = call_get_callee(call);
    if (!callee) return true;
    return !function_is_declaration(callee) && (linkage_is_replaceable(callee->linkage) ||
                                                (callee->attributes & FUNCTION_SIGNEXT_PARAMETERS));
}

static void print_call(Buffer *out, const LocalNames *names, const Instr *call) {
    type_print(out, call->detail->is_variadic ? call->detail : call->value.type);
    buffer_add_char(out, ' ');
    value_print(out, names, call_get_target(call));
    buffer_add_char(out, '(');
    for (int i = 0; i < call_get_argument_count(call); i++) {
        const Value *argument = instr_operand(call, i);
        print_argument(out, nullptr, i ? ", " : "", argument);
        buffer_add(out,
                   argument->type == &type_i32 && may_need_extension(call) ? " signext " : " ");
        value_print(out, names, argument);
    }
    buffer_add_char(out, ')');
}

static void print_profile(Buffer *out, const Block *block) {
    if (!block->profile) return;
    buffer_add(out, ", !" METADATA_PROFILE " !{");
    for (int i = 0; i < block->successors.count; i++)
        buffer_format(out, "i64 %lld, ", (long long)block->profile->counts[i]);
    buffer_format(out, "i64 %lld}", (long long)block->profile->mispredictions);
}

static void print_switch(Buffer *out, const LocalNames *names, const Instr *instr) {
    for (int i = 0; i < instr->operand_count; i++) {
        print_argument(out, names, i ? "\n    " : "", instr_operand(instr, i));
        print_block(out, names, ", label ", block_get_successor(instr->block, i));
        if (i == 0) buffer_add(out, " [");
    }
    buffer_add(out, "\n  ]");
    print_profile(out, instr->block);
}

static void print_flags(Buffer *out, const Instr *instr) {
    if (instr->flags & FLAG_LIKELY) buffer_add(out, ", !prof " METADATA_LIKELY);
    if (instr->flags & FLAG_UNLIKELY) buffer_add(out, ", !prof " METADATA_UNLIKELY);
    for (int i = 0; i < COUNT_OF(INSTR_FLAG_SPELLINGS); i++) {
        if (!(instr->flags & INSTR_FLAG_SPELLINGS[i].flag)) continue;
        buffer_add(out, ", !");
        buffer_add(out, INSTR_FLAG_SPELLINGS[i].text);
        buffer_add(out, " " METADATA_EMPTY);
    }
}

static void print_alloca(Buffer *out, const Instr *alloca) {
    type_print(out, alloca->detail);
    int alignment = alloca_get_alignment(alloca);
    if (alignment > alloca->detail->alignment) buffer_format(out, ", align %d", alignment);
}

static void print_branch(Buffer *out, const LocalNames *names, const Instr *branch) {
    print_operands(out, names, branch, 1);
    FOR_EACH_SUCCESSOR (target, branch->block) print_block(out, names, ", label ", target);
    print_flags(out, branch);
    print_profile(out, branch->block);
}

static void print_access(Buffer *out, const LocalNames *names, const Instr *instr) {
    const Type *type = instr_get_accessed_type(instr);
    if (instr->opcode == OP_LOAD) {
        type_print(out, type);
        buffer_add(out, ", ");
    }
    print_operands(out, names, instr, instr->operand_count);
    /* LLVM would otherwise assume the alignment of the whole vector. */
    if (type_is_vector(type)) buffer_format(out, ", align %d", type->element->alignment);
}

static void print_address(Buffer *out, const LocalNames *names, const Instr *address) {
    type_print(out, address->detail);
    buffer_add(out, ", ");
    print_operands(out, names, address, address->operand_count);
    print_flags(out, address);
}

static void print_computation(Buffer *out, const LocalNames *names, const Instr *instr) {
    if (instr->predicate) {
        buffer_add(out, predicate_get_name(instr->predicate));
        buffer_add_char(out, ' ');
    }
    bool shares_type = instr->operand_count == 2 && opcode_is_evaluable(instr->opcode);
    print_operands(out, names, instr, shares_type ? 1 : instr->operand_count);
    if (shares_type) {
        buffer_add(out, ", ");
        value_print(out, names, instr_operand(instr, 1));
    } else if (opcode_has(instr->opcode, TRAIT_CAST)) {
        buffer_add(out, " to ");
        type_print(out, instr->value.type);
    }
}

void instr_print(Buffer *out, const LocalNames *names, const Instr *instr) {
    if (instr->value.type != &type_void) {
        buffer_add_char(out, '%');
        buffer_add(out, names->values[instr->value.id]);
        buffer_add(out, " = ");
    }
    if (opcode_has(instr->opcode, TRAIT_INTRINSIC)) {
        buffer_add(out, "call ");
        print_intrinsic(out, names, instr);
        return;
    }
    buffer_add(out, OPCODE_INFO[instr->opcode].name);
    if (instr->opcode == OP_UNREACHABLE) return;
    buffer_add_char(out, ' ');
    switch (instr->opcode) {
    case OP_ADDRESS: print_address(out, names, instr); break;
    case OP_PHI: print_phi(out, names, instr); break;
    case OP_ALLOCA: print_alloca(out, instr); break;
    case OP_LOAD:
    case OP_STORE:
        print_access(out, names, instr);
        print_flags(out, instr);
        break;
    case OP_CALL: print_call(out, names, instr); break;
    case OP_JUMP: print_block(out, names, "label ", block_get_successor(instr->block, 0)); break;
    case OP_BRANCH: print_branch(out, names, instr); break;
    case OP_SWITCH: print_switch(out, names, instr); break;
    case OP_RETURN:
        if (instr->operand_count == 0) buffer_add(out, "void");
        print_operands(out, names, instr, instr->operand_count);
        break;
    default: print_computation(out, names, instr);
    }
}
