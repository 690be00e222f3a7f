"""A Python function as C99, and as native code."""

from ocl import Compiler

c99 = Compiler()


@c99.define()
def factorial(n: int) -> int:
    product = 1
    for k in range(2, n + 1):
        product *= k
    return product


if __name__ == "__main__":
    print(c99.convert())
    print("20! is", c99.compile().factorial(20), "in C, and", factorial(20), "in Python")
