#include "plugin/describe_types.hpp"

#include <clang/AST/CXXInheritance.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include "plugin/clang_versions.hpp"

namespace ferry::compiler {
namespace {

using module::extent_kind;

/// The fields of libstdc++'s containers, and of Ferry's.
struct container_shape {
  llvm::StringRef name;
  llvm::StringRef data;
  llvm::StringRef extent_field;
  extent_kind extent;
};

constexpr std::array<container_shape, 9> container_shapes{{
    {"std::vector", "_M_start", "_M_finish", extent_kind::end_pointer},
    {"std::span", "_M_ptr", "_M_extent_value", extent_kind::count},
    {"std::valarray", "_M_data", "_M_size", extent_kind::count},
    {"std::initializer_list", "_M_array", "_M_len", extent_kind::count},
    {"std::basic_string_view", "_M_str", "_M_len", extent_kind::count},
    {"std::basic_string", "_M_p", "_M_string_length", extent_kind::text},
    {"ferry::vector", "data_", "storage_", extent_kind::storage},
    {"ferry::vector_iterator", "data_", "storage_", extent_kind::storage},
    {"ferry::cells", "data_", "count_", extent_kind::argument},
}};

std::string library_name(const clang::CXXRecordDecl& record) {
  if (record.getIdentifier() == nullptr) return {};
  if (record.isInStdNamespace()) return "std::" + record.getName().str();
  return is_in_ferry(record) ? "ferry::" + record.getName().str() : std::string();
}

std::int64_t offset_of(const clang::FieldDecl& member) {
  const clang::ASTContext& context = member.getASTContext();
  return static_cast<std::int64_t>(context.getFieldOffset(&member) / context.getCharWidth());
}

std::int64_t offset_of(const clang::CXXRecordDecl& record, const clang::CXXBaseSpecifier& base) {
  const clang::ASTRecordLayout& layout = record.getASTContext().getASTRecordLayout(&record);
  return layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
}

struct found_field {
  std::int64_t offset;
  clang::QualType type;
};

/// Finds a field by name, also inside the record's bases and members.
std::optional<found_field> find_field(const clang::CXXRecordDecl& record, llvm::StringRef name, std::int64_t at = 0) {
  for (const clang::FieldDecl* member : record.fields()) {
    if (member->getName() == name) return found_field{at + offset_of(*member), member->getType()};
    const clang::CXXRecordDecl* inner = member->getType()->getAsCXXRecordDecl();
    if (auto found = inner != nullptr ? find_field(*inner, name, at + offset_of(*member)) : std::nullopt) return found;
  }
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    if (base.isVirtual()) continue;
    if (auto found = find_field(*base.getType()->getAsCXXRecordDecl(), name, at + offset_of(record, base))) {
      return found;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> find_base(const clang::CXXRecordDecl& derived, const clang::CXXRecordDecl& wanted) {
  if (derived.getCanonicalDecl() == wanted.getCanonicalDecl()) return 0;
  for (const clang::CXXBaseSpecifier& base : derived.bases()) {
    if (base.isVirtual()) continue;
    if (const auto inner = find_base(*base.getType()->getAsCXXRecordDecl(), wanted)) {
      return offset_of(derived, base) + *inner;
    }
  }
  return std::nullopt;
}

/// In `struct solver : stepper<solver>`, a `stepper<solver>` is part of a solver, and its methods reach the rest.
std::optional<found_field> whole_object(clang::QualType pointee) {
  const auto* base = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(pointee->getAsCXXRecordDecl());
  if (base == nullptr) return std::nullopt;
  for (const clang::TemplateArgument& argument : base->getTemplateArgs().asArray()) {
    if (argument.getKind() != clang::TemplateArgument::Type) continue;
    const clang::CXXRecordDecl* derived = argument.getAsType()->getAsCXXRecordDecl();
    if (derived == nullptr || !derived->hasDefinition()) continue;
    if (const auto offset = find_base(*derived->getDefinition(), *base)) {
      return found_field{*offset, argument.getAsType()};
    }
  }
  return std::nullopt;
}

type opaque() { return {.kind = type_kind::opaque}; }

bool holds_pointers(const clang::ASTContext& context, clang::QualType given) {
  const clang::QualType element = context.getBaseElementType(given);
  if (element->hasPointerRepresentation() || element->isMemberFunctionPointerType()) return !element->isNullPtrType();
  const clang::RecordDecl* record = element->getAsRecordDecl();
  if (record == nullptr || !record->isCompleteDefinition()) return false;
  const auto holds = [&](clang::QualType part) { return holds_pointers(context, part); };
  if (llvm::any_of(record->fields(), [&](const clang::FieldDecl* member) { return holds(member->getType()); }))
    return true;
  const auto* derived = llvm::dyn_cast<clang::CXXRecordDecl>(record);
  return derived != nullptr &&
         (derived->isDynamicClass() ||
          llvm::any_of(derived->bases(), [&](const clang::CXXBaseSpecifier& base) { return holds(base.getType()); }));
}

/// The capture that a closure's field stands for. Null if the field is not a closure's.
const clang::LambdaCapture* capture_of(const clang::FieldDecl& member) {
  const auto* closure = llvm::dyn_cast<clang::CXXRecordDecl>(member.getParent());
  if (closure == nullptr || !closure->isLambda()) return nullptr;
  return std::next(closure->captures_begin(), member.getFieldIndex());
}

std::string users_name(const clang::FieldDecl& member) {
  if (const clang::LambdaCapture* capture = capture_of(member))
    return capture->capturesVariable() ? capture->getCapturedVar()->getNameAsString() : std::string();
  const bool is_internal = member.getName().starts_with("_M_") || (is_in_ferry(member) && member.getName() == "body");
  return is_internal ? std::string() : member.getNameAsString();
}

}  // namespace

std::string shared_name(const clang::RecordDecl& record) {
  const bool is_shared = record.getIdentifier() != nullptr && !record.isInAnonymousNamespace() &&
                         record.getParentFunctionOrMethod() == nullptr && !record.isTemplated() &&
                         !llvm::isa<clang::ClassTemplateSpecializationDecl>(record);
  return is_shared ? record.getQualifiedNameAsString() : std::string();
}

bool is_in_ferry(const clang::Decl& declaration) {
  const clang::NamespaceDecl* outermost = nullptr;
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope)) outermost = space;
  }
  return outermost != nullptr && outermost->getName() == "ferry";
}

bool is_vector(clang::QualType given) {
  const clang::CXXRecordDecl* record = given->getAsCXXRecordDecl();
  return record != nullptr && (library_name(*record) == "std::vector" || library_name(*record) == "ferry::vector");
}

int type_describer::describe(clang::QualType given) {
  const clang::QualType canonical = given.getCanonicalType();
  const auto [known, is_new] = numbers_.try_emplace(canonical.getTypePtr(), types_.size());
  const int number = known->second;
  if (!is_new) return number;
  types_.emplace_back();
  if (const clang::RecordDecl* record = canonical->getAsRecordDecl();
      record != nullptr && canonical->isIncompleteType())
    types_.back().undefined = shared_name(*record);
  if (canonical->isIncompleteType() || canonical->isFunctionType()) return number;

  type described = describe_new(canonical);
  described.size = context_.getTypeSizeInChars(canonical).getQuantity();
  described.holds_pointers = holds_pointers(context_, canonical);
  types_[number] = std::move(described);
  return number;
}

type type_describer::describe_new(clang::QualType canonical) {
  if (canonical->isFunctionPointerType() || canonical->isFunctionReferenceType() ||
      canonical->isMemberFunctionPointerType()) {
    return opaque();
  }
  if (canonical->isPointerType()) return describe_pointer(type_kind::pointer, canonical->getPointeeType());
  if (canonical->isReferenceType()) return describe_pointer(type_kind::reference, canonical->getPointeeType());
  if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(canonical)) {
    return {.kind = type_kind::array, .element = describe(array->getElementType()), .count = array->getSExtSize()};
  }
  const clang::RecordDecl* record = canonical->getAsRecordDecl();
  if (record == nullptr) return {};
  const clang::CXXRecordDecl* of_cpp = canonical->getAsCXXRecordDecl();
  if (auto known = of_cpp != nullptr ? describe_library_type(*of_cpp) : std::nullopt) return *known;
  return describe_record(*record);
}

type type_describer::describe_pointer(type_kind kind, clang::QualType pointee) {
  if (pointee->isIncompleteArrayType() || (pointee->isArrayType() && pointee->isVariablyModifiedType())) {
    return {.kind = type_kind::pointer, .element = describe(context_.getBaseElementType(pointee))};
  }
  const found_field whole = whole_object(pointee).value_or(found_field{0, pointee});
  return {.kind = kind, .element = describe(whole.type), .shift = whole.offset};
}

std::optional<type> type_describer::describe_library_type(const clang::CXXRecordDecl& record) {
  const std::string name = library_name(record);
  // These keep their elements in nodes, or in bits: only a vector<bool> has an `_M_offset`. Their pointers are links,
  // like any that the body finds in data.
  if ((name == "std::vector" && find_field(record, "_M_offset")) ||
      llvm::is_contained(
          {"std::map", "std::multimap", "std::set", "std::multiset", "std::unordered_map", "std::unordered_multimap",
           "std::unordered_set", "std::unordered_multiset", "std::list", "std::forward_list", "std::deque"},
          name)) {
    return opaque();
  }
  if (const auto target = name == "std::reference_wrapper" ? find_field(record, "_M_data") : std::nullopt) {
    if (target->type->isFunctionPointerType()) return std::nullopt;
    return describe_pointer(type_kind::reference, target->type->getPointeeType());
  }

  const auto* shape = llvm::find_if(container_shapes, [&](const container_shape& each) { return each.name == name; });
  const auto data = shape != container_shapes.end() ? find_field(record, shape->data) : std::nullopt;
  if (!data || !data->type->isPointerType()) return std::nullopt;
  type described{
      .kind = type_kind::container, .element = describe(data->type->getPointeeType()), .data_offset = data->offset};
  if (const auto extent = find_field(record, shape->extent_field)) {
    described.extent = shape->extent;
    described.extent_offset = extent->offset;
  } else if (name != "std::span") {
    return std::nullopt;
  } else {
    const auto& fixed_span = llvm::cast<clang::ClassTemplateSpecializationDecl>(record);
    described.count = fixed_span.getTemplateArgs()[1].getAsIntegral().getExtValue();
  }
  return described;
}

type type_describer::describe_record(const clang::RecordDecl& record) {
  type described{.kind = type_kind::record};
  const auto* of_cpp = llvm::dyn_cast<clang::CXXRecordDecl>(&record);
  if (of_cpp != nullptr && context_.getASTRecordLayout(&record).hasOwnVFPtr()) {
    types_.push_back(opaque());
    types_.back().size = context_.getTypeSizeInChars(context_.VoidPtrTy).getQuantity();
    types_.back().holds_pointers = true;
    described.fields.push_back({.type = static_cast<int>(types_.size()) - 1});
  }
  for (unsigned k = 0; of_cpp != nullptr && k < of_cpp->getNumBases(); ++k) {
    const clang::CXXBaseSpecifier& base = of_cpp->bases_begin()[k];
    if (base.isVirtual() || base.getType()->getAsCXXRecordDecl()->isEmpty()) continue;
    described.fields.push_back({.offset = offset_of(*of_cpp, base), .type = describe(base.getType())});
  }
  std::int64_t engaged = none;
  for (const clang::FieldDecl* member : record.fields()) {
    if (member->getName() == "_M_engaged") engaged = offset_of(*member);
  }
  for (const clang::FieldDecl* member : record.fields()) {
    const clang::CXXRecordDecl* inner = member->getType()->getAsCXXRecordDecl();
    if (member->isBitField() || (inner != nullptr && inner->isEmpty())) continue;
    const bool is_this =
        member->getType()->isPointerType() && capture_of(*member) && capture_of(*member)->capturesThis();
    const clang::QualType held =
        is_this ? context_.getLValueReferenceType(member->getType()->getPointeeType()) : member->getType();
    described.fields.push_back({.name = users_name(*member),
                                .offset = offset_of(*member),
                                .type = describe(held),
                                .flag = member->getName() == "_M_payload" ? engaged : none});
  }
  std::ranges::sort(described.fields, {}, &field::offset);
  if (!record.isUnion() || described.fields.size() <= 1) return described;
  if (!holds_pointers(context_, type_declared_by(context_, record))) return {.kind = type_kind::record};
  return opaque();
}

}  // namespace ferry::compiler
