#include "frontend/clang/describe_signature.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include "frontend/clang/clang_versions.hpp"
#include "frontend/clang/cuda_marks.hpp"

namespace ferry::frontend {
namespace {

using clang::QualType;
using module::address_space;
using module::passing;
using module::value_kind;

const clang::ClassTemplateSpecializationDecl* as_span(QualType type) {
  const auto* record =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type.getNonReferenceType()->getAsCXXRecordDecl());
  return record != nullptr && record->isInStdNamespace() && record->getName() == "span" ? record : nullptr;
}

std::string spelling(const clang::ASTContext& context, QualType type) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  return type.getUnqualifiedType().getAsString(policy);
}

bool holds_pointers(const clang::ASTContext& context, QualType type) {
  type = context.getBaseElementType(type);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return type->hasPointerRepresentation() || type->isMemberPointerType();
  const auto holds = [&](QualType part) { return holds_pointers(context, part); };
  const auto* with_bases = llvm::dyn_cast<clang::CXXRecordDecl>(record);
  if (with_bases != nullptr &&
      llvm::any_of(with_bases->bases(), [&](const auto& base) { return holds(base.getType()); }))
    return true;
  return llvm::any_of(record->fields(), [&](const clang::FieldDecl* field) { return holds(field->getType()); });
}

/// With those of its bases, and of its unnamed structs. False for a union or bit fields, which members cannot describe.
bool add_members(const clang::ASTContext& context, const clang::RecordDecl& record, std::int64_t start,
                 std::vector<module::member>& members) {
  if (const auto* derived = llvm::dyn_cast<clang::CXXRecordDecl>(&record)) {
    for (const clang::CXXBaseSpecifier& base : derived->bases()) {
      const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
      if (base.isVirtual()) return false;
      const std::int64_t offset = context.getASTRecordLayout(derived).getBaseClassOffset(part).getQuantity();
      if (!add_members(context, *part, start + offset, members)) return false;
    }
  }
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->isBitField() || field->getType()->isIncompleteType()) return false;
    module::member part{field->getNameAsString(),
                        start + context.toCharUnitsFromBits(context.getFieldOffset(field)).getQuantity()};
    QualType type = field->getType();
    if (field->isAnonymousStructOrUnion()) {
      if (!add_members(context, *type->getAsRecordDecl(), part.offset, members)) return false;
      continue;
    }
    for (; const auto* array = context.getAsConstantArrayType(type); type = array->getElementType()) {
      part.sizes.push_back(array->getSExtSize());
    }
    part.type = describe_value(context, type);
    const auto has_its_name = [&](const module::member& other) { return other.name == part.name; };
    if ((!members.empty() && part.offset < members.back().end()) || llvm::any_of(members, has_its_name)) return false;
    members.push_back(std::move(part));
  }
  return true;
}

value_kind kind_of(QualType type) {
  if (type->isBooleanType()) return value_kind::boolean;
  if (type->isSignedIntegerOrEnumerationType()) return value_kind::signed_integer;
  if (type->isUnsignedIntegerOrEnumerationType()) return value_kind::unsigned_integer;
  return type->isRealFloatingType() ? value_kind::real : value_kind::record;
}

address_space space_of(QualType pointee) {
  switch (pointee.getAddressSpace()) {
    case clang::LangAS::opencl_global: return address_space::global;
    case clang::LangAS::opencl_constant: return address_space::constant;
    case clang::LangAS::opencl_local: return address_space::local;
    case clang::LangAS::opencl_private: return address_space::own;
    default: return address_space::unnamed;
  }
}

module::parameter describe_parameter(const clang::ASTContext& context, const clang::ParmVarDecl& declared) {
  const QualType type = declared.getType();
  module::parameter described{.name = declared.getNameAsString(), .is_restricted = type.isRestrictQualified()};
  if (type->isOpenCLSpecificType()) {
    const std::string name = spelling(context, type.getCanonicalType());
    described.type = type->isPipeType() ? "pipe" : name.substr(name.rfind(' ') + 1);  // without the access
    described.form = passing::object;
    return described;
  }

  QualType element = pointee_of(type);
  if (element.isNull()) {
    described.element = describe_value(context, type);
    described.type = described.element.name;
    return described;
  }
  described.space = space_of(element);
  if (const auto* span = as_span(type)) {
    described.form = passing::span;
    described.fixed_count = span->getTemplateArgs()[1].getAsIntegral().getSExtValue();  // the dynamic extent is -1
  } else if (type->isPointerType()) {
    described.form = passing::pointer;
  } else if (const auto* array = context.getAsConstantArrayType(element)) {
    described.form = passing::reference;
    described.fixed_count = array->getSExtSize();
    element = array->getElementType();
  } else if (described.space == address_space::unnamed &&
             (element.isConstQualified() || type->isRValueReferenceType())) {
    described.space = address_space::own;
  } else {
    described.form = passing::reference;
    described.fixed_count = 1;
  }
  described.element = describe_value(context, element);
  described.type = described.element.name;
  if (described.form == passing::pointer) described.type += '*';
  if (described.form == passing::span) described.type = "std::span<" + described.type + ">";
  if (described.form == passing::reference) {
    described.type += described.fixed_count == 1 ? "&" : "(&)[" + std::to_string(described.fixed_count) + "]";
  }
  return described;
}

}  // namespace

bool takes_item(const clang::FunctionDecl& function) {
  if (function.param_empty()) return false;
  const clang::RecordDecl* record = function.getParamDecl(0)->getType().getNonReferenceType()->getAsRecordDecl();
  return record != nullptr && record->getQualifiedNameAsString() == "ferry::item";
}

llvm::ArrayRef<clang::ParmVarDecl*> passed_parameters(const clang::FunctionDecl& function) {
  return function.parameters().drop_front(takes_item(function) ? 1 : 0);
}

QualType pointee_of(QualType type) {
  if (const auto* span = as_span(type)) return span->getTemplateArgs()[0].getAsType();
  return type->isPointerType() || type->isReferenceType() ? type->getPointeeType() : QualType();
}

module::value_type describe_value(const clang::ASTContext& context, QualType type) {
  module::value_type described{.name = spelling(context, type)};
  if (type->isIncompleteType() || type->isFunctionType()) return described;
  described.size = context.getTypeSizeInChars(type).getQuantity();
  described.alignment = context.getTypeAlignInChars(type).getQuantity();

  QualType lane = type.getAtomicUnqualifiedType().getCanonicalType();
  if (const auto* vector = lane->getAs<clang::VectorType>()) {
    described.lanes = static_cast<int>(vector->getNumElements());
    lane = vector->getElementType().getCanonicalType();
  } else if (const auto* lanes = lane->getAsRecordDecl(); lanes != nullptr && has_mark(*lanes, vector_mark)) {
    described.lanes = static_cast<int>(std::distance(lanes->field_begin(), lanes->field_end()));
    lane = lanes->field_begin()->getType().getCanonicalType();
  }
  described.kind = kind_of(lane);
  if (described.kind == value_kind::record) {
    described.is_plain =
        !holds_pointers(context, lane) && (!context.getLangOpts().CPlusPlus || lane.isTriviallyCopyableType(context));
    const clang::RecordDecl* record = lane->getAsRecordDecl();
    if (record != nullptr && described.is_plain && !add_members(context, *record, 0, described.members))
      described.members.clear();
  } else if (described.lanes > 1) {
    described.name = module::scalar_name(described.kind, described.lane_size()) + std::to_string(described.lanes);
  } else if (lane->isBuiltinType() && !type->isAtomicType()) {
    described.name =
        context.getLangOpts().OpenCL ? module::scalar_name(described.kind, described.size) : spelling(context, lane);
  }
  return described;
}

module::signature describe_signature(const clang::FunctionDecl& function, std::string name) {
  module::signature described{std::move(name)};
  for (const clang::ParmVarDecl* parameter : passed_parameters(function)) {
    described.parameters.push_back(describe_parameter(function.getASTContext(), *parameter));
  }
  if (const auto* group = function.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
    const auto side = [&](auto argument) { return number_in(argument, function.getASTContext()); };
    described.required_group = {side(group->getXDim()), side(group->getYDim()), side(group->getZDim())};
  }
  return described;
}

}  // namespace ferry::frontend
