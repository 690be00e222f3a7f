// Python's operators and built-in functions, where JavaScript's differ. A translation includes those that it uses.

function py_error(name, message) {
    return Object.assign(new Error(message), {name: name});
}

function py_matches(error, names) {
    const parents = {ZeroDivisionError: "ArithmeticError", IndexError: "LookupError", KeyError: "LookupError"};
    return error instanceof Error && (names.includes(error.name) || names.includes(parents[error.name]));
}

function py_is_dict(x) {
    return x != null && Object.getPrototypeOf(x) === Object.prototype;
}

function py_is_sequence(x) {
    return typeof x === "string" || Array.isArray(x) || ArrayBuffer.isView(x);
}

function py_truth(x) {
    return py_is_sequence(x) || py_is_dict(x) ? py_len(x) > 0 : typeof x === "number" ? x !== 0 : Boolean(x);
}

function py_len(x) {
    return py_is_dict(x) ? Object.keys(x).length : typeof x === "string" ? [...x].length : x.length;
}

function py_equal(a, b) {
    if ((Array.isArray(a) && Array.isArray(b)) || (py_is_dict(a) && py_is_dict(b))) {
        return py_len(a) === py_len(b) && Object.keys(a).every(key => key in b && py_equal(a[key], b[key]));
    }
    const plain = x => typeof x === "boolean" ? Number(x) : x ?? null;
    return plain(a) === plain(b);
}

function py_order(a, b) {
    if (!Array.isArray(a)) return a < b ? -1 : a > b ? 1 : a <= b ? 0 : NaN;
    const k = a.findIndex((x, k) => k < b.length && !py_equal(x, b[k]));
    return k < 0 ? a.length - b.length : py_order(a[k], b[k]);
}

function py_is_in(x, whole) {
    if (py_is_dict(whole)) return Object.prototype.hasOwnProperty.call(whole, x);
    return typeof whole === "string" ? whole.includes(x) : py_list(whole).some(each => py_equal(each, x));
}

function py_add(a, b) {
    return Array.isArray(a) ? a.concat(b) : a + b;
}

function py_add_to(a, b) {
    if (!Array.isArray(a)) return a + b;
    for (const each of py_list(b)) a.push(each);
    return a;
}

function py_multiply(a, b) {
    if (py_is_sequence(b)) [a, b] = [b, a];
    if (typeof a === "string") return a.repeat(Math.max(b, 0));
    return Array.isArray(a) ? Array.from({length: a.length * Math.max(b, 0)}, (_, k) => a[k % a.length]) : a * b;
}

function py_divide(a, b) {
    if (b == 0) throw py_error("ZeroDivisionError", "division by zero");
    return a / b;
}

function py_floor_divide(a, b) {
    const rest = a % b;
    return Math.round(py_divide(a - rest, b)) - (rest !== 0 && (rest < 0) !== (b < 0)) + 0;
}

function py_mod(a, b) {
    if (b == 0) throw py_error("ZeroDivisionError", "modulo by zero");
    const rest = a % b;
    return rest !== 0 && (rest < 0) !== (b < 0) ? rest + b : rest + 0;
}

function py_divmod(a, b) {
    return [py_floor_divide(a, b), py_mod(a, b)];
}

function py_place(whole, index) {
    const place = Math.trunc(index < 0 ? index + whole.length : index);
    if (!(place >= 0 && place < whole.length)) throw py_error("IndexError", "index out of range");
    return place;
}

function py_get(whole, key) {
    if (py_is_dict(whole) && !py_is_in(key, whole)) throw py_error("KeyError", key);
    if (!py_is_sequence(whole) || typeof key === "string") return whole[key];
    const all = typeof whole === "string" ? [...whole] : whole;
    return all[py_place(all, key)];
}

function py_set(whole, key, value) {
    if (key === "__proto__") {
        Object.defineProperty(whole, key, {value: value, enumerable: true, writable: true, configurable: true});
    } else {
        whole[py_is_sequence(whole) && typeof key !== "string" ? py_place(whole, key) : key] = value;
    }
}

function py_slice(whole, start, stop, step) {
    const all = py_list(whole);
    const low = py_ascends(step ?? 1) ? 0 : -1;
    const clamp = k => Math.min(Math.max(k < 0 ? k + all.length : k, low), all.length + low);
    const ends = low === 0 ? [0, all.length] : [all.length - 1, -1];
    const places = py_range(start == null ? ends[0] : clamp(start), stop == null ? ends[1] : clamp(stop), step ?? 1);
    return typeof whole === "string" ? places.map(k => all[k]).join("") : places.map(k => all[k]);
}

function py_ascends(step) {
    if (step == 0) throw py_error("ValueError", "the step is zero");
    return step > 0;
}

function py_range(start, stop, step = 1) {
    if (stop === undefined) [start, stop] = [0, start];
    const all = [];
    for (let k = start; py_ascends(step) ? k < stop : k > stop; k += step) all.push(k);
    return all;
}

function py_items(x) {
    return py_is_dict(x) ? Object.keys(x) : x;
}

function py_list(x = []) {
    return Array.from(py_items(x));
}

function py_dict(x = {}) {
    return py_is_dict(x) ? {...x} : Object.fromEntries(x);
}

function py_enumerate(x, start = 0) {
    return py_list(x).map((each, k) => [start + k, each]);
}

function py_zip(...given) {
    const all = given.map(x => py_list(x));
    return py_range(Math.min(...all.map(x => x.length))).map(k => all.map(x => x[k]));
}

function py_reversed(x) {
    return py_list(x).reverse();
}

function py_sorted(x) {
    return py_list(x).sort(py_order);
}

function py_sum(x, start = 0) {
    return py_list(x).reduce((total, each) => py_add(total, each), start);
}

function py_any(x) {
    return py_list(x).some(py_truth);
}

function py_all(x) {
    return py_list(x).every(py_truth);
}

function py_min(...given) {
    return (given.length > 1 ? given : py_list(given[0])).reduce((a, b) => py_order(b, a) < 0 ? b : a);
}

function py_max(...given) {
    return (given.length > 1 ? given : py_list(given[0])).reduce((a, b) => py_order(b, a) > 0 ? b : a);
}

function py_float(x) {
    if (typeof x !== "string") return Number(x);
    const number = Number(x.replace(/inf$/, "Infinity"));
    if ((Number.isNaN(number) && x !== "nan") || x.trim() === "") throw py_error("ValueError", "not a number: " + x);
    return number;
}

function py_int(x = 0, base = 10) {
    if (typeof x !== "string") return Math.trunc(x) + 0;
    const prefix = {2: "0b", 8: "0o", 16: "0x"}[base] ?? "";
    const [, sign, digits] = x.trim().toLowerCase().match(new RegExp("^([-+]?)(?:" + prefix + ")?(.*)$", "s"));
    const is_digit = letter => parseInt(letter, 36) < base;
    if (digits === "" || ![...digits].every(is_digit)) throw py_error("ValueError", "not an integer: " + x);
    return parseInt(sign + digits, base) + 0;
}

function py_round(x, digits = 0) {
    const scaled = x * 10 ** digits;
    if (digits > 0 && Math.abs(x * 2 ** (digits + 1)) % 2 !== 1) return Number(x.toFixed(digits));
    return (Math.abs(scaled % 1) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled)) / 10 ** digits + 0;
}

function py_str(x = "") {
    const quoted = each => typeof each === "string" ? "'" + each + "'" : py_str(each ?? null);
    if (Array.isArray(x)) return "[" + x.map(quoted).join(", ") + "]";
    if (py_is_dict(x)) return "{" + Object.keys(x).map(key => quoted(key) + ": " + quoted(x[key])).join(", ") + "}";
    return x === null ? "None" : x === true ? "True" : x === false ? "False" : x instanceof Error ? x.message : String(x);
}

function py_ord(letter) {
    return letter.codePointAt(0);
}

function py_log(x, base = Math.E) {
    return Math.log(x) / Math.log(base);
}

function py_fmod(a, b) {
    return a % b;
}

function py_copysign(size, sign) {
    return sign < 0 || Object.is(sign, -0) ? -Math.abs(size) : Math.abs(size);
}

function py_isinf(x) {
    return Math.abs(x) === Infinity;
}

function py_radians(x) {
    return x * (Math.PI / 180);
}

function py_degrees(x) {
    return x * (180 / Math.PI);
}

function py_gcd(a, b) {
    return b == 0 ? Math.abs(a) : py_gcd(b, a % b);
}

function py_split(text, separator = null, most = -1) {
    if (separator === "") throw py_error("ValueError", "the separator is empty");
    const parts = [];
    let rest = separator === null ? text.trimStart() : text;
    while (parts.length !== most) {
        const place = separator === null ? rest.search(/\s/) : rest.indexOf(separator);
        if (place < 0) break;
        parts.push(rest.slice(0, place));
        rest = separator === null ? rest.slice(place).trimStart() : rest.slice(place + separator.length);
    }
    return separator === null && rest === "" ? parts : [...parts, rest];
}

function py_strip(text, letters = null) {
    if (letters === null) return text.trim();
    const all = [...text];
    const stays = all.map(letter => !letters.includes(letter));
    return all.slice(stays.indexOf(true), stays.lastIndexOf(true) + 1).join("");
}

function py_replace(text, old, fresh, most = -1) {
    if (typeof old !== "string") return text.replace(old, fresh);
    return text.replaceAll(old, () => most-- === 0 ? (most = 0, old) : fresh);
}

function py_find(text, part, start, stop) {
    const place = py_slice(text, start, stop, 1).indexOf(part);
    if (place < 0) throw py_error("ValueError", "not in the string");
    return py_len(py_slice(text, 0, start ?? 0, 1)) + py_len(py_slice(text, start, stop, 1).slice(0, place));
}

function py_method(x, name, ...given) {
    const index = wanted => {
        const place = x.findIndex(each => py_equal(each, wanted));
        if (place < 0) throw py_error("ValueError", "not in the list");
        return place;
    };
    const methods = Array.isArray(x) ? {
        append: each => void x.push(each),
        clear: () => void x.splice(0),
        copy: () => x.slice(),
        count: wanted => x.filter(each => py_equal(each, wanted)).length,
        extend: more => void py_add_to(x, more),
        index: index,
        insert: (place, each) => void x.splice(place, 0, each),
        pop: (place = -1) => x.splice(py_place(x, place), 1)[0],
        remove: wanted => void x.splice(index(wanted), 1),
        sort: (order = py_order) => x.sort(order),
    } : typeof x === "string" ? {
        count: (part, start, stop) => py_slice(x, start, stop, 1).split(part).length - 1,
        endswith: parts => [parts].flat().some(part => x.endsWith(part)),
        index: (...rest) => py_find(x, ...rest),
        join: parts => py_list(parts).join(x),
        lower: () => x.toLowerCase(),
        replace: (...rest) => py_replace(x, ...rest),
        split: (...rest) => py_split(x, ...rest),
        startswith: (parts, start) => [parts].flat().some(part => py_slice(x, start, null, 1).startsWith(part)),
        strip: letters => py_strip(x, letters),
        upper: () => x.toUpperCase(),
    } : py_is_dict(x) && typeof x[name] !== "function" ? {
        clear: () => Object.keys(x).forEach(key => delete x[key]),
        copy: () => ({...x}),
        get: (key, otherwise = null) => py_is_in(key, x) ? x[key] : otherwise,
        items: () => Object.entries(x),
        keys: () => Object.keys(x),
        pop: (key, ...otherwise) => {
            const value = otherwise.length > 0 && !py_is_in(key, x) ? otherwise[0] : py_get(x, key);
            delete x[key];
            return value;
        },
        values: () => Object.values(x),
    } : {};
    return name in methods ? methods[name](...given) : x[name](...given);
}
