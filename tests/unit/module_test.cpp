#include "module/module.hpp"

#include "module/most_steps.hpp"
#include "support/support.hpp"

namespace {

using ferry::module::parse;
using ferry::module::serialize;

TEST(Module, APathThatIsNotUtf8IsStillWritten) {
  const ferry::module::module code{.hooks = {.functions = "\"quoted\"\n"}, .sites = {{"caf\xe9.cpp", 3}}};
  const ferry::module::module read = parse(serialize(code));
  EXPECT_EQ(read.hooks.functions, code.hooks.functions);
  EXPECT_THAT(read.sites.at(0).file, testing::EndsWith(".cpp"));
}

TEST(Module, ItsMostStepsAreReadWithoutParsing) {
  using ferry::module::operation;
  const auto steps_with = [](ferry::module::node last_trip) {
    const ferry::module::access trips{.nodes = {last_trip, {operation::counter, 64, 0, {0, -1, -1}}}, .offset = 1};
    ferry::module::module code{.hooks = {.functions = R"("most_steps":1)"}};
    code.steps = 5;
    code.hooks.loops = {{.steps = 2, .trips = trips}, {.parent = 0, .steps = 3, .trips = trips}};
    return ferry::module::most_steps_in(serialize(code));
  };
  EXPECT_EQ(steps_with({operation::constant, 32, 9}), 5 + 10 * 2 + 100 * 3);
  EXPECT_EQ(steps_with({operation::constant, 32, -1}), 0);
  EXPECT_EQ(steps_with({operation::scalar}), 0);
}

TEST(Module, AnyOtherFormatSaysToRebuild) {
  const auto marked = [](int format) { return "\"format\":" + std::to_string(format); };
  const std::string own = marked(ferry::module::format_version);
  for (const int format : {0, 1, ferry::module::format_version - 1, ferry::module::format_version + 1}) {
    std::string text = serialize({});
    text.replace(text.find(own), own.size(), marked(format));
    EXPECT_THAT([&] { parse(text); }, support::throws<std::runtime_error>("has format " + std::to_string(format)));
    EXPECT_THAT([&] { parse(text); }, support::throws<std::runtime_error>("rebuild the program"));
  }
}

TEST(Module, DamageSaysToRebuild) {
  EXPECT_THAT([] { parse(serialize({}).substr(0, 40)); }, support::throws<std::runtime_error>("rebuild"));
}

TEST(Module, BlocksOutsideTheTextAreDamage) {
  const auto read_with = [](ferry::module::byte_range blocks, std::vector<std::string> labels) {
    const ferry::module::inner_loop loop{.trips = {.nodes = {{ferry::module::operation::unknown}}, .offset = 0},
                                         .blocks = blocks,
                                         .labels = std::move(labels)};
    return parse(serialize({.atomic_hooks = {.functions = "12345678", .loops = {loop}}, .sites = {{}}}));
  };
  EXPECT_EQ(read_with({2, 8}, {"loop0"}).atomic_hooks.loops.at(0).blocks.end, 8);
  EXPECT_THAT([&] { read_with({2, 9}, {"loop0"}); }, support::throws<std::runtime_error>("damaged"));
  EXPECT_THAT([&] { read_with({-1, 8}, {"loop0"}); }, support::throws<std::runtime_error>("damaged"));
  EXPECT_THAT([&] { read_with({2, 8}, {}); }, support::throws<std::runtime_error>("damaged"));
}

TEST(Module, ANodeWithTooManyOperandsIsDamage) {
  ferry::module::module code;
  code.buffers.emplace_back().accesses.emplace_back();
  std::string text = serialize(code);
  const std::string no_nodes = R"("nodes":[])";
  text.replace(text.find(no_nodes), no_nodes.size(), R"("nodes":[["select",32,0,0,0,0,0]])");
  EXPECT_THAT([&] { parse(text); }, support::throws<std::runtime_error>("damaged; rebuild"));
}

}  // namespace
