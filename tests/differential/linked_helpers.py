"""Functions for linked.py that recurse, take scratch memory, or keep a table of their own.

Each ends in a pure `u32 helper_T(u32 a, u32 b)`. The text has the marks that linked_types.py describes.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Helper:
    body: str
    declaration: str = ""
    helpers: tuple = ()  # Each is a function's signature and its body.
    statics: str = ""  # These go to the file that has `body` and `change`.
    change: str = ""  # The host runs this between calls, with `h`.


RECURSIONS = [
    Helper(
        "return deep_T(a % <<9|40|100>>, b);",
        helpers=(("u32 deep_T(u32 n, u32 b)", "return n == 0 ? b : deep_T(n - 1, b + n) * $k + <<n|(b ^ n)>>;"),),
    ),
    Helper(
        "u32 count = 0; const u32 total = fork_T(a % 6, b, count); return total + count * 1000;",
        helpers=(
            (
                "u32 fork_T(u32 n, const u32& b, u32& count)",
                """++count; if (n < 2) return b + n;
                  u32 own = b * $k; const u32 left = fork_T(n - 1, own, <<count|own>>);
                  return left * 3 + fork_T(n - 2, <<b|left|own>>, count) + own;""",
            ),
        ),
    ),
    Helper(
        """const parcel_T made = pass_T({$k, 1.5f, {a, b, 3}}, a % 5);
          return made.tag + u32(made.real) + made.all[b % 3];""",
        "struct parcel_T { $int tag; <<float|double>> real; u32 all[<<3|3|9>>]; };",
        (
            (
                "parcel_T pass_T(<<parcel_T|const parcel_T&>> given, u32 n)",
                """if (n == 0) return given;
                  parcel_T next = given; next.all[n % 3] += given.all[0]; next.real += n;
                  parcel_T back = pass_T(next, n - 1);
                  <<|if (n & 1) back = pass_T(back, n / 2);>>
                  back.tag ^= next.all[1]; back.all[2] += given.all[n % 3]; return back;""",
            ),
        ),
    ),
    Helper(
        "const pair_T made = halve_T(a % 50, b); return made.low * 3 + u32(made.high);",
        "struct pair_T { u32 low; <<u32|u64|u8|float|double>> high; };",
        (
            (
                "pair_T halve_T(u32 n, u32 b)",
                """if (n < 8) return {n + b, 1};
                  pair_T left = halve_T(n / 2, b); const pair_T right = halve_T(n - n / 2, left.low);
                  left.low ^= right.low * $k; left.high += right.high; return left;""",
            ),
        ),
    ),
    Helper(
        "u64 sum = b; return ping_T(a % 12, sum) + u32(sum >> 3);",
        helpers=(
            (
                "u32 ping_T(u32 n, u64& sum)",
                "sum = sum * 5 + n; return n == 0 ? 1 : u32(pong_T(&sum, n - 1, 0.5f)) + n;",
            ),
            (
                "double pong_T(u64* sum, int n, float step)",
                """if (n <= 0) return step;
                  *sum ^= $k;
                  return n % 3 == 0 ? pong_T(sum, n - 2, step * 2) + step : u8(ping_T(n / 2, *sum)) + step;""",
            ),
        ),
    ),
    Helper(
        "return climb_T(nullptr, a % 7, b);",
        "struct scope_T { const scope_T* outer; u32 values[3]; };",
        (
            (
                "u32 climb_T(const scope_T* outer, u32 n, u32 b)",
                """scope_T own{outer, {n, b, $k}}; own.values[b % 3] += n;
                  if (n > 0) return climb_T(&own, n - 1, b * 7 + 1) + own.values[n % 3];
                  for (const scope_T* at = &own; at; at = at->outer) b = b * 3 + at->values[b % 3];
                  return b;""",
            ),
        ),
    ),
    Helper(
        """u32 all[9]; for (u32& each : all) each = (a = a * 77 + b) >> 20;
          sort_T(all, all + 2 + b % 8); return all[0] + 3 * all[4] + 5 * all[a % 9];""",
        helpers=(
            (
                "void sort_T(u32* first, u32* last)",
                """if (last - first < 2) return;
                  u32* cut = first;
                  for (u32* at = first + 1; at != last; ++at) if (*at < *first) std::swap(*at, *++cut);
                  std::swap(*first, *cut); sort_T(first, cut); sort_T(cut + 1, last);""",
            ),
        ),
    ),
    Helper(
        """const auto count = [&](const auto& self, u32 n) -> u32 {
            b += n; u32 sum = 1; for (u32 j = 0; j < n; ++j) sum += self(self, j) * (j + $k); return sum;
          };
          const u32 total = count(count, a % 5); return total + b;"""
    ),
]

SCRATCH = [
    Helper(
        """std::vector<$int> all<<|(b % 4)|(3, 9)>>; for (u32 j = a % 20; j > 0; --j) all.push_back(b * j);
          <<|std::sort(all.begin(), all.end());|all.resize(b % 9);|all.insert(all.begin(), 4);|
            auto copy = all; all.clear(); all.swap(copy);>>
          for (auto each : all) a = a * 3 + each; return a;"""
    ),
    Helper(
        """const u32 size = 1 + a % 24; auto* all = new <<u32|u8|u64>>[size]<<|()>>;
          for (u32 j = 0; j < size; ++j) all[j] = b + j * j;
          const u32 found = all[b % size]; delete[] all; return found;"""
    ),
    Helper(
        """const u32 size = 1 + a % 9; u32* all = static_cast<u32*>(<<std::malloc(4 * size)|std::calloc(size, 4)>>);
          for (u32 j = 0; j < size; ++j) all[j] = b ^ j;
          <<|all = static_cast<u32*>(std::realloc(all, 8 * size)); all[size] = 5; b += all[size];>>
          b += all[a % size]; std::free(all); return b;"""
    ),
    Helper(
        """item_T* head = nullptr; for (u32 j = a % 6; j > 0; --j) head = new item_T{head, b * j};
          while (head) { a = a * 5 + head->value; delete std::exchange(head, head->next); } return a;""",
        "struct item_T { item_T* next; u32 value; };",
    ),
    Helper(
        """std::vector<std::vector<u16>> rows(1 + a % 3);
          for (u32 j = 0; j < b % 8; ++j) rows[(a + j) % rows.size()].push_back(b + j);
          for (const auto& row : rows) for (u16 each : row) a = a * 3 + each; return a;"""
    ),
    Helper(
        """std::unique_ptr<tool_T> tool;
          if (a & 1) tool = std::make_unique<adder_T>(b); else tool = std::make_unique<tool_T>();
          adder_T local(a); return tool->use({b}) + (b & 2 ? local : *tool).use({a});""",
        """struct tool_T { virtual ~tool_T() = default; virtual u32 use(word a) const { return a.bits * $k; } };
          struct adder_T : tool_T {
            u32 step; adder_T(u32 by) : step(by) {} u32 use(word a) const override { return a.bits + step; }
          };""",
    ),
    Helper(
        "const std::vector<u32> all = gather_T(a % 4, b); return all[b % all.size()] + all.size();",
        helpers=(
            (
                "std::vector<u32> gather_T(u32 n, u32 b)",
                """if (n == 0) return {b, 1};
                  std::vector<u32> all = gather_T(n - 1, b * 3); all.push_back(all[0] + n); return all;""",
            ),
        ),
    ),
]

TABLES = [
    Helper("return table_T[a % 5] + b;", statics="static const u32 table_T[] = {$k, $k, $k, $k, $k};"),
    Helper(
        "return table_T[a % 8] * scale_T + b;",
        statics="static u32 table_T[8]; static u16 scale_T;",
        change="for (u32& each : table_T) each = h.bits(); scale_T = h.bits();",
    ),
    Helper(
        "return table_T[a % table_T.size()] ^ b;",
        statics="static std::vector<u32> table_T;",
        change="table_T.assign(1 + h.below(9), h.bits()); table_T.back() += 1;",
    ),
    Helper(
        "return steps_T[a % 3]({b}) + names_T[b % 2][a % 3];",
        statics="""static u32 twice_T(word a) { return a.bits * 2; }
          static u32 (*const steps_T[])(word) =
              {twice_T, [](word a) { return a.bits + $k; }, [](word a) { return ~a.bits; }};
          static const char* const names_T[] = {"one", "other"};""",
    ),
]
