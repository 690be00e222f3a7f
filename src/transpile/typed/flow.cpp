#include "transpile/typed/flow.hpp"

#include <algorithm>

namespace ferry::transpile::typed {
namespace {

constexpr int unbound = -1;

/// The assignments that reach a place, by name. It is empty where nothing does.
using reaching = std::map<std::string, std::set<int>>;

void add_to(reaching& into, const reaching& other) {
  for (const auto& [name, all] : other) into[name].insert(all.begin(), all.end());
}

/// Whether it is a `for` over a `range` of literals that is not empty.
bool always_runs(const syntax& loop) {
  const std::vector<syntax>& given = loop["iter"].list("args");
  if (loop["iter"]["func"].id() != "range" || given.empty() || given.size() > 2) return false;
  const auto* first = std::get_if<std::int64_t>(&given.front()["value"].value);
  const auto* stop = std::get_if<std::int64_t>(&given.back()["value"].value);
  return first != nullptr && stop != nullptr && *stop > (given.size() == 2 ? *first : 0);
}

/// Goes through a function in the order in which it runs.
class flow_walk {
 public:
  flow_walk(const syntax& function, flow& found) : found_(found) {
    for (const std::string& name : bound_names(function.list("body"))) now_[name] = {unbound};
    for (const auto& [name, none] : now_) found.assignments[name];
    for (const syntax* each : parameters_of(function)) {
      found.assignments[(*each)["arg"].text()] = {each->number};
      now_[(*each)["arg"].text()] = {each->number};
    }
    visit(function.list("body"));
  }

  std::map<int, std::pair<std::string, std::set<int>>> seen;

 private:
  struct exits {
    reaching breaks, continues;
  };

  void visit(const std::vector<syntax>& nodes) {
    for (const syntax& each : nodes) visit(each);
  }

  void visit(const syntax& node) {
    if (node.is("Name")) return node["ctx"].is("Store") ? assign(node) : read(node);
    if (node.is("For") || node.is("While")) return loop(node);
    if (node.is("If") || node.is("IfExp")) return branch(node);
    if (node.is("Block")) {
      visit(node.list("body"));
      return add_to(now_, std::exchange(leaving_[node["label"].text()], {}));
    }
    if (node.is("Leave")) return add_to(leaving_[node["label"].text()], std::exchange(now_, {}));
    if (node.is("BoolOp")) return short_circuit(node.list("values"));
    if (node.is("Lambda") || node.is("FunctionDef") || (node.is("AnnAssign") && !node["value"])) return;
    if (node.is("Compare")) {
      visit(node["left"]);
      return short_circuit(node.list("comparators"));
    }
    if (node.is("AugAssign")) return update(node);
    if (node.is("Assign") || node.is("AnnAssign") || node.is("NamedExpr")) {
      for (const char* field : {"value", "target", "targets"}) visit(node.list(field));
      return;
    }
    if (node.is("ListComp")) {
      visit(node["generators"]["iter"]);
      return visit(node["elt"]);
    }
    for (const auto& [name, children] : node.fields) visit(children);
    if (node.is("Break") && !loops_.empty()) add_to(loops_.back().breaks, now_);
    if (node.is("Continue") && !loops_.empty()) add_to(loops_.back().continues, now_);
    if (node.is("Break") || node.is("Continue") || node.is("Return") || node.is("Raise")) now_.clear();
  }

  void read(const syntax& name) {
    if (!found_.assignments.contains(name.id())) return;
    auto& [its_name, all] = seen[name.number];
    its_name = name.id();
    if (!now_.empty()) all.insert(now_[name.id()].begin(), now_[name.id()].end());
  }

  void assign(const syntax& name) {
    std::vector<int>& all = found_.assignments[name.id()];
    if (std::ranges::count(all, name.number) == 0) all.push_back(name.number);
    if (!now_.empty()) now_[name.id()] = {name.number};
  }

  void update(const syntax& node) {
    const syntax& target = node["target"];
    target.is("Name") ? read(target) : visit(target);
    visit(node["value"]);
    if (target.is("Name")) assign(target);
  }

  void branch(const syntax& node) {
    visit(node["test"]);
    reaching other = now_;
    visit(node.list("body"));
    std::swap(other, now_);
    visit(node.list("orelse"));
    add_to(now_, other);
  }

  void short_circuit(const std::vector<syntax>& operands) {
    reaching ends;
    for (const syntax& each : operands) {
      visit(each);
      add_to(ends, now_);
    }
    now_ = std::move(ends);
  }

  void loop(const syntax& node) {
    visit(node.list("iter"));
    visit(node.list("sum"));
    loops_.emplace_back();
    // What came round on an earlier visit will again. Starting with it keeps a deep nest from taking exponential time.
    reaching& head = heads_[node.number];
    reaching ended;
    add_to(head, now_);
    for (reaching before; before != head || before.empty();) {
      now_ = before = head;
      visit(node.list("test"));
      ended = now_;
      visit(node.list("target"));
      visit(node.list("body"));
      add_to(now_, loops_.back().continues);
      add_to(head, now_);
      if (always_runs(node)) ended = now_;
      if (head.empty()) break;
    }
    const reaching breaks = std::move(loops_.back().breaks);
    loops_.pop_back();
    now_ = is_always_true(node["test"]) ? reaching() : ended;
    visit(node.list("orelse"));
    add_to(now_, breaks);
  }

  flow& found_;
  reaching now_;
  std::vector<exits> loops_;
  std::map<int, reaching> heads_;
  std::map<std::string, reaching> leaving_;  ///< by label
};

}  // namespace

flow::flow(const syntax& function, const std::set<std::string>& pinned) {
  const flow_walk walked(function, *this);
  for (const auto& [name, all] : assignments) {
    for (const int each : all) webs[each] = each;
  }
  for (const auto& [number, what] : walked.seen) {
    const auto& [name, seen] = what;
    read& made = reads[number] = {seen};
    made.may_be_unbound = made.assignments.erase(unbound) > 0 && !pinned.contains(name);
    if (made.may_be_unbound) may_be_unbound.insert(name);
    // A read that no assignment reaches never gives a value, but it still needs a type.
    const std::vector<int>& all = assignments[name];
    if (pinned.contains(name) || made.assignments.empty()) made.assignments = {all.begin(), all.end()};
    std::set<int> met;
    for (const int each : made.assignments) met.insert(webs[each]);
    for (const int each : all) {
      if (met.contains(webs[each])) webs[each] = *met.begin();
    }
  }
}

}  // namespace ferry::transpile::typed
