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

TEST(Module, ALaterFormatOrDamageNamesTheCure) {
  EXPECT_THAT([] { parse(R"({"format": 99})"); }, support::throws<std::runtime_error>("upgrade libferry"));
  EXPECT_THAT([] { parse(serialize({}).substr(0, 40)); }, support::throws<std::runtime_error>("rebuild"));
}

}  // namespace
