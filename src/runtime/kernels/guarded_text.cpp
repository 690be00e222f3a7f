#include "runtime/kernels/guarded_text.hpp"

#include <fmt/format.h>

#include <vector>

namespace ferry::runtime {
namespace {

constexpr std::string_view barrier_statement = "FERRY_FULL_BARRIER();";
constexpr auto nowhere = std::string::npos;

bool mentions(const module::module& code, std::string_view word) { return code.text.find(word) != nowhere; }

}  // namespace

bool has_loops(const module::module& code) { return mentions(code, "FERRY_BACK_EDGE("); }
bool may_leave_own_arrays(const module::module& code) { return mentions(code, "FERRY_INSIDE"); }
bool needs_meeting_point(const module::module& code) { return has_loops(code) && mentions(code, barrier_statement); }

std::string with_meeting_point(const std::string& text) {
  constexpr std::string_view back_edge = "FERRY_BACK_EDGE(";
  constexpr std::string_view jump = "goto ";
  std::string_view rest = text;
  rest.remove_suffix(rest.size() - rest.rfind('}'));
  std::string made;
  const auto take = [&](std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  };
  std::vector<std::string> places;
  const auto go = [&](std::string_view by, std::string_view to) {
    places.emplace_back(to);
    made += fmt::format("resume = {}; goto {};", places.size(), by);
  };

  made += take(rest.find('{', rest.find("ferry_work_item(")) + 1);  // the hook is the last function
  made += "\n  volatile uint ";                                     // or a compiler would join the loops up again
  go("enter", "start");
  made += "\nstart:;";
  while (!rest.empty()) {
    if (rest.starts_with("return;")) {
      take(rest.find(';') + 1);
      made += "resume = 0; goto meet;";
    } else if (rest.starts_with(barrier_statement)) {
      take(barrier_statement.size());
      go("meet", fmt::format("after{}", places.size()));
      made += fmt::format("\n{}:;", places.back());
    } else if (rest.starts_with(back_edge)) {
      made += take(rest.find(jump));
      const std::string_view target = take(rest.find(';') + 1).substr(jump.size());
      go("dispatch", target.substr(0, target.size() - 1));
    } else {
      made += take(1);
    }
  }
  made += "  FERRY_MEETING_POINT();\ndispatch:\n  switch (resume) {\n";
  for (std::size_t k = 1; k < places.size(); ++k) made += fmt::format("    case {}: goto {};\n", k + 1, places[k]);
  return made + "    default: goto start;\n  }\n}\n";
}

}  // namespace ferry::runtime
