"""Writes the manual's reference as Markdown, from the headers, the Python packages and the Octave package's source.

Usage: reference.py cpp|python|octave
"""

import importlib
import inspect
import itertools
import re
import subprocess
import sys
import tempfile
import textwrap
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy

ROOT = Path(__file__).resolve().parent.parent
WIDTH = 100


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{code}\n```"


def wrapped(signature: str) -> str:
    """Breaks a long signature after its commas."""
    words = re.sub(r"(?<!,) ", "\N{NO-BREAK SPACE}", signature)
    lines = textwrap.wrap(words, WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")


# C++. The preprocessor expands the macros that declare functions, and a scanner then drops bodies and private parts.

TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\d[\w.']*|\w+|::|->|\s+|.""", re.DOTALL)
PRIVATE_NAMESPACES = {"detail", "runtime", "source", "std"}


@dataclass
class Declaration:
    scope: str
    name: str
    text: str


def public_headers() -> list[Path]:
    return sorted(path for path in (ROOT / "include").rglob("*.hpp") if "detail" not in path.relative_to(ROOT).parts)


def preprocessed_headers() -> dict[str, str]:
    """Each header's own text, with its comments. Includes of other libraries are dropped, so none need be installed."""
    with tempfile.TemporaryDirectory() as folder:
        for path in (ROOT / "include").rglob("*.hpp"):
            copy = Path(folder) / path.relative_to(ROOT / "include")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(re.sub(r"(?m)^#\s*include <(?!ferry/).*", "", path.read_text("utf-8")), "utf-8")
        includes = "".join(f"#include <{path.relative_to(ROOT / 'include')}>\n" for path in public_headers())
        command = ["c++", "-std=c++20", "-E", "-C", "-nostdinc", "-I.", "-xc++", "-"]
        output = subprocess.check_output(command, input=includes, cwd=folder, encoding="utf-8")
    texts: dict[str, str] = {}
    _, *parts = re.split(r'(?m)^# \d+ "(?:\./)?(.*)".*\n', output)
    for header, text in zip(parts[::2], parts[1::2], strict=True):
        texts[header] = texts.get(header, "") + re.sub(r"(?m)^#pragma.*", "", text)
    return texts


def split_template(head: str) -> tuple[str, str]:
    """The `template <...>` that a declaration starts with, if any, and the rest."""
    if re.match(r"template ?<", head):
        angles = parentheses = 0
        for place, letter in enumerate(head):
            parentheses += (letter == "(") - (letter == ")")
            angles += 0 if parentheses else (letter == "<") - (letter == ">")
            if letter == ">" and angles == 0:
                return head[: place + 1], head[place + 1 :].strip()
    return "", head


def outline(head: str) -> str:
    """A declaration without its constraints, its attributes and what its brackets hold, which leaves its name last."""
    text = re.sub(r"operator ?(\(\)|\[\]|[^\w\s(]+)", "operator", split_template(head)[1])
    count = 1
    while count:
        text, count = re.subn(r"\([^()]*\)", "@", text)
    text = re.sub(r"\[\[.*?\]\]|\b(requires|decltype|alignas|explicit|__attribute__) ?@", "", text)
    count = 1
    while count:
        text, count = re.subn(r"<[^<>]*>", "", text)
    return text.strip()


def name_of(head: str) -> str:
    shape = outline(head)
    if found := re.search(r"\b(?:class|struct|union|enum(?: class)?|concept|using(?: enum)?) (?:\w+::)*(\w+)", shape):
        return found[1]
    name = re.findall(r"\w+", re.split(r"[@={\[]", shape)[0])[-1]
    return "operators" if name == "operator" else name


def laid_out(head: str) -> str:
    template, rest = split_template(head)
    return "\n".join(wrapped(part) for part in (template, rest) if part)


class Scanner:
    """Reads the declarations of one preprocessed header."""

    def __init__(self, text: str) -> None:
        self.tokens: list[str] = TOKEN.findall(text)[::-1]

    def bracketed(self) -> list[str]:
        """The tokens up to and with the end of the bracket that was just opened."""
        taken, depth = [], 1
        while depth:
            taken.append(self.tokens.pop())
            depth += (taken[-1] in ("(", "{")) - (taken[-1] in (")", "}"))
        return taken

    def bracketed_code(self) -> str:
        return "".join(token for token in self.bracketed() if not token.startswith(("//", "/*")))

    def head(self) -> tuple[list[str], str, str]:
        """The next declaration's `///` lines, its text before any body, and the token that ended that text."""
        comments, text = [], ""
        while self.tokens:
            token = self.tokens.pop()
            if token.startswith(("//", "/*")):
                comments += [token] if token.startswith("///") else []
            elif token == "(" or (token == "{" and self.is_inside_head(" ".join(text.split()))):
                text += token + self.bracketed_code()
            elif token in ("{", "}", ";") or (token == ":" and text.strip() in ("public", "protected", "private")):
                return comments, " ".join(text.split()), token
            else:
                text += token
        return comments, "", "}"

    @staticmethod
    def is_inside_head(head: str) -> bool:
        """Whether a brace after this text opens an initialiser or a requirement, and not a body."""
        shape = outline(head)
        if re.search(r"\b(namespace|class|struct|union|enum)\b", shape):
            return False
        is_requirement = re.search(r"\brequires$", shape) is not None
        is_member_initialiser = re.search(r"@[\w ]* : .*\w$", shape) is not None
        return is_requirement or is_member_initialiser or "@" not in shape or "=" in shape

    def trailing_comment(self) -> str:
        """The `///<` after a declaration."""
        ahead = self.tokens[-2:]
        if len(ahead) == 2 and ahead[0].startswith("///<"):
            del self.tokens[-2:]
            return "  " + ahead[0]
        return ""

    def declarations(self, scope: str = "", is_public: bool = True) -> Iterator[Declaration]:
        """Those that are public, up to the end of the present namespace or class."""
        while True:
            comments, head, end = self.head()
            if end == "}":
                return
            if end == ":":
                is_public = head == "public"
            elif found := re.fullmatch(r"(inline )?namespace ?([\w:]*)", head):
                if PRIVATE_NAMESPACES & set(found[2].split("::")):
                    self.bracketed()
                else:
                    yield from self.declarations(scope if found[1] else f"{scope}{found[2]}::")
            elif head:
                text = self.completed(head, has_body=end == "{")
                if is_public and text:
                    yield Declaration(scope, name_of(head), "\n".join([*comments, text]))

    def completed(self, head: str, has_body: bool) -> str:
        """A declaration as the reference shows it, or nothing if it gives the user no name."""
        shape = outline(head)
        kind = re.search(r"\b(enum|class|struct|union)\b", shape)
        if not has_body:
            comment = self.trailing_comment()
            is_forward = kind is not None and not shape.startswith("using")
            if is_forward or shape.startswith("static_assert") or ("friend" in shape.split() and "@" not in shape):
                return ""
            return laid_out(re.sub(r" = \[\] \{.*", "", head)) + f";{comment}"  # a lambda there is a body too
        if not kind:
            self.bracketed()
            return laid_out(re.sub(r"(\)(?: noexcept)?) : \w.*[)}]$", r"\1", head) if " : " in shape else head) + ";"
        if kind[1] == "enum":
            body = "".join(self.bracketed()[:-1])
            lines = body.splitlines() if "///" in body else wrapped(" ".join(body.split())).splitlines()
            members = [line.strip() for line in lines if line.strip()]
        else:
            members = [each.text for each in self.declarations(is_public=kind[1] != "class")]
        opening = laid_out(head) + (" {\n public:" if kind[1] == "class" and members else " {")
        return "\n".join([opening, *(textwrap.indent(each, "  ") for each in members), "};"])


def documented_macros(header: Path) -> Iterator[Declaration]:
    for comment, name, parameters in re.findall(
        r"(?m)((?:^///.*\n)+)#define (\w+)(\(.*?\))?", header.read_text("utf-8")
    ):
        yield Declaration("", name, f"{comment}#define {name}{parameters}")


def cpp_page() -> Iterator[str]:
    yield "# C++ reference"
    yield (
        "`<ferry/ferry.hpp>` includes all of these headers but those for MPI, which `<ferry/mpi.hpp>` adds. "
        "A name in `detail` is not for direct use; in a signature, it says what kind of argument fits."
    )
    texts = preprocessed_headers()
    for path in public_headers():
        header = str(path.relative_to(ROOT / "include"))
        overloads: dict[str, list[str]] = {}
        for each in itertools.chain(Scanner(texts[header]).declarations(), documented_macros(path)):
            overloads.setdefault(each.scope + each.name, []).append(each.text)
        if overloads:
            yield f"## `<{header}>`"
        for name, declared in overloads.items():
            title = (
                f"Operators in `{name.removesuffix('::operators')}`" if name.endswith("::operators") else f"`{name}`"
            )
            yield f"### {title}"
            yield fenced("cpp", "\n\n".join(declared))


# Python. The packages are imported, since many of their functions are made at run time.

MODULES = ["ferry", "ferry.fft", "ferry.linalg", "ferry.random", "ocl", "openclio"]


def is_ours(value: object) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] in MODULES


def python_signature(name: str, function: Callable[..., object]) -> str:
    """Without annotations, whose aliases expand to several lines each."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # nanobind puts the signature of a constructor into its docstring
        native = re.match(r"__init__\(self,? ?(.*)\) ->", vars(function).get("__init__").__doc__ or "")
        return f"{name}({native[1] if native else '...'})"
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return wrapped(name + re.sub(r"<[^<>]* at 0x\w+>", "...", re.sub(r"<class '([\w.]+)'>", r"\1", text)))


def with_docstring(code: str, value: object) -> str:
    doc = inspect.cleandoc(value.__doc__ or "")
    return code + ("\n" + textwrap.indent(f'"""{doc}"""', "    ") if doc else "")


def python_members(owner: type) -> Iterator[str]:
    inherited = {name: value for base in owner.__mro__[::-1] if is_ours(base) for name, value in vars(base).items()}
    for name in sorted(name for name in inherited if not name.startswith("_") or name == "__call__"):
        member = getattr(owner, name)
        if callable(member):
            yield with_docstring(python_signature(f"{owner.__name__}.{name}", member), member)
        elif not isinstance(member, property):
            yield f"{owner.__name__}.{name}"
        elif found := re.fullmatch(r"\(self\) -> (.*)", member.__doc__ or ""):  # as nanobind describes a property
            yield f"{owner.__name__}.{name}: {found[1]}"
        else:
            yield with_docstring(f"{owner.__name__}.{name}", member)
    special = [name for name, value in inherited.items() if re.fullmatch(r"__\w+__", name) and callable(value)]
    if special := sorted(set(special) - {"__call__", "__getnewargs__", "__init__", "__new__", "__repr__"}):
        yield textwrap.fill("Also " + ", ".join(special), WIDTH, initial_indent="# ", subsequent_indent="# ")


def python_entry(name: str, value: object) -> str:
    if isinstance(value, type) and is_ours(value):
        bases = [base.__name__ for base in value.__bases__] if issubclass(value, BaseException) else []
        head = f"class {name}({', '.join(bases)})" if bases else f"class {python_signature(name, value)}"
        return "\n\n".join([with_docstring(head, value), *python_members(value)])
    if value is None or isinstance(value, int | float | str):
        return f"{name} = {value!r}"
    if hasattr(numpy, name) and getattr(numpy, name) is value:
        return f"{name} = numpy.{name}"
    if not callable(value):
        return with_docstring(f"{name}[...]", value)
    overloads: Sequence[Callable[..., object]] = typing.get_overloads(value) if inspect.isfunction(value) else []
    return with_docstring("\n".join(python_signature(name, form) for form in overloads or [value]), value)


def python_page() -> Iterator[str]:
    yield "# Python reference"
    yield "A function with a name of NumPy's does what NumPy's does, as [Arrays in Python](python-arrays.md) describes."
    for module in map(importlib.import_module, MODULES):
        yield f"## `{module.__name__}`"
        for name in sorted(module.__all__, key=str.lower):
            if not inspect.ismodule(value := getattr(module, name)):
                yield f"### `{module.__name__}.{name}`"
                yield fenced("python", python_entry(name, value))


# Octave. A function's help text starts with its forms.


def help_text(source: str) -> str:
    return "\n".join(line[3:] for line in itertools.takewhile(lambda line: line[:2] == "##", source.splitlines()))


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(set(names), key=str.lower))


def octave_page() -> Iterator[str]:
    folder = ROOT / "octave"
    sources = {path.stem: path.read_text("utf-8") for path in folder.glob("inst/*.m")}
    (classes,) = re.findall(r"foreach\(class (.*)\)\n.*ocl_class", (folder / "CMakeLists.txt").read_text("utf-8"))
    template = (folder / "templates/ocl_class.m.in").read_text("utf-8")
    sources |= {f"ocl_{name}": template.replace("@class@", name) for name in classes.split()}
    yield "# Octave reference"
    yield "## The package's functions"
    for name in sorted((name for name in sources if not name.startswith("_")), key=str.lower):
        yield f"### `{name}`"
        yield fenced("text", help_text(sources[name]))

    methods = re.sub("#.*", "", (folder / "methods.cmake").read_text("utf-8"))
    lists = {name: names.split() for name, names in re.findall(r"(?m)^set\((\w+)([^)]*)\)", methods)}
    yield "## Octave's functions on OCL matrices"
    yield "These keep Octave's signatures. [Octave](octave.md#functions) lists the forms of them that run on the host."
    yield "### With a form for the device"
    yield listed([*lists["device_methods"], "randi", *(path.stem for path in folder.glob("inst/@ocl_matrix/*.m"))])
    yield "### Octave's own, which take OCL matrices as they are"
    yield listed(lists["unchanged"])
    yield "### That copy to the host without a warning"
    yield listed(lists["gathering_methods"])
    yield f"So do the functions in these folders of Octave's library: {listed(lists['gathering_folders'])}."


PAGES = {"cpp": ("C++", cpp_page), "python": ("Python", python_page), "octave": ("Octave", octave_page)}


def page(language: str) -> str:
    return "\n\n".join(PAGES[language][1]()) + "\n"


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in PAGES:
        sys.exit(__doc__)
    print(page(sys.argv[1]), end="")
