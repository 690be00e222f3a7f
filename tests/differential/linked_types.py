"""The kinds of data that linked.py nests inside each other.

Each is C++ text for a type `type_T` over inner types `type_A` and `type_B`, and the bodies of its functions:

    void grow_T(type_T& x, host& h)               gives it new contents
    void walk_T(type_T& x, host& h)               visits all that it holds, to change or to hash it
    u32  read_T(const type_T& x, u32 k)           reads some part, chosen by k
    void write_T(type_T& x, u32 k, u32 v)         changes some part

The last two run in the body. A write stays within what `x` alone can reach. In the text, `<<a|b>>` is a random
choice, `$int` an integer type, `$pad` some members that nothing uses, and `$k` a small number.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Form:
    declaration: str
    grow: str
    walk: str
    read: str
    write: str = ""
    helpers: tuple = ()  # Each is a function's signature and its body.
    members: tuple = ()  # The same, for members that `declaration` has declared.
    aliases: bool = False  # It points into the cells, which a body also reaches by their own name.
    is_shared: bool = False  # Several slots hold the same inner value, so that must not alias.


NUMBER = Form(
    "using type_T = $int;",
    "x = type_T(h.bits());",
    "h.visit(x);",
    "return u32(x) ^ k;",
    "x = type_T(<<v|u32(x) + v|u32(x) * 3 ^ k>>);",
)
REAL = Form(
    "using type_T = <<float|double>>;",
    "x = h.below(999) / 8.0f;",
    "h.visit(x);",
    "return u32(x * 8) + k;",
    "x = x / 4 + u8(v);",
)
TEXT = Form(
    "using type_T = std::string;",
    "x.assign(1 + h.below(30), char('a' + h.below(26)));",
    'if (h.edits()) x += "and a little more"; for (char& each : x) h.visit(each);',
    "return u8(x[k % x.size()]) + x.size();",
    "x[k % x.size()] = char(v);",
)
CELL = Form(
    "using type_T = u32*;",
    "x = h.cells + h.below(4);",
    "h.visit(*x);",
    "return *x + k;",
    "*x <<=|+=|^=>> v;",
    aliases=True,
)
CELL_SPAN = Form(
    "using type_T = std::span<u32>;",
    "x = {h.cells + h.below(2), 1 + h.below(3)};",
    "for (u32& each : x) h.visit(each);",
    "<<return x[k % x.size()];|for (u32 each : x) k = k * 3 + each; return k;>>",
    "<<x.back() += v;|for (u32& each : x) each ^= v++;>>",
    aliases=True,
)

# A signature has a type of the program's own, as the programs of a batch would otherwise share their targets.
TARGETS = (
    ("u32 first_T(word a, u32 b)", "return a.bits * $k + b;"),
    ("u32 second_T(word a, u32 b)", "return std::rotl(a.bits, $k) ^ b;"),
    ("u32 third_T(word a, u32 b)", "for (u32 k = b % 4; k > 0; --k) a.bits += a.bits >> 3; return a.bits;"),
)
FUNCTION_POINTER = Form(
    "using type_T = u32 (*)(word, u32);",
    "x = std::array<type_T, 4>{first_T, second_T, third_T, nullptr}[h.below(4)];",
    "h.note(x ? x({1}, 2) : 0);",
    "return x ? x({k}, $k) + <<0|(x == second_T)>> : k;",
    "<<||x = v & 1 ? first_T : third_T;>>",
    TARGETS,
)
MEMBER_POINTER = Form(
    """struct type_T { $pad u32 value; u32 (type_T::*step)(word) const;
      u32 up(word) const; u32 down(word) const; };""",
    "x.value = h.bits(); x.step = h.below(2) ? &type_T::up : &type_T::down;",
    "h.visit(x.value);",
    "return (x.*x.step)({k});",
    "x.value += v;",
    members=(
        ("u32 type_T::up(word a) const", "return value + a.bits;"),
        ("u32 type_T::down(word a) const", "return value * $k - a.bits;"),
    ),
)
FUNCTION = Form(
    "using type_T = std::function<u32(word, u32)>;",
    """switch (const u32 seed = h.bits(); h.below(5)) {
      case 0: x = nullptr; break;
      case 1: x = <<first_T|second_T|third_T>>; break;
      case 2: x = [seed](word a, u32 b) { return a.bits ^ seed ^ b; }; break;
      case 3: x = [all = std::array<u32, 7>{seed, 2, h.bits()}](word a, u32 b) { return all[a.bits % 7] + b; }; break;
      default: x = [all = std::vector<u32>(1 + seed % 5, seed)](word a, u32) { return all[a.bits % all.size()]; };
    }""",
    "h.note(x ? x({1}, 2) : 0);",
    "return x ? x({k}, $k) : 1;",
    helpers=TARGETS,
)

STRUCT = Form(
    "struct type_T { $pad type_A a; $pad type_B b; $pad };",
    "grow_A(x.a, h); grow_B(x.b, h);",
    "walk_A(x.a, h); walk_B(x.b, h);",
    "return <<k & 1 ? read_A(x.a, k / 2) : read_B(x.b, k / 2)|read_B(x.b, read_A(x.a, k))|read_B(x.b, k)>>;",
    "<<if (k & 1) write_A(x.a, k / 2, v); else write_B(x.b, k / 2, v);|write_B(x.b, k, v + read_A(x.a, k));>>",
)
ARRAY = Form(
    "using type_T = std::array<type_A, <<2|3>> >;",
    "for (auto& each : x) grow_A(each, h);",
    "for (auto& each : x) walk_A(each, h);",
    "return read_A(x[k % x.size()], k / 3);",
    "write_A(x[k % x.size()], k / 3, v);",
)
VECTOR = Form(
    "using type_T = std::vector<type_A>;",
    "x = type_T(h.length(sizeof(type_A))); for (auto& each : x) grow_A(each, h);",
    "if (h.edits()) grow_A(x.emplace_back(), h); for (auto& each : x) walk_A(each, h);",
    """<<return x.empty() ? k : read_A(x[k % x.size()], k / 3);|return x.empty() ? 0 : read_A(x.back(), k);|
      for (const auto& each : x) k = k * 3 + read_A(each, k); return k;>>""",
    "<<if (!x.empty()) write_A(x[k % x.size()], k / 3, v);|for (auto& each : x) write_A(each, k, v++);>>",
)
DEQUE = replace(VECTOR, declaration="using type_T = std::deque<type_A>;")
ROW = Form(
    "using type_T = type_A*; constexpr u32 length_T = <<1|2|3|5>>;",
    "h.drop(x); x = h.make<type_A>(length_T); for (u32 j = 0; j < length_T; ++j) grow_A(x[j], h);",
    "for (u32 j = 0; j < length_T; ++j) walk_A(x[j], h);",
    "<<return read_A(x[k % length_T], k / 3);|for (u32 j = 0; j < length_T; ++j) k += read_A(x[j], j); return k;>>",
    "<<write_A(x[k % length_T], k / 3, v);|for (u32 j = 0; j < length_T; ++j) write_A(x[j], k, v + j);>>",
)
RANGE = Form(
    "struct type_T { $pad type_A* begin = nullptr; type_A* end = nullptr; };",
    """const u32 size = h.length(sizeof(type_A)), skipped = h.below(2);
      x.begin = h.make<type_A>(size + skipped) + skipped; x.end = x.begin + size;
      for (type_A* at = x.begin; at != x.end; ++at) grow_A(*at, h);""",
    "for (type_A* at = x.begin; at != x.end; ++at) walk_A(*at, h);",
    """<<for (const type_A* at = x.begin; at != x.end; ++at) k += read_A(*at, k); return k;|
      return x.begin == x.end ? 3 : read_A(x.end[-1], k) + u32(x.end - x.begin);>>""",
    "if (x.begin < x.end) write_A(*(x.end - 1 - k % (x.end - x.begin)), k / 3, v);",
)
UNIQUE = Form(
    "using type_T = std::unique_ptr<type_A>;",
    "x = h.below(4) ? std::make_unique<type_A>() : nullptr; if (x) grow_A(*x, h);",
    "if (x) walk_A(*x, h);",
    "return x ? read_A(*x, k) : k + 1;",
    "if (x) write_A(*x, k, v);",
)
OWNED = replace(
    UNIQUE,
    declaration="using type_T = std::shared_ptr<type_A>;",
    grow="x = h.below(4) ? <<std::make_shared<type_A>()|type_T(new type_A())>> : nullptr; if (x) grow_A(*x, h);",
)
OPTIONAL = replace(
    UNIQUE,
    declaration="using type_T = std::optional<type_A>;",
    grow="if (h.below(3)) grow_A(x.emplace(), h); else x.reset();",
)
SHARED = replace(
    OWNED,
    grow="""auto& last = h.last_made[&typeid(type_T)];
      if (!last || !h.below(3)) { x = std::make_shared<type_A>(); grow_A(*x, h); last = x; }
      x = std::static_pointer_cast<type_A>(last);""",
    write="",
    is_shared=True,
)
DOUBTFUL = Form(
    "struct type_T { type_A* target = nullptr; $pad bool is_valid = false; };",
    """x.is_valid = h.below(2); x.target = x.is_valid ? h.make<type_A>(1) : static_cast<type_A*>(h.dangling());
      if (x.is_valid) grow_A(*x.target, h);""",
    "if (x.is_valid && h.edits()) { h.drop(x.target); x.is_valid = false; } if (x.is_valid) walk_A(*x.target, h);",
    "return x.is_valid ? read_A(*x.target, k) : k * 5;",
    "if (x.is_valid) write_A(*x.target, k, v);",
)
VARIANT = Form(
    "using type_T = std::variant<type_A, type_B>;",
    "if (h.below(2)) grow_A(x.emplace<0>(), h); else grow_B(x.emplace<1>(), h);",
    "if (x.index() == 0) walk_A(std::get<0>(x), h); else walk_B(std::get<1>(x), h);",
    "return x.index() == 0 ? read_A(*std::get_if<0>(&x), k) : read_B(std::get<1>(x), k);",
    "if (auto* held = std::get_if<1>(&x)) write_B(*held, k, v);",
)

CHAIN = Form(
    "struct link_T { $pad link_T* next = nullptr; $pad type_A value{}; }; using type_T = link_T*;",
    "x = nullptr; for (u32 j = h.below(6); j > 0; --j) push_T(x, h);",
    "if (h.edits()) push_T(x, h); for (link_T* at = x; at; at = at->next) walk_A(at->value, h);",
    """<<for (const link_T* at = x; at; at = at->next) k = k * 3 + read_A(at->value, k); return k;|
      return x ? read_T(x->next, k + 1) * 3 + read_A(x->value, k) : k;>>""",
    """<<for (link_T* at = x; at; at = at->next) write_A(at->value, k, v++);|
      link_T** at = &x; for (u32 j = k % 3; j > 0 && *at; --j) at = &(*at)->next; if (*at) write_A((*at)->value, k, v);|
      link_T* done = nullptr; while (x) { link_T* rest = x->next; x->next = done; done = x; x = rest; } x = done;>>""",
    (
        (
            "void push_T(type_T& x, host& h)",
            "link_T* made = h.make<link_T>(1); made->next = x; x = made; grow_A(x->value, h);",
        ),
    ),
)
RING = Form(
    "struct link_T { link_T* before; type_A value{}; $pad link_T* after; }; using type_T = link_T*;",
    """const u32 size = 1 + h.below(4); link_T* all = h.make<link_T>(size);
      for (u32 j = 0; j < size; ++j) {
        all[j].after = all + (j + 1) % size; all[j].after->before = all + j; grow_A(all[j].value, h);
      }
      x = all + h.below(size);""",
    "link_T* at = x; do walk_A(at->value, h); while ((at = at->after) != x);",
    "const link_T* at = x; do k += read_A(at->value, k); while ((at = at-><<before|after>>) != x); return k;",
    "write_A((k & 1 ? x->before->before : x->after)->value, k / 2, v);",
)
LIST = Form(
    "using type_T = std::<<list|forward_list>><type_A>;",
    "x = type_T(h.below(5)); for (auto& each : x) grow_A(each, h);",
    "if (h.edits()) { x.emplace_front(); grow_A(x.front(), h); } for (auto& each : x) walk_A(each, h);",
    "for (const auto& each : x) k = k * 5 + read_A(each, k); return k;",
    "<<if (!x.empty()) write_A(x.front(), k, v);|for (auto& each : x) write_A(each, k++, v);>>",
)
TREE = Form(
    """struct node_T; using type_T = std::<<unique|shared>>_ptr<node_T>;
      struct node_T { $pad type_T low; u8 key; type_A value{}; type_T high; node_T* parent; };""",
    "x = nullptr; for (u32 j = h.below(7); j > 0; --j) insert_T(x, h);",
    "if (h.edits()) insert_T(x, h); walk_below_T(x.get(), h);",
    """<<return x ? read_T(x->low, k) * 3 + read_A(x->value, k) + read_T(x->high, k + 1) * 5 : 1;|
      const node_T* at = find_T(x.get(), k); return at ? read_A(at->value, k) : 2;|
      for (const node_T* at = find_T(x.get(), k); at; at = at->parent) k = k * 3 + at->key; return k;|
      const node_T* stack[16]; int size = 0; if (x) stack[size++] = x.get();
      while (size > 0) {
        const node_T* at = stack[--size]; k += read_A(at->value, k);
        if (at->low) stack[size++] = at->low.get();
        if (at->high) stack[size++] = at->high.get();
      }
      return k;>>""",
    """<<if (node_T* at = find_T(x.get(), k)) write_A(at->value, k / 3, v);|
      if (!x) return; write_T(x->high, k, v + 1); write_A(x->value, k, v); write_T(x->low, k, v * 3);>>""",
    (
        (
            "void insert_T(type_T& x, host& h)",
            """const u8 key = h.below(12); node_T* parent = nullptr; type_T* at = &x;
              while (*at && (*at)->key != key) {
                parent = at->get(); at = key < parent->key ? &parent->low : &parent->high;
              }
              if (!*at) *at = type_T(new node_T());
              (*at)->key = key; (*at)->parent = parent; grow_A((*at)->value, h);""",
        ),
        (
            "void walk_below_T(node_T* at, host& h)",
            "if (at) { walk_below_T(at->low.get(), h); walk_A(at->value, h); walk_below_T(at->high.get(), h); }",
        ),
        (
            "node_T* find_T(node_T* at, u32 k)",
            """<<while (at && at->key != k % 12) at = (k % 12 < at->key ? at->low : at->high).get(); return at;|
              return !at or at->key == k % 12 ? at : find_T(k % 12 < at->key ? at->low.get() : at->high.get(), k);>>""",
        ),
    ),
)
MAP = Form(
    "using type_T = std::<<map|unordered_map>><<<int|u64|u8>>, type_A>;",
    "x.clear(); for (u32 j = h.below(7); j > 0; --j) grow_A(x[h.below(10)], h);",
    """if (h.edits()) grow_A(x[h.below(10)], h);
      if (h.edits()) x.erase(h.below(10));
      for (auto& [key, each] : x) { h.note(key); walk_A(each, h); }""",
    """<<const auto found = x.find(k % 10); return found == x.end() ? x.size() : read_A(found->second, k / 3);|
      return x.<<count|contains>>(k % 10) ? read_A(x.at(k % 10), k / 3) : 7;|
      for (const auto& [key, each] : x) k = k * 3 + key + read_A(each, k); return k;>>""",
    "if (const auto found = x.find(k % 10); found != x.end()) write_A(found->second, k / 3, v);",
)


def hierarchy(between, first_bases, second_bases, has_children):
    """A base with two or three classes below it. `between` declares what else their lists of bases name."""
    overrides = "u32 read(word) const override; void write(word, u32) override; void walk(host&) override;"
    group = f"struct group_T : base_T {{ std::vector<type_T> parts; {overrides} }};"
    members = [
        ("u32 base_T::weight(word k) const", "return own + k.bits;"),
        ("u32 one_T::read(word k) const", "return read_A(a, k.bits) + weight(k);"),
        ("void one_T::write(word k, u32 v)", "write_A(a, k.bits, v); own += v;"),
        ("void one_T::walk(host& h)", "h.visit(own); walk_A(a, h);"),
        ("u32 two_T::read(word k) const", "return read_B(b, k.bits) ^ <<own|weight(k)>>;"),
        ("u32 two_T::weight(word k) const", "return base_T::weight(k) * $k;"),
        ("void two_T::write(word k, u32 v)", "write_B(b, k.bits, v);"),
        ("void two_T::walk(host& h)", "h.visit(own); walk_B(b, h);"),
    ]
    group_members = [
        ("u32 group_T::read(word k) const", "for (const auto& each : parts) k.bits += each->read(k); return k.bits;"),
        ("void group_T::write(word k, u32 v)", "for (auto& each : parts) each->write(k, v++);"),
        ("void group_T::walk(host& h)", "for (auto& each : parts) each->walk(h);"),
    ]
    grow_group = """if (depth < 3 && !h.below(3)) {
        auto* made = new group_T(); made->parts.resize(h.below(3));
        for (auto& each : made->parts) each = make_T(h, depth + 1);
        return type_T(made);
      }"""
    make = """if (h.below(2)) { auto* made = new one_T(); grow_A(made->a, h); return type_T(made); }
      auto* made = new two_T(); grow_B(made->b, h); return type_T(made);"""
    return Form(
        f"""struct base_T {{ virtual ~base_T() = default; virtual u32 read(word) const = 0; $pad u32 own = $k;
          virtual void write(word, u32) = 0; virtual void walk(host&) = 0; virtual u32 weight(word) const; }};
        using type_T = std::<<unique|shared>>_ptr<base_T>; {between}
        struct one_T : {first_bases} {{ $pad type_A a{{}}; {overrides} }};
        struct two_T <<|final>> : {second_bases} {{ type_B b{{}}; {overrides} u32 weight(word) const override; }};
        {group * has_children}""",
        "x = make_T(h, 0);",
        "x->walk(h);",
        "return x->read({k})<<| + x->weight({k})| + x->own>>;",
        "x->write({k}, v);",
        (("type_T make_T(host& h, int depth)", grow_group * has_children + make),),
        tuple(members + group_members * has_children),
    )


SIDE = "struct side_T { virtual ~side_T() = default; virtual int other() const { return 1; } $pad u64 first = 5; };"
DIAMOND = "struct left_T : virtual base_T { $pad u16 left = 1; }; struct right_T : virtual base_T { u64 right = 2; };"
BASES = [
    ("", "base_T", "base_T"),
    ("", "base_T", "one_T"),
    (SIDE, "side_T, base_T", "base_T, side_T"),
    (SIDE, "virtual base_T", "side_T, virtual base_T"),
    (DIAMOND, "left_T, right_T", "right_T"),
]
HIERARCHIES = [hierarchy(*bases, has_children) for bases in BASES for has_children in (False, True)]

# With their weights.
LEAVES = {
    NUMBER: 10, REAL: 3, TEXT: 1, CELL: 2, CELL_SPAN: 1.5, FUNCTION_POINTER: 1.5, MEMBER_POINTER: 0.4, FUNCTION: 1.2,
}  # fmt: skip
HOLDERS = {
    STRUCT: 7, ARRAY: 1, VECTOR: 7, DEQUE: 0.5, ROW: 6, RANGE: 2, UNIQUE: 2, OWNED: 1.5, OPTIONAL: 0.7, SHARED: 1.5,
    DOUBTFUL: 2.5, VARIANT: 0.6, CHAIN: 3, RING: 1, LIST: 1.2, TREE: 3.5, MAP: 3,
} | dict.fromkeys(HIERARCHIES, 0.7)  # fmt: skip
