#include "module/module.hpp"

#include "support/support.hpp"

namespace {

using ferry::module::parse;
using ferry::module::serialize;

TEST(Module, APathThatIsNotUtf8IsStillWritten) {
  const ferry::module::module code{.text = "\"quoted\"\n", .sites = {{"caf\xe9.cpp", 3}}};
  const ferry::module::module read = parse(serialize(code));
  EXPECT_EQ(read.text, code.text);
  EXPECT_THAT(read.sites.at(0).file, testing::EndsWith(".cpp"));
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

TEST(Module, ANodeWithTooManyOperandsIsDamage) {
  ferry::module::module code;
  code.buffers.emplace_back().accesses.emplace_back();
  std::string text = serialize(code);
  const std::string no_nodes = R"("nodes":[])";
  text.replace(text.find(no_nodes), no_nodes.size(), R"("nodes":[["select",32,0,0,0,0,0]])");
  EXPECT_THAT([&] { parse(text); }, support::throws<std::runtime_error>("damaged; rebuild"));
}

}  // namespace
