// The functions of libc that a device has from Ferry, and x86's intrinsics, against the host's own.

#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <limits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "support/support.hpp"

namespace {

TEST(Libc, GeneratorsWithTheirStateInAnArgument) {
  const auto seeds = support::random_values<std::uint64_t>(200, 0, UINT64_MAX);
  support::expect_as_serial(200, [&](int i) {
    auto state = std::bit_cast<std::array<unsigned short, 4>>(seeds[i]);
    auto word = static_cast<unsigned>(seeds[i]);
    return std::array<long, 7>{std::bit_cast<long>(erand48(state.data())),
                               nrand48(state.data()),
                               jrand48(state.data()),
                               std::bit_cast<long>(state),
                               rand_r(&word),
                               rand_r(&word),
                               word};
  });
}

TEST(Libc, GeneratorsWithTheirFormulaInAnArgument) {
  const auto seeds = support::random_values<std::uint64_t>(200, 0, UINT64_MAX);
  support::expect_as_serial(200, [&](int i) {
    auto words = std::bit_cast<std::array<unsigned short, 8>>(std::array{seeds[i], seeds[199 - i]});
    drand48_data data{};
    if (i % 4 == 1) srand48_r(static_cast<long>(seeds[i]), &data);
    if (i % 4 >= 2) lcong48_r(words.data(), &data);
    if (i % 4 == 3) seed48_r(words.data() + 4, &data);
    std::array<double, 2> reals{};
    std::array<long, 4> integers{};
    const int failures =
        drand48_r(&data, reals.data()) + lrand48_r(&data, integers.data()) + mrand48_r(&data, &integers[1]);
    erand48_r(words.data(), &data, &reals[1]);
    nrand48_r(words.data(), &data, &integers[2]);
    jrand48_r(words.data(), &data, &integers[3]);
    using bytes = std::array<unsigned char, sizeof data>;
    return std::array{std::bit_cast<long>(reals[0]),
                      std::bit_cast<long>(reals[1]),
                      integers[0],
                      integers[1],
                      integers[2],
                      integers[3],
                      long{failures},
                      long{std::bit_cast<bytes>(data)[6]}};
  });
}

/// Short strings of three letters, so that searches both succeed and fail.
std::vector<std::array<char, 8>> short_texts(std::size_t count) {
  const auto numbers = support::random_values<int>(8 * count, 0, 23);
  std::vector<std::array<char, 8>> texts(count);
  for (std::size_t k = 0; k < count; ++k) {
    for (int at = 0; at < numbers[8 * k + 7] % 8; ++at) texts[k][at] = "ab\xe9"[numbers[8 * k + at] % 3];
  }
  return texts;
}

TEST(Libc, SearchesInStrings) {
  const auto texts = short_texts(301);
  support::expect_as_serial(300, [&](int i) {
    const char* text = texts[i].data();
    const char* other = texts[i + 1].data() + i % 6;
    const auto place = [&](const void* found) -> std::size_t {
      return found != nullptr ? static_cast<const char*>(found) - text : 99;
    };
    return std::array{place(std::strchr(text, *other)),    place(std::strrchr(text, *other)),
                      place(std::strstr(text, other)),     place(std::strpbrk(text, other)),
                      place(memrchr(text, *other, i % 8)), std::strspn(text, other),
                      std::strcspn(text, other),           strnlen(text, i % 8)};
  });
}

TEST(Libc, CopiesOfStrings) {
  const auto texts = short_texts(101);
  support::expect_as_serial(100, [&](int i) {
    std::array<char, 48> all{};
    all.fill('.');
    std::strcat(std::strcpy(all.data(), texts[i].data()), texts[i + 1].data());
    std::strncat(all.data(), texts[i].data(), i % 5);
    std::strncpy(&all[24], texts[i].data(), i % 10);
    stpcpy(&all[36], texts[i].data())[1] = '!';
    return all;
  });
}

#ifdef __x86_64__

/// Ties, the ends of the integers' ranges, and what is no number.
template <class Real>
std::vector<Real> awkward_reals() {
  using limits = std::numeric_limits<Real>;
  std::vector<Real> reals;
  for (const double size : {0.0, 0.25, 0.5, 1.5, 2.5, 2.75, 8388607.5, 0x1p31 - 128, 0x1p31 - 0.75, 0x1p31 - 0.5,
                            0x1p31, 0x1p31 + 0.5, 0x1p31 + 1, 0x1p40, 0x1p63 - 1024, 0x1p63, 1e30}) {
    reals.insert(reals.end(), {static_cast<Real>(size), static_cast<Real>(-size)});
  }
  reals.insert(reals.end(), {limits::infinity(), -limits::infinity(), limits::quiet_NaN()});
  return reals;
}

/// `function` gets each pair of them, and returns an array of vectors, which must have the host's bits.
template <class Real, class Function>
void check_pairs(const Function& function) {
  const std::vector<Real> reals = awkward_reals<Real>();
  const int count = static_cast<int>(reals.size());
  support::expect_as_serial(count * count, [&](int i) {
    const auto results = function(reals[i / count], reals[i % count]);
    return std::bit_cast<std::array<std::uint64_t, sizeof results / 8>>(results);
  });
}

template <class... Vector>
auto as_words(Vector... each) {
  return std::array{std::bit_cast<std::array<std::uint64_t, 2>>(each)...};
}

TEST(X86, FloatsOfSse2) {
  check_pairs<float>([](float x, float y) {
    const __m128 a = _mm_setr_ps(x, y, 1.5F, x);
    const __m128 b = _mm_setr_ps(y, x, -3, 0);
    const __m128i rounded = _mm_cvtps_epi32(a);
    const __m128i cut = _mm_cvttps_epi32(b);
    const __m128i shorts = _mm_packs_epi32(rounded, cut);
    return as_words(rounded, cut, shorts, _mm_packs_epi16(shorts, cut), _mm_packus_epi16(shorts, rounded),
                    _mm_set_epi64x(_mm_cvtss_si64(a), _mm_cvttss_si64(a)),
                    _mm_setr_epi32(_mm_cvtss_si32(a), _mm_cvttss_si32(a), _mm_comieq_ss(a, b), _mm_ucomineq_ss(a, b)),
                    _mm_min_ss(a, b), _mm_max_ss(a, b), _mm_min_ps(a, b), _mm_max_ps(a, b), _mm_cmplt_ss(a, b),
                    _mm_cmpnle_ps(a, b), _mm_sqrt_ss(_mm_max_ss(a, _mm_set_ss(0))));
  });
}

TEST(X86, DoublesOfSse2) {
  check_pairs<double>([](double x, double y) {
    const __m128d a = _mm_setr_pd(x, y);
    const __m128d b = _mm_setr_pd(y, 2);
    const __m128d numbers = _mm_max_pd(a, _mm_set1_pd(0));  // A computed NaN may have other bits.
    return as_words(_mm_cvtpd_epi32(a), _mm_cvttpd_epi32(a), _mm_set_epi64x(_mm_cvtsd_si64(a), _mm_cvttsd_si64(a)),
                    _mm_setr_epi32(_mm_cvtsd_si32(a), _mm_cvttsd_si32(a), 0, 0),
                    _mm_setr_epi32(_mm_comilt_sd(a, b), _mm_comile_sd(a, b), _mm_comigt_sd(a, b), _mm_ucomige_sd(a, b)),
                    _mm_min_sd(a, b), _mm_max_sd(a, b), _mm_min_pd(a, b), _mm_cmpunord_sd(a, b), _mm_cmpngt_sd(a, b),
                    _mm_cvtpd_ps(numbers), _mm_cvtsd_ss(_mm_set1_ps(7), numbers), _mm_sqrt_sd(b, numbers));
  });
}

[[gnu::target("sse4.1")]] auto rounded_by_sse4(float x, float y) {
  const __m128 a = _mm_max_ps(_mm_setr_ps(x, y, -0.5F, 3.5F), _mm_set1_ps(-1e35F));
  const __m128d wide = _mm_cvtps_pd(a);
  return as_words(_mm_floor_ps(a), _mm_round_ps(a, _MM_FROUND_NINT), _mm_ceil_ss(_mm_set1_ps(7), a),
                  _mm_round_pd(wide, _MM_FROUND_TRUNC), _mm_round_sd(_mm_set1_pd(7), wide, _MM_FROUND_NEARBYINT),
                  _mm_packus_epi32(_mm_cvtps_epi32(a), _mm_set1_epi32(65536)));
}

[[gnu::target("avx")]] auto converted_by_avx(float x, float y) {
  const __m256 a = _mm256_setr_ps(x, y, 1, 2, 3, 4, y, x);
  const __m256 b = _mm256_set1_ps(y);
  const __m256 least = _mm256_max_ps(_mm256_min_ps(a, b), _mm256_set1_ps(-9));  // A GPU may change a NaN's bits.
  using lanes = std::array<int, 8>;
  return std::array{__builtin_bit_cast(lanes, _mm256_cvtps_epi32(a)), __builtin_bit_cast(lanes, least),
                    __builtin_bit_cast(lanes, _mm256_cmp_ps(a, b, _CMP_GE_OQ)),
                    __builtin_bit_cast(lanes, _mm256_cmp_ps(a, b, _CMP_EQ_UQ))};
}

TEST(X86, Sse4AndAvx) {
  if (__builtin_cpu_supports("avx") == 0) GTEST_SKIP() << "this processor has no AVX to compare with";
  check_pairs<float>([](float x, float y) { return rounded_by_sse4(x, y); });
  check_pairs<float>([](float x, float y) { return converted_by_avx(x, y); });
}

#endif

}  // namespace
