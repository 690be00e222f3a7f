#include "frontend/translate/c_values.hpp"

#include <fmt/format.h>

#include "compiler/emit/memory.hpp"
#include "compiler/ir/pauses.hpp"
#include "frontend/translate/c_operations.hpp"

namespace ferry::frontend {
namespace {

std::string as_printf_format(std::string_view text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    const bool is_plain =
        letter >= ' ' && letter <= '~' && !llvm::StringRef("\"\\?").contains(static_cast<char>(letter));
    escaped += letter == '%' ? "%%"
               : is_plain    ? std::string(1, static_cast<char>(letter))
                             : fmt::format("\\{:03o}", letter);
  }
  return '"' + escaped + "\\n\"";
}

/// Whether the condition of the branch that ends the phi's block reads the phi.
bool decides_branch(const llvm::PHINode& phi) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(phi.getParent()->getTerminator());
  const auto* test =
      branch != nullptr && branch->isConditional() ? llvm::dyn_cast<llvm::User>(branch->getCondition()) : nullptr;
  return test != nullptr && llvm::is_contained(test->operand_values(), &phi);
}

}  // namespace

c_expression c_values::operand(const llvm::Value* value) {
  if (const int number = variables_.number_of(*value); number != module::none) {
    reads_.insert(number);
    return {variables_[number].name, variables_[number].type};
  }
  if (llvm::isa<llvm::UndefValue>(value)) value = llvm::Constant::getNullValue(value->getType());
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value))
    return integer_literal(integer->getValue(), c_type::of(*value->getType(), false));
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value)) return file_.target.real_literal(*real);
  if (const auto* index = llvm::dyn_cast<llvm::Argument>(value))
    return converted(file_.target.index(index->getArgNo() - 1), c_type::of(*value->getType(), true));
  return compute(llvm::cast<llvm::Instruction>(*value));
}

c_expression c_values::compute(const llvm::Instruction& at) {
  if (const auto scalar = compiler::scalar_number(at)) return function_.scalar(*scalar, compiler::bits_of(&at));
  const auto access = compiler::as_access(const_cast<llvm::Instruction&>(at));
  if (!access) return operation_of(at, std::bind_front(&c_values::operand, this), file_.target);
  const c_object* object = function_.object_at(*access->origin());
  if (object == nullptr) return function_.in_block(access->constant_offset().value_or(0), compiler::bits_of(&at));
  return file_.target.same_bits(at.isAtomic() ? atomic(*access, *object) : place(*access, *object),
                                c_type::of(*access->type, true));
}

void c_values::add_terms(const llvm::Value* value, std::int64_t factor, c_offset& offset) {
  const auto times = [&](std::uint64_t number) { return static_cast<std::int64_t>(number * factor); };
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) {
    offset.constant += times(constant->getZExtValue());
    return;
  }
  const auto* step = variables_.is_written_out(*value) ? llvm::dyn_cast<llvm::BinaryOperator>(value) : nullptr;
  const auto* by = step != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(1)) : nullptr;
  if (step != nullptr && step->getOpcode() == llvm::Instruction::Add) {
    for (const llvm::Value* each : step->operand_values()) add_terms(each, factor, offset);
  } else if (by != nullptr && step->getOpcode() == llvm::Instruction::Mul) {
    add_terms(step->getOperand(0), times(by->getZExtValue()), offset);
  } else if (by != nullptr && step->getOpcode() == llvm::Instruction::Shl && by->getValue().ult(32)) {
    add_terms(step->getOperand(0), times(std::uint64_t{1} << by->getZExtValue()), offset);
  } else {
    offset.terms.emplace_back(operand(value), factor);
  }
}

c_expression c_values::place(const compiler::memory_access& access, const c_object& object) {
  c_offset offset;
  add_terms(access.offset(), 1, offset);
  const bool is_atomic = access.at->isAtomic();
  const bool needs_volatile =
      access.at->isVolatile() && !object.is_volatile && !is_atomic && object.space != module::address_space::own;
  const bool is_aligned =
      is_atomic || std::cmp_greater_equal(llvm::getLoadStoreAlignment(access.at).value(), access.size());
  c_expression found = place_in(object, offset, c_type::of(*access.type, true), is_aligned,
                                is_atomic || needs_volatile || access.writes(), file_.types, file_.target);
  if (!needs_volatile) return found;
  return {fmt::format("*(volatile {}{}*)&{}", file_.target.space(object.space), found.type.name(), found.text),
          found.type, binding::prefix};
}

c_expression c_values::atomic(const compiler::memory_access& access, const c_object& object) {
  c_target& target = file_.target;
  const c_expression found = place(access, object);
  const c_type wanted = c_type::of(*access.type, found.type.is_unsigned() || access.size() < 4);
  const auto address = [&](const std::string& type, const char* qualifier) {
    const bool fits = type == found.type.name() && *qualifier == '\0' && !object.is_volatile;
    return (fits ? "&" : fmt::format("({}{}{}*)&", qualifier, target.space(object.space), type)) + found.text;
  };
  // OpenCL 1.2 promises nothing of a plain load beside atomics, but memory that is only read allows no swap.
  const auto source = compiler::source_number(*access.origin());
  const bool is_read_only = source && loop_.result().buffers[loop_.publish_buffer(*source)].use == module::role::read;
  if (!access.writes() && (target.is_cuda() || is_read_only))
    return {"*" + address(wanted.name(), "volatile "), wanted, binding::prefix};

  const auto argument = [&](const llvm::Value* value) {
    const c_expression given = operand(value);
    return wanted.is_real() ? given : converted(given, wanted);
  };
  llvm::StringRef operation = "cmpxchg";
  const c_expression zero =
      integer_literal(llvm::APInt(wanted.bits, 0), c_type::integer(wanted.bits, wanted.is_unsigned()));
  std::string arguments = zero.text + ", " + zero.text;
  if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(access.at)) {
    arguments = argument(swap->getCompareOperand()).text + ", ";
    arguments += argument(access.stored).text;
  } else if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access.at)) {
    operation = llvm::AtomicRMWInst::getOperationName(update->getOperation());
    const c_expression value = argument(access.stored);
    // CUDA has no atomicSub for 64 bits, so the negated value is added.
    const bool adds = target.is_cuda() && operation == "sub" && wanted.bits == 64;
    arguments = adds ? "0ul - " + value.inside(binding::product) : value.text;
    if (adds) operation = "add";
  }
  const auto [function, type] = target.atomic(operation, wanted, object.space);
  return {fmt::format("{}({}, {})", function, address(type, ""), arguments), wanted};
}

c_statement c_values::plain(std::string text) { return {.text = std::move(text), .reads = std::exchange(reads_, {})}; }

c_statement c_values::assign(int variable, const c_expression& value) {
  const c_expression fitted = assigned(value, variables_[variable].type);
  return {.is = c_statement::form::assignment,
          .text = assignment(variables_[variable].name, fitted),
          .value = fitted,
          .target = variable,
          .place = variables_[variable].name,
          .reads = std::exchange(reads_, {})};
}

c_statement c_values::branch_on(const llvm::Value& condition) {
  c_expression test = operand(&condition);
  return {.is = c_statement::form::branch, .value = std::move(test), .reads = std::exchange(reads_, {})};
}

void c_values::add(llvm::Instruction& at, c_block& block) {
  if (variables_.is_written_out(at) || llvm::isa<llvm::PHINode, llvm::AllocaInst>(at)) return;
  const bool is_cuda = file_.target.is_cuda();
  const char* fence = is_cuda ? "__threadfence()" : "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
  if (llvm::isa<llvm::FenceInst>(at)) {
    block.push_back(plain(fence));
  } else if (const auto pause = compiler::as_pause(at)) {
    if (!pause->is_yield())
      block.push_back(plain(is_cuda ? "__syncthreads()" : "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"));
  } else if (const auto cause = call != nullptr ? compiler::failure_reason(*call) : std::nullopt) {
    const module::failure failure = loop_.result().failures[loop_.publish_failure(at, *cause)];
    const module::site& site = loop_.result().sites[failure.site];
    block.push_back(
        plain("printf(" + as_printf_format(fmt::format("{}:{}: {}", site.file, site.line, failure.reason)) + ")"));
  } else if (const auto access = compiler::as_access(at); access && llvm::isa<llvm::StoreInst>(at)) {
    const c_object& object = *function_.object_at(*access->origin());
    // Only a pointer that may lead to a table or elsewhere gets here, and it leads elsewhere.
    if (object.space == module::address_space::constant) return;
    const c_expression target = place(*access, object);
    const c_expression value = file_.target.same_bits(operand(access->stored), target.type);
    block.push_back(plain(assignment(target.text, assigned(value, target.type))));
  } else {
    const bool is_fenced = at.isAtomic() && !compiler::is_relaxed(at);
    if (is_fenced) block.push_back(plain(fence));
    const int variable = variables_.number_of(at);
    const c_expression value = compute(at);
    block.push_back(variable != module::none ? assign(variable, value) : plain(value.text));
    if (is_fenced) block.push_back(plain(fence));
  }
}

/// A block's phis all change at once, so none is assigned while another's new value still reads it.
void c_values::add_moves(const llvm::BasicBlock& from, const llvm::BasicBlock& to, c_block& block) {
  c_block moves;
  for (const bool is_counter : {false, true}) {  // A `for` takes the last.
    for (const llvm::PHINode& phi : to.phis()) {
      const llvm::Value* value = phi.getIncomingValueForBlock(&from);
      const int variable = variables_.number_of(phi);
      if (decides_branch(phi) == is_counter && variables_.number_of(*value) != variable)
        moves.push_back(assign(variable, operand(value)));
    }
  }
  while (!moves.empty()) {
    const auto free = llvm::find_if(moves, [&](const c_statement& move) {
      return llvm::none_of(
          moves, [&](const c_statement& other) { return &other != &move && other.reads.contains(move.target); });
    });
    if (free == moves.end()) break;
    block.push_back(std::move(*free));
    moves.erase(free);
  }
  if (moves.empty()) return;

  // The rest go round in a circle, as those of a swap do.
  std::string saved;
  std::string restored;
  for (const auto [k, move] : llvm::enumerate(moves)) {
    saved += fmt::format("const {} ferry_next{} = {}; ", variables_[move.target].type.name(), k, move.value.text);
    restored += fmt::format("{} = ferry_next{}; ", variables_[move.target].name, k);
    reads_.merge(move.reads);
    reads_.insert(move.target);
  }
  block.push_back(plain("{ " + saved + restored + "}"));
}

}  // namespace ferry::frontend
