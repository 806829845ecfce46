/* A type's depth and part count come from those recorded for its parts, without recursion. */
#include "ir/type_checker.h"

#include "ir/verifier.h"

typedef struct TypeMetrics {
    int64_t depth, part_count;
} TypeMetrics;

static constexpr int64_t SIZE_LIMIT = (int64_t)1 << TYPE_SIZE_LIMIT_LOG2;
static const char TOO_LARGE[] = "the type is larger than 256 GiB";

static void add_part(const TypeChecker *checker, TypeMetrics *whole, const Type *part) {
    const TypeMetrics *metrics = map_get(&checker->metrics, (uint64_t)part->id);
    whole->depth = MAX(whole->depth, metrics ? metrics->depth + 1 : 1);
    whole->part_count += metrics ? metrics->part_count : 1;
}

static TypeMetrics compute_metrics(const TypeChecker *checker, const Type *type) {
    TypeMetrics metrics = {.depth = 0, .part_count = 1};
    if (type->element) add_part(checker, &metrics, type->element);
    for (int i = 0; i < type_get_field_count(type); i++)
        add_part(checker, &metrics, type->fields[i]);
    return metrics;
}

static const char *find_struct_error(const Type *type) {
    int64_t size = 0;
    for (int i = 0; i < type->count; i++) {
        if (!type_is_storable(type->fields[i])) return "a struct cannot have a field of this type";
        size += type->fields[i]->size;
    }
    return size > SIZE_LIMIT ? TOO_LARGE : nullptr;
}

static const char *find_signature_error(const Type *type) {
    bool is_valid = type->element == &type_void || type_is_first_class(type->element);
    for (int i = 0; i < type->count; i++) is_valid &= type_is_first_class(type->fields[i]);
    return is_valid ? nullptr : "passing or returning an array or struct by value is not supported";
}

static const char *find_description_error(const Type *type) {
    switch (type->kind) {
    case TYPE_VECTOR:
        return type_is_first_class(type) ? nullptr
                                         : "a vector must hold 1, 2, 4, 8, 16, 32 or 64 numbers";
    case TYPE_ARRAY:
        if (!type_is_storable(type->element)) return "an array cannot have elements of this type";
        if (type->count < 0) return TOO_LARGE;
        return type->count > SIZE_LIMIT / MAX(type->element->size, 1) ? TOO_LARGE : nullptr;
    case TYPE_STRUCT: return find_struct_error(type);
    default: return find_signature_error(type);
    }
}

const Type *type_make_checked(TypeChecker *checker, Type description) {
    TypeMetrics metrics = compute_metrics(checker, &description);
    checker->cause = metrics.depth > TYPE_DEPTH_LIMIT ? "the type nests more than 4,096 deep"
                     : metrics.part_count > TYPE_PARTS_LIMIT
                         ? "the type has over four million parts"
                         : find_description_error(&description);
    if (checker->cause) return nullptr;
    const Type *type = type_from_description(checker->module, &description);
    if (!map_get(&checker->metrics, (uint64_t)type->id))
        map_put(checker->scratch, &checker->metrics, (uint64_t)type->id,
                arena_copy(checker->scratch, &metrics, sizeof metrics));
    return type;
}
