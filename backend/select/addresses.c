/* Addressing modes: folds a pointer's arithmetic into a load or store.
 *
 *     %offset = shl i64 %i, 2
 *     %row = getelementptr i8, ptr %a, i64 %offset
 *     %p = getelementptr i8, ptr %row, i64 8          =>    8(a, i, 4)   or   8(row)
 *
 * This is always legal, since the hardware wraps at 64 bits as the IR does. */
#include "backend/select/selector.h"

/* Offsets stay small enough that adding a slot's or symbol's own cannot leave 32 bits. */
enum { OFFSET_BITS = 28, MAX_STEPS = 6 };

/* base + index * scale + offset */
typedef struct AddressParts {
    Value *base, *index;
    int64_t scale, offset;
} AddressParts;

static int64_t add_product(int64_t sum, int64_t left, int64_t right) {
    return (int64_t)((uint64_t)sum + (uint64_t)left * (uint64_t)right);
}

static bool is_legal_scale(int64_t scale) {
    return scale == 1 || scale == 2 || scale == 4 || scale == 8;
}

/* Adds a subscript to the offset, if it is constant. */
static bool fold_constant(const Subscript *subscript, int64_t *offset) {
    int64_t number;
    if (!match_integer(subscript->index, &number)) return false;
    *offset = add_product(add_product(*offset, subscript->offset, 1), number, subscript->stride);
    return true;
}

/* A loop's next pointer or counter. Reading the old one instead, after this has been computed,
 * would keep both live, and so cost a copy in every iteration. */
static bool is_step_of_phi(const Instr *instr) {
    const Instr *phi = as_opcode(instr_operand(instr, 0), OP_PHI);
    return phi && phi_has_operand(phi, &instr->value);
}

/* Moves small factors and constant terms out of a 64-bit index. */
static void simplify_index(const Selector *selector, AddressParts *parts) {
    for (int step = 0; step < MAX_STEPS && parts->index->type == &type_i64; step++) {
        const Instr *sum = as_opcode(parts->index, OP_ADD);
        Value *factor;
        int64_t number;
        if (match_scaled(parts->index, &factor, &number) && is_legal_scale(number) &&
            is_legal_scale(add_product(0, number, parts->scale)) &&
            selector->costs.has_shift_and_add) {
            parts->index = factor;
            parts->scale *= number;
        } else if (sum && selector->costs.has_scaled_index && !is_step_of_phi(sum) &&
                   match_integer(instr_operand(sum, 1), &number) &&
                   fits_signed(add_product(parts->offset, number, parts->scale), OFFSET_BITS)) {
            parts->index = instr_operand(sum, 0);
            parts->offset = add_product(parts->offset, number, parts->scale);
        } else {
            return;
        }
    }
}

static bool is_object(const Value *pointer) {
    return as_global(pointer) || as_opcode(pointer, OP_ALLOCA);
}

/* Folds the address that computes parts->base into `parts`, if that costs nothing. */
static bool fold_address(const Selector *selector, AddressParts *parts) {
    const Instr *address = as_opcode(parts->base, OP_ADDRESS);
    if (!address || is_step_of_phi(address)) return false;
    AddressParts folded = *parts;
    folded.base = instr_operand(address, 0);
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        if (fold_constant(&subscript, &folded.offset)) continue;
        if (folded.index || !selector->costs.has_scaled_index ||
            !is_legal_scale(subscript.stride) || !is_in_current_loop(selector, address))
            return false;
        folded.index = subscript.index;
        folded.scale = subscript.stride;
        simplify_index(selector, &folded);
    }
    bool is_constant = is_object(folded.base);
    if (folded.index && !selector->costs.has_scaled_index && !is_constant) return false;
    int offset_bits = is_constant ? OFFSET_BITS : MIN(OFFSET_BITS, selector->costs.offset_bits);
    if (!fits_signed(folded.offset, offset_bits)) return false;
    *parts = folded;
    return true;
}

static int get_alloca_slot(Selector *selector, const Instr *alloca) {
    int *slot = &selector->value_locations[alloca->value.id];
    if (!*slot)
        *slot = machine_slot_create(selector->function, alloca->detail->size,
                                    alloca_get_slot_alignment(alloca));
    return *slot;
}

static Operand select_base(Selector *selector, Value *base) {
    if (as_opcode(base, OP_ALLOCA))
        return operand_slot(get_alloca_slot(selector, as_instr(base)), 0);
    if (!as_global(base) && !as_function(base)) return selector_use(selector, base);
    MachineModule *module = selector->function->module;
    MachineSymbol *symbol = symbol_get_for_value(module, base);
    if (symbol->is_near) return operand_symbol(symbol, 0);
    return COMPUTE(selector, selector->rules->load_pooled, &type_pointer,
                   operand_symbol(symbol_get_address_cell(module, symbol), 0));
}

static Address select_parts(Selector *selector, AddressParts *parts) {
    for (int step = 0; step < MAX_STEPS && fold_address(selector, parts); step++) continue;
    Address address = {select_base(selector, parts->base), parts->index, parts->scale, false};
    address.base.value = parts->offset;
    return address;
}

/* An access stays within the object that its address comes from. So if an index of -1 would lead
 * to before the object's start, the index is not negative, and can be extended either way. */
Address match_address(Selector *selector, const Instr *access) {
    AddressParts parts = {.base = instr_get_address(access)};
    Address address = select_parts(selector, &parts);
    bool is_unmasked = access->opcode == OP_LOAD || access->opcode == OP_STORE;
    if (!parts.index || !is_unmasked || !is_object(parts.base) || parts.offset >= parts.scale)
        return address;
    const Instr *extension = as_opcode(parts.index, OP_SEXT);
    if (extension && instr_operand(extension, 0)->type == &type_i32 &&
        is_in_current_loop(selector, extension))
        address.index = instr_operand(extension, 0);
    address.is_index_non_negative = true;
    return address;
}

/* Gives the address one more term, first computing what it has if it already has an index. */
static void add_term(Selector *selector, Address *address, Value *index, int64_t scale) {
    if (address->index) address->base = selector->rules->address(selector, *address);
    address->index = index;
    address->scale = scale;
}

Operand select_address(Selector *selector, Value *pointer) {
    const Instr *instr = as_opcode(pointer, OP_ADDRESS);
    if (!instr)
        return selector->rules->address(selector,
                                        (Address){.base = select_base(selector, pointer)});

    /* The first variable subscript and the constants go with the base; the rest are added on. */
    AddressParts parts = {.base = instr_operand(instr, 0)};
    int first_variable = instr->operand_count;
    for (Subscript subscript = {}; address_next_subscript(instr, &subscript);) {
        if (fold_constant(&subscript, &parts.offset) || parts.index) continue;
        parts.index = subscript.index;
        parts.scale = subscript.stride;
        first_variable = subscript.operand;
    }
    int64_t far_offset = fits_signed(parts.offset, OFFSET_BITS) ? 0 : parts.offset;
    if (far_offset) parts.offset = 0;
    if (parts.index) simplify_index(selector, &parts);

    Address address = select_parts(selector, &parts);
    for (Subscript subscript = {}; address_next_subscript(instr, &subscript);)
        if (subscript.operand > first_variable && !as_constant(subscript.index))
            add_term(selector, &address, subscript.index, subscript.stride);
    if (far_offset) add_term(selector, &address, constant_i64(selector->module, far_offset), 1);
    return selector->rules->address(selector, address);
}
