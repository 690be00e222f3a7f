"""A seeded generator of loop bodies over harness.hpp's data, with nothing undefined in them."""

import random

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]

# {e} is an integer of any type, {r} a real, {c} a condition, {t} an integer type and {u} an unsigned one.
EXPRESSIONS = [
    "(u64({e}) + u64({e}))", "(u32({e}) - u32({e}))", "(u64({e}) * u64({e}))", "(u32({e}) * {k}u)", "({t}({e}) ^ {e})",
    "({e} & {e})", "({e} | {k})", "(~{e})", "{t}({e})", "(u64({e}) << ({e} & 63))", "(i32({e}) >> ({e} & 31))",
    "(u64({e}) / (u64({e}) | 1))", "(i64(i32({e})) / (i16({e}) | 1))", "(i32({e}) % (u8({e}) + 1))",
    "(i16({e}) * i8({e}))", "({c} ? i64({e}) : i64({e}))", "int({c})", "std::min<{t}>({e}, {e})",
    "std::max<{t}>({e}, {e})", "std::clamp<i32>({e}, -{k}, {k})", "std::abs(i32(i16({e})))",
    "std::rotl({u}({e}), i8({e}))", "std::popcount({u}({e}))", "std::countl_zero({u}({e}))",
    "std::countr_zero({u}({e}))", "std::bit_width({u}({e}))", "std::bit_floor({u}({e}))",
    "std::midpoint<{t}>({e}, {e})", "std::gcd(u16({e}), u16({e}))", "__builtin_bswap32({e})", "__builtin_bswap64({e})",
    "__builtin_bitreverse16({e})", "u64((unsigned __int128)u64({e}) * u64({e}) >> ({e} & 127))",
    "u64(((__int128)i64({e}) << 9) / (i32({e}) | 1))", "i64({r})", "std::lround({r})",
    "std::bit_cast<u32>(float({r}) + 0.0f)", "std::accumulate(own.begin(), own.begin() + ({e} & 3), u32({k}))",
    "std::count(own.begin(), own.end(), u32({e}))", "(std::max_element(own.begin(), own.end()) - own.begin())",
    "(std::lower_bound(table, table + 7, u8({e})) - table)", "maybe.value_or({e})",
    "std::get<1>(std::minmax({{u32({e}), u32({e}), 9u}}))", "table[u32({e}) % 7]",
    "(std::tuple(i8({e}), u16({e})) < std::tuple(i8({e}), u16({e})))", "[&](auto v) {{ return u32(v) ^ *p; }}({e})",
    "(p == &own[{s}])", "({c} ? d.words : d.out_words).size()", "std::max(*p, d.words[{x}])",
]  # fmt: skip
LEAVES = [
    "i", "{k}", "{K}", "{v}", "{v}", "{v}", "d.stride", "d.words[{x}]", "d.bytes[{x}]", "view[{x}]", "raw[{a}]", "*p",
    "own[{s}]", "+d.cells[{x}].{f}", "+part.{f}", "+q->{f}", "d.out_words[{o}]", "+d.out_cells[{o}].{f}",
]  # fmt: skip
REALS = [
    "tame({r} + {r})", "tame({r} - {r})", "tame({r} * {r})", "({r} / (std::abs({r}) + 1))", "std::sqrt(std::abs({r}))",
    "-{r} * 1", "std::floor({r})", "std::rint({r})", "float({r})", "double({r})", "std::min<double>({r}, {r})",
    "tame(float({e}))", "tame(double({e}))", "({c} ? {r} : {r})", "std::fmod({r}, 7.5f)",
]  # fmt: skip
REAL_LEAVES = ["real", "d.reals[{x}]", "q->real", "part.real", "{k}.25f", "0.{k}"]
CONDITIONS = [
    "({t}({e}) < {t}({e}))", "({e} & 1)", "(u8({e}) >= {k})", "({r} <= {r})", "({c} && {c})", "({c} || !{c})",
    "(i > {k})", "(i % 3 == 1)", "(i + d.stride < d.last)", "maybe.has_value()", "std::cmp_less(i64({e}), u32({e}))",
]  # fmt: skip
SIMPLE_CONDITIONS = ["(i < {k})", "(i & 1)", "(d.stride == 2)", "(d.bytes[i] > 0)", "({v} & 2)"]
AFFINE = [
    "i",
    "i + {s}",
    "i - {s}",
    "2 * i + 1",
    "i * d.stride",
    "d.last - i",
    "std::max(i - 20, 0)",
    "i / 2",
    "i % 7",
    "{k}",
]
INDIRECT = ["u32({e}) % 1024", "u8({e})", "d.words[i] & 1023"]
FIELDS = ["tag", "pair[0]", "pair[i & 1]", "low", "high", "wide"]
STATEMENTS = [
    "{v} = {e};", "{v} ^= {e};", "real = {r};", "own[{s}] = {e};", "own[{e} & 3] += u32({e});", "*p = {e};",
    "part.{f} = {e};", "p = {c} ? &own[{e} & 3] : &d.out_words[{o}];", "p = &word;", "q = {c} ? &part : &d.cells[{x}];",
    "q = &d.out_cells[{o}];", "part = d.cells[{x}];", "{{ const cell copy = *q; d.out_cells[{o}] = copy; }}",
    "d.out_cells[{o}].{f} = {e};", "d.out_cells[{o}].real = {r};", "d.out_words[{o}] = {e};",
    "d.out_words[{o}] += u32({e});", "std::swap(*p, own[{s}]);", "std::sort(own.begin(), own.end());",
    "std::reverse(own.begin(), own.begin() + ({e} & 3));",
    "std::rotate(own.begin(), own.begin() + ({e} & 3), own.end());", "std::copy_n(&d.words[{a}], 4, own.begin());",
    "std::fill_n(&d.out_words[{m}], {e} & 3, u32({e}));", "std::memcpy(&d.out_words[{m}], own.data(), 4 * ({s} + 1));",
    "std::memcpy(&part.wide, &d.bytes[{x} / 2], 1 + ({e} & 7));", "maybe = u16({e});", "maybe.reset();",
    "std::tie(word, part.tag) = std::pair(u32({e}), u8({e}));", "if ({c} && {c}) return;",
    "for (int j = 0; j < d.stride + {s}; ++j) word += d.words[i * 2 + j];",
    "for (int j = {s}; j < 4; ++j) d.out_words[{m} + j] = word + j;",
]  # fmt: skip
BLOCKS = [
    "if ({c}) {{ {b} }}", "if ({c}) {{ {b} }} else {{ {b} }}",
    "for (int n = u8({e}) % 5; n > 0; --n) {{ {b} if ({c}) continue; {b} if ({c}) break; }}",
    "{{ int n = 0; do {{ {b} }} while (++n < 3 && {c}); }}", "for (u32& each : own) {{ each += u32({e}); {b} }}",
    "switch ({e} & 7) {{ case 0: {{ {b} }} case 3: {{ {b} }} break; case 4: break; default: {{ {b} }} }}",
    "[&] {{ {b} }}();",
]  # fmt: skip


class Generator(dict):
    """Fills in each place of a form afresh."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.depth = self.nesting = 0
        self.slots = self.random.choice(["4 * i", "4 * (d.last - i)", "4 * i + 8"])

    def expand(self, forms, leaves=None, deepest=2):
        self.depth += 1
        is_leaf = leaves and (self.depth > deepest + 1 or self.random.random() < 0.3)
        text = self.random.choice(leaves if is_leaf else forms).format_map(self)
        self.depth -= 1
        return text

    def block(self, most):
        self.nesting += 1
        kinds = [BLOCKS if self.nesting < 3 and self.random.random() < 0.3 else STATEMENTS for _ in range(most)]
        text = " ".join(self.random.choice(kind).format_map(self) for kind in kinds)
        self.nesting -= 1
        return text

    def __missing__(self, key):
        choice = self.random.choice
        match key:
            case "e":
                return self.expand(EXPRESSIONS, LEAVES)
            case "r":
                return f"({self.expand(REALS, REAL_LEAVES)})"
            case "c":
                return self.expand(CONDITIONS, SIMPLE_CONDITIONS)
            case "x":
                return f"({self.expand(AFFINE + INDIRECT, AFFINE)})"
            case "a":
                return self.expand(AFFINE)
            case "b":
                return self.block(choice([1, 2]))
            case "m":
                return self.slots
            case "o":
                return f"{self.slots} + {self.expand(['{s}', '({e} & 3)'], ['{s}'])}"
            case "t":
                return choice(INTEGERS)
            case "u":
                return choice(INTEGERS[::2])
            case "v":
                return choice("abc")
            case "f":
                return choice(FIELDS)
            case "s":
                return choice("0123")
            case "k":
                return self.random.randrange(1, 100)
            case "K":
                return choice(["0x80000000u", "(-1)", "0x7fffffffffffffffl", "0", "255", "65536"])
        raise KeyError(key)  # fmt: skip


def generate(seed):
    """A namespace's contents, with `run`."""
    fill = Generator(seed)
    statements = "\n    ".join(fill.block(1) for _ in range(fill.random.randrange(3, 9)))
    return f"""
void run(data& d, bool is_serial) {{
  const std::span<const u32> view(d.words);
  const i8* raw = d.bytes.data();
  const auto body = [&, raw, view](int i) {{
    static constexpr u8 table[] = {{2, 3, 17, 64, 65, 130, 251}};
    {fill["t"]} a = d.words[i]; {fill["t"]} b = i; {fill["t"]} c = d.bytes[i];
    u32 word = i; double real = i; u32* p = &word;
    std::array<u32, 4> own{{u32(a), 7, u32(c), u32(i)}};
    std::optional<u16> maybe;
    cell part{{}}; const cell* q = &part;
    {statements}
    d.sums[i] = u64(a) + 3 * u64(b) + 5 * u64(c) + 7 * word + 11 * u64(i64(real * 64)) + *p + maybe.value_or(1) +
                q->wide + part.tag + part.high + part.pair[1] + (own[0] ^ 3 * own[1] ^ 5 * own[2] ^ 7 * own[3]);
  }};
  RUN_LOOP(d.first, d.last, body);
}}"""
