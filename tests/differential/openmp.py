"""Generates OpenMP programs whose results the standard and libomp's static shares fix.

A loop's head gives each iteration its own `k`, below `cells`. A *feature* adds clauses, statements of the body, and
code before and after the loop. Some features are ones that Ferry must leave to the host.
"""

import random
from dataclasses import dataclass, field


@dataclass
class Feature:
    body: str
    clause: str = ""
    shared: str = ""  # declared before the region
    result: str = ""  # noted after it
    before: str = ""  # on each thread, before the loop
    after: str = ""


@dataclass
class Loop:
    heads: list
    index: str
    outside: str = ""
    features: list = field(default_factory=list)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.names = 0

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def chance(self, share):
        return self.random.random() < share

    def number(self, value):
        return self.pick([str(value), f"d.hidden({value})"])

    def value(self):
        terms = ["in[k]", "u32(k)", "in[(k * 7 + 3) % cells]", "d.in[order[k]]", "scale", "u32(int(reals[k]))"]
        return f"({self.pick(terms)} {self.pick('+^*-')} {self.pick(terms)})"

    def head(self, trips, outside):
        """A canonical loop, and its iteration's number."""
        name, step = self.name("i"), self.pick([1, 1, 1, 2, 3, 5])
        kind = self.pick(["int", "int", "int", "unsigned", "long", "std::size_t", "short"])
        first = self.random.randrange(6, 20) if kind in ("unsigned", "std::size_t") else self.random.randrange(-9, 9)
        declared = f"{kind} " if self.chance(0.7) else ""
        outside += [] if declared else [f"{kind} {name};"]
        end, bound = first + trips * step, lambda value: f"static_cast<{kind}>({self.number(value)})"
        stride = self.pick([f"++{name}", f"{name}++"]) if step == 1 else f"{name} += {self.number(step)}"
        tests = [f"{name} < {bound(end)}", f"{name} <= {bound(end - 1)}", f"{bound(end)} > {name}"]
        if self.chance(0.25):
            stride = f"--{name}" if step == 1 else f"{name} -= {step}"
            text = f"for ({declared}{name} = {bound(end)}; {name} > {bound(first)}; {stride})"
            return text, f"(int({name}) - ({first}) - {step}) / {step}"
        test = self.pick(tests + [f"{name} != {bound(end)}"] * (step == 1))
        return f"for ({declared}{name} = {bound(first)}; {test}; {stride})", f"(int({name}) - ({first})) / {step}"

    def loop(self):
        trips, name = self.pick([0, 1, 2, 3, 17, 64, 100, 131]), self.name("p")
        form = self.random.random()
        if form < 0.06:
            return Loop([f"for (const u32* {name} = in; {name} < in + {trips}; ++{name})"], f"int({name} - in)")
        if form < 0.12:
            head = f"for (auto {name} = d.in.begin(); {name} < d.in.begin() + {trips}; ++{name})"
            return Loop([head], f"int({name} - d.in.begin())")
        if form < 0.15:
            return Loop([f"for (const u32& {name} : d.in)"], f"int(&{name} - in)")
        if form < 0.19:
            heads = [f"for (int {name} = 0; {name} < {self.number(9)}; ++{name})", f"for (int q = 0; q <= {name}; ++q)"]
            return Loop(heads, f"{name} * 9 + q")
        heads, index, outside = [], "0", []
        depth = self.pick([1, 1, 1, 1, 2, 2, 3, 4])
        for _ in range(depth):
            own = trips if depth == 1 else self.pick([0, *[1, 2, 3, 4] * 4, *[9, 12] * 6 * (depth == 2)])
            text, number = self.head(own, outside)
            heads.append(text)
            index = f"({index}) * {own} + {number}"
        return Loop(heads, index, " ".join(outside))

    def plain_feature(self):
        v, x = self.name("v"), self.value()
        return self.pick(
            [
                Feature(f"out[k] += {x};"),
                Feature(f"d.out[k] ^= {x};"),
                Feature(f"other[order[k]] += {x};"),
                Feature(f"if ({x} % 3 == 0) out[k] = out[k] * 3 + 1;"),
                Feature(f"for (int j = 0; j < k % 4; ++j) out[k] += in[j] * {x};"),
                Feature(f"{v} = {x}; out[k] += {v} * {v};", f"private({v})", f"u32 {v};"),
                Feature(
                    f"for (int j = 0; j < 4; ++j) {v}[j] = in[j] + k; out[k] += {v}[{x} % 4];",
                    f"private({v})",
                    f"u32 {v}[4];",
                ),
                Feature(f"out[k] += std::max({v}, {x});", f"firstprivate({v})", f"u32 {v} = in[3];"),
                Feature(f"{v} = {x}; out[k] -= {v};", f"firstprivate({v})", f"u32 {v} = 1;"),
                Feature(f"out[k] += {v}[k % 3];", f"firstprivate({v})", f"std::vector<u32> {v}{{4, 5, in[0]}};"),
                Feature(
                    f"\n#pragma omp atomic\n{v}[{x} % 5] += k;", "", f"u32 {v}[5] = {{}};", f"{v}[0] * 3LL + {v}[4]"
                ),
                Feature(f"\n#pragma omp atomic\n{v} += reals[k];", "", f"double {v} = 1;", v),
            ]
        )

    def reduction(self):
        v, x = self.name("r"), self.value()
        op, identity = self.pick([("+", 5), ("*", 3), ("^", 9), ("|", 2), ("&", "~4U")])
        bins = f"{v}[0] * 7LL + {v}[2] * 3LL + {v}[4]"
        return self.pick(
            [
                Feature(f"{v} {op}= {x} | 1;", f"reduction({op} : {v})", f"u32 {v} = {identity};", v),
                Feature(f"if (k % 3) {v} += reals[k] * 2;", f"reduction(+ : {v})", f"double {v} = 7;", v),
                Feature(f"if (reals[k] > {v}) {v} = reals[k];", f"reduction(max : {v})", f"double {v} = -20;", v),
                Feature(f"{v} = std::min({v}, {x});", f"reduction(min : {v})", f"u32 {v} = ~0U;", v),
                Feature(f"{v} = {v} && {x} % 99 != 0;", f"reduction(&& : {v})", f"bool {v} = true;", v),
                Feature(f"{v} += k % 5;", f"reduction(+ : {v})", f"short {v} = 1;", v),
                Feature(
                    f"widen({v}, {{{x}, {x}}});",
                    f"reduction(widen : {v})",
                    f"span_of_values {v};",
                    f"{v}.low ^ {v}.high",
                ),
                Feature(f"{v}[{x} % 5] += k;", f"reduction(+ : {v})", f"u32 {v}[5] = {{1}};", bins),
                Feature(f"++{v}[2 + {x} % 3];", f"reduction(+ : {v}[2 : 3])", f"u32 {v}[6] = {{1}};", bins),
                Feature(
                    f"{v}[{x} % 5] ^= k;",
                    f"reduction(^ : {v}[ : {self.number(5)}])",
                    f"u32 {v}s[5] = {{}}; u32* {v} = {v}s;",
                    bins,
                ),
                Feature(
                    f"{v}[k % 5] = std::max({v}[k % 5], {x});", f"reduction(max : {v})", f"u32 {v}[5] = {{}};", bins
                ),
            ]
        )

    def last_value(self):
        v, x = self.name("l"), self.value()
        return Feature(f"{v} = {x}; out[k] += {v};", f"firstprivate({v}) lastprivate({v})", f"u32 {v} = 4;", v)

    def host_feature(self):
        v, x = self.name("h"), self.value()
        return self.pick(
            [
                Feature(f"\n#pragma omp critical\n{v} += {x};", "", f"u32 {v} = 0;", v),
                Feature(
                    f"{v}[omp_get_thread_num()] += {x};",
                    "",
                    f"u32 {v}[most_threads] = {{}};",
                    f"std::accumulate({v}, {v} + most_threads, 0U)",
                ),
                Feature(
                    f"{v}[0] = k; {v}[order[k] / cells] += 1; out[k] += {v}[0];",
                    f"firstprivate({v})",
                    f"std::vector<u32> {v}(2);",
                ),
            ]
        )

    def static_feature(self):
        """Its result depends on which thread gets an iteration."""
        v, x = self.name("s"), self.value()
        return self.pick(
            [
                Feature(f"out[k] += {v}++;", f"firstprivate({v})", f"u32 {v} = 3;"),
                Feature(f"out[k] += {v}; {v} = {x};", f"firstprivate({v})", f"u32 {v} = 3;"),
            ]
        )

    def thread_feature(self, is_static):
        """A variable of each thread's, which outlives the loop."""
        v, x = self.name("t"), self.value()
        slots, slot = f"u32 {v}s[most_threads] = {{}};", f"{v}s[omp_get_thread_num()]"
        total = f"std::accumulate({v}s, {v}s + most_threads, 0U)"
        # With static shares, each thread's own result is fixed too.
        all_slots = f"{v}s[0] + 3LL * {v}s[1] + 5LL * {v}s[2] + 7LL * {v}s[3]" if is_static else total
        test = self.pick([f"{x} < {v}", f"{v} > {x}"])
        least = f"u32 {v}s[most_threads]; std::fill_n({v}s, most_threads, ~0U);"
        least_of_all = f"*std::min_element({v}s, {v}s + most_threads)"
        order = self.pick(["<", "<=", ">", ">="])
        options = [
            Feature(f"{v} += {x};", "", slots, all_slots, f"u32 {v} = 1;", f"{slot} = {v};"),
            Feature(f"if (k % 2) {v} -= reals[k];", "", slots, all_slots, f"double {v} = 0;", f"{slot} = int({v});"),
            Feature(f"{v} = std::min({v}, {x});", "", least, least_of_all, f"u32 {v} = ~0U;", f"{slot} = {v};"),
            Feature(f"if ({test}) {v} = {x};", "", least, least_of_all, f"u32 {v} = ~0U;", f"{slot} = {v};"),
            Feature(
                f"if (k % 3) if (in[k] < {v}) {{ {v} = in[k]; {v}at = k; }}",
                "",
                least,
                least_of_all,
                f"u32 {v} = ~0U; int {v}at = -1;",
                f"if ({v}at >= 0) {slot} = in[{v}at];",
            ),
            Feature(f"++{v}[{x} % 4];", "", slots, all_slots, f"u32 {v}[4] = {{}};", f"{slot} = {v}[0] * 99 + {v}[3];"),
            Feature(
                f"++{v}[{x} % 4];", "", slots, all_slots, f"std::vector<u32> {v}(4);", f"{slot} = {v}[0] * 99 + {v}[3];"
            ),
            Feature(f"{v}[order[k] / cells] += {x};", "", slots, all_slots, f"u32* {v} = &{slot};"),
            Feature(f"{v} = {x}; out[k] += {v};", before=f"u32 {v};"),
            Feature(f"out[k] += {v};", before=f"const u32 {v} = in[5] * 3;"),
        ]
        if is_static:
            options += [
                Feature(f"out[k] += {v};", before=f"const u32 {v} = omp_get_thread_num() * 11;"),
                Feature(f"{v} += {x}; out[k] += {v};", before=f"u32 {v} = 0;"),
                Feature(f"if ({x} % 5 == 0) {v} = k;", "", slots, all_slots, f"u32 {v} = 77;", f"{slot} = {v};"),
                Feature(
                    f"if (reals[k] {order} {v}) {v} = reals[k], {v}at = k;",
                    "schedule(static)",
                    slots,
                    all_slots,
                    f"double {v} = 0; u32 {v}at = 0;",
                    f"{slot} = {v}at;",
                ),
                Feature(
                    f"if (in[k] < {v}) {{ {v} = in[k]; ++{v}n; }}",
                    "",
                    slots,
                    all_slots,
                    f"u32 {v} = ~0U, {v}n = 0;",
                    f"{slot} = {v}n;",
                ),
            ]
        return self.pick(options)

    def statement(self, directive, is_in_region=False):
        """A loop with its pragma and its features."""
        loop = self.loop()
        has_schedule = " for" in f" {directive}"
        schedule = (
            self.pick(["", "", "", "static", "static, 3", "dynamic", "dynamic, 7", "guided", "runtime"])
            if has_schedule
            else ""
        )
        is_static = has_schedule and schedule in ("", "static", "static, 3") and "target" not in directive
        makers = [self.plain_feature] * 3
        if "target" not in directive:
            makers += [self.reduction] * 3 + [self.last_value] * has_schedule
        if is_in_region:
            makers += [lambda: self.thread_feature(is_static)] * 6
        if has_schedule and "simd" not in directive and "target" not in directive and self.chance(0.12):
            makers += [self.host_feature, self.static_feature if is_static else self.host_feature]
        features = [self.pick(makers)() for _ in range(self.random.randint(1, 3))]
        if "target" in directive or "loop" in directive:
            features = [each for each in features if "atomic" not in each.body]
        if directive not in ("for", "parallel for"):  # Clang cannot copy a vector for the others.
            features = [each for each in features if "vector" not in each.shared]
        clauses = {each.clause for each in features}
        schedule = schedule or "static" * ("schedule(static)" in clauses)
        if "lastprivate" in str(clauses) and schedule and "static" not in schedule:
            schedule = f"monotonic: {schedule}"  # libomp may give the last iteration's thread earlier ones after it.
        clauses = sorted(clauses - {"schedule(static)"}) + [f"schedule({schedule})"] * bool(schedule)
        clauses += [f"collapse({len(loop.heads)})"] * (len(loop.heads) > 1)
        clauses += ["nowait"] * (directive.startswith("for") and self.chance(0.3))
        clauses += [self.pick(["if(scale % 2)", "num_threads(2)"])] * (
            directive == "parallel for" and self.chance(0.15)
        )
        skip = f"if ({self.value()} % 7 == 0) continue;" * (self.chance(0.15) and "lastprivate" not in str(clauses))
        body = "\n".join(f"{{ {each.body}\n}}" for each in features)
        pragma = f"#pragma omp {directive} {' '.join(clauses)}"
        text = f"{pragma}\n{' '.join(loop.heads)} {{\nconst int k = {loop.index}; {skip}\n{body}\n}}"
        loop.features = features
        return loop, text

    def region(self):
        """Returns the loops, and their code."""
        if self.chance(0.55):
            directives = ["parallel for"] * 6 + ["parallel for simd", "parallel loop", "target teams distribute"]
            directives += ["target teams distribute parallel for", "target teams loop"]
            loop, text = self.statement(self.pick(directives))
            return [loop], text
        loops, texts = [], []
        for _ in range(self.pick([1, 1, 2, 3])):
            loop, text = self.statement(self.pick(["for", "for", "for", "for simd"]), is_in_region=True)
            before, after = (" ".join(getattr(each, part) for each in loop.features) for part in ("before", "after"))
            loops.append(loop)
            texts.append(f"{before}\n{text}\n{after}\n#pragma omp barrier\n")
        inner = "".join(texts)
        # In a lambda the loops are orphaned, and their clauses may name only what is shared there.
        if (
            not any(each.clause for loop in loops for each in loop.features)
            and not any(loop.outside for loop in loops)
            and self.chance(0.6)
        ):
            name = self.name("work")
            return loops, f"const auto {name} = [&] {{\n{inner}}};\n" + "#pragma omp parallel\n" * self.chance(
                0.8
            ) + f"{name}();"
        return loops, f"#pragma omp parallel\n{{\n{inner}}}"

    def program(self):
        parts = []
        for _ in range(self.pick([1, 1, 2])):
            loops, text = self.region()
            features = [each for loop in loops for each in loop.features]
            declarations = " ".join([loop.outside for loop in loops] + [each.shared for each in features])
            notes = " ".join(f"d.note({each.result});" for each in features if each.result)
            parts.append(f"{{ {declarations}\n{text}\n{notes} }}")
        head = "const u32* in = d.in.data(); u32* out = d.out.data(); u32* other = d.other.data();"
        head += " const int* order = d.order.data(); const double* reals = d.reals.data(); u32 scale = in[0];"
        body = "\n".join(parts)
        if self.chance(0.2):
            return f"void work(auto& d) {{ {head}\n{body}\n}}\nvoid run(loop_data& d) {{ work(d); }}\n"
        return f"void run(loop_data& d) {{ {head}\n{body}\n}}\n"


def generate(seed):
    return Generator(seed).program()
