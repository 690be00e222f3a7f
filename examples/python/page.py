"""Writes a page whose script is these functions. Usage: page.py [PAGE.html]"""

import sys
from pathlib import Path
from typing import Any

from ocl import Compiler, JavaScriptHandler

js = Compiler(JavaScriptHandler())
document: Any  # the browser's


def factors(number: int) -> list[int]:
    found, divisor = [], 2
    while divisor * divisor <= number:
        if number % divisor == 0:
            found.append(divisor)
            number //= divisor
        else:
            divisor += 1
    return [*found, number]


@js.define()
def start() -> None:
    field, answer = document.querySelector("input"), document.querySelector("output")

    def show() -> None:
        try:
            answer.textContent = " * ".join([str(factor) for factor in factors(int(field.value))])
        except ValueError:
            answer.textContent = "not a whole number"

    field.addEventListener("input", show)
    show()


def main(page: str = "factors.html") -> None:
    head = '<!doctype html>\n<meta charset="utf-8"><title>Factors</title>\n<input value="360"> = <output></output>\n'
    Path(page).write_text(f"{head}<script>\n{js.convert(call='start')}</script>\n", encoding="utf-8")
    print("saved", page)


if __name__ == "__main__":
    main(*sys.argv[1:])
