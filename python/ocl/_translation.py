"""One translation of a compiler's functions."""

import ast
import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ferry import _core, errors
from ferry._translation.source import Getter, Source, item_of
from ferry._translation.world import Form, Meaning, World

if TYPE_CHECKING:
    from ocl._handlers import Handler

_OPENCL_WORDS = ("global:", "local:", "constant:", "kernel")


class TranslationError(errors.TranslationError, NotImplementedError, KeyError):
    """It is each of the exceptions that programs written for `ocl` catch."""

    def __str__(self) -> str:
        return str(self.args[0])


class Function(NamedTuple):
    key: str
    name: str
    symbol: str
    code: str
    names: list[str]
    parameters: "list[_core.Passed]"
    result: "_core.Passed"


class Translation(World):
    """`entries` are those of Compiler.functions."""

    error_type = TranslationError

    def __init__(
        self,
        handler: "Handler",
        entries: Mapping[str, dict[str, Any]],
        target: str | None = None,
        *,
        with_prototypes: bool = False,
        is_checked: bool = False,
    ) -> None:
        super().__init__([entry.get("func") for entry in entries.values()])
        self._handler = handler
        self._constants = dict(handler.constants)
        self._exported: dict[str, Source] = {}
        self.rewrite = handler.rewriter()
        for number, (key, entry) in enumerate(entries.items()):
            function = entry.get("func")
            source = Source(self, operator.itemgetter(number) if function else None, entry["ast"])
            if function and entry["ast"] is not None:
                source.tree = entry["ast"]
            source.is_exported, source.prefix = True, entry["prefix"]
            source.types = {name: handler.type_string(given) for name, given in entry["types"].items()}
            self._exported[key] = self._sources[function or key] = source
        sources = list(self._exported.values())
        target = target or handler.target or ("opencl" if any(map(_is_for_opencl, sources)) else "c99")
        self.text, functions, self.checks = _core.translate(sources, target, with_prototypes, is_checked)
        self.functions = [
            Function(key, source.name, symbol, code, source.parameters(), parameters, result)
            for key, (source, symbol, code, parameters, result) in zip(entries, functions, strict=False)
        ]

    def meaning_of(self, source: Source, path: list[str], getter: Getter | None) -> Meaning:
        name = path[0]
        if name in self._constants:
            getter = item_of(lambda call: self._constants, name)
        elif len(path) == 1 and name in self._handler.special_functions:
            return Form.ABSENT, None
        elif len(path) == 1 and name in self._handler.substitutions:
            return Form.VERBATIM, self._handler.substitutions[name]
        elif len(path) == 1:
            for exported in self._exported.values():
                if exported.name == name:
                    return Form.FUNCTION, exported
        return super().meaning_of(source, path, getter)


def _is_for_opencl(source: Source) -> bool:
    notes = (each.annotation for each in ast.walk(source.tree) if isinstance(each, ast.arg))
    texts = [
        source.prefix,
        *source.types.values(),
        *(str(note.value) for note in notes if isinstance(note, ast.Constant)),
    ]
    return any(text.lstrip("_").startswith(_OPENCL_WORDS) for text in texts)
