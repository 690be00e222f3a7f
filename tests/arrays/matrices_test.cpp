#include "arrays/serial.hpp"

namespace {

namespace nd = ferry::nd;
using serial::are_near;
using serial::array_of;
using serial::doubles;
using serial::table;
using support::throws;
using testing::ElementsAre;
using Matrices = serial::on_host;
using Einsum = serial::on_host;

nd::array one_to_six() { return nd::array::from_host<double>({1, 2, 3, 4, 5, 6}, {2, 3}); }

TEST_F(Matrices, ADiagonalIsAView) {
  const nd::array x = one_to_six();
  EXPECT_THAT(doubles(nd::diagonal(x, 1)), ElementsAre(2, 6));
  EXPECT_THAT(doubles(nd::diagonal(x.flip(1), -1)), ElementsAre(6));
  EXPECT_EQ(nd::diagonal(x, 9).shape(), nd::shape{0});
  nd::diagonal(x).assign(array_of<double>({7, 8}));
  EXPECT_THAT(doubles(x), ElementsAre(7, 2, 3, 4, 8, 6));
  EXPECT_THAT(doubles(nd::trace(x)), ElementsAre(15));
}

TEST_F(Matrices, DiagonalAndTriangularOnes) {
  const nd::array values = array_of<double>({7, 8});
  EXPECT_THAT(doubles(nd::diagonal_matrix(values, -1)), ElementsAre(0, 0, 0, 7, 0, 0, 0, 8, 0));
  EXPECT_THAT([&] { nd::diagonal_matrix(values, 1, 2, 2); }, throws<ferry::argument_error>("do not fit"));
  EXPECT_THAT(doubles(nd::lower_triangle(one_to_six())), ElementsAre(1, 0, 0, 4, 5, 0));
  EXPECT_THAT(doubles(nd::upper_triangle(one_to_six(), 1)), ElementsAre(0, 2, 3, 0, 0, 6));
}

TEST_F(Matrices, Products) {
  const nd::array pair = array_of<double>({1, -1});
  EXPECT_EQ(nd::outer(pair, one_to_six()).shape(), (nd::shape{2, 2, 3}));
  EXPECT_THAT(doubles(nd::outer(pair, one_to_six())), ElementsAre(1, 2, 3, 4, 5, 6, -1, -2, -3, -4, -5, -6));
  EXPECT_THAT(doubles(nd::kronecker(pair, one_to_six())), ElementsAre(1, 2, 3, -1, -2, -3, 4, 5, 6, -4, -5, -6));
  EXPECT_THAT(doubles(nd::cross(one_to_six(), array_of<double>({4, 5, 6}))), ElementsAre(-3, 6, -3, 0, 0, 0));
  EXPECT_THAT([&] { nd::cross(pair, pair); }, throws<ferry::argument_error>("give each 3"));
}

TEST_F(Einsum, ContractsSeveralOperands) {
  table<double> a({2, 3, 4}, -1, 1);
  table<double> b({2, 4, 5, 5}, -1, 1, 2);
  table<double> c({6, 3}, -1, 1, 3);
  const nd::array operands[] = {a.on_device(), b.on_device(), c.on_device()};
  const nd::array found = nd::einsum("...ij, ...jkk, li -> k...", {&operands[0], &operands[1], &operands[2]});
  EXPECT_EQ(found.shape(), (nd::shape{5, 2}));
  EXPECT_THAT(doubles(found), are_near(serial::tabulate({5, 2}, [&](const nd::shape& out) {
                double sum = 0;
                serial::for_each_index({3, 4, 6}, [&](const nd::shape& in) {
                  sum += a[{out[1], in[0], in[1]}] * b[{out[1], in[1], out[0], out[0]}] * c[{in[2], in[0]}];
                });
                return sum;
              })));
}

TEST_F(Einsum, OrdersAnImplicitResultByLetter) {
  const nd::array x = one_to_six();
  const nd::array turned = nd::einsum("ba", {&x});
  EXPECT_TRUE(turned.shares_elements_with(x));
  EXPECT_EQ(turned.layout(), x.transpose().layout());
  EXPECT_THAT(doubles(nd::einsum("ik,jk", {&x, &x})), ElementsAre(14, 32, 32, 77));
}

TEST_F(Einsum, RefusesWhatDoesNotSuit) {
  const nd::array x = one_to_six();
  for (const auto& [subscripts, words] : {std::pair("i", "2 axes"),
                                          {"ij,j", "2 terms"},
                                          {"ij->k", "'k'"},
                                          {"ij->ii", "each once"},
                                          {"i1", "no term"},
                                          {"ii", "sizes 2 and 3"},
                                          {"...->", "no place"}})
    EXPECT_THAT([&] { nd::einsum(subscripts, {&x}); }, throws<ferry::argument_error>(words));
}

}  // namespace
