"""Loop bodies for the draws that take an open number of tries. They use the distributions of compiled code."""

from typing import Any


def gamma(i: int, source: Any, out: Any, shape: Any) -> None:
    out[i] = source.gamma(shape[i]) if shape[i] > 0 else 0.0


def beta(i: int, source: Any, out: Any, a: Any, b: Any) -> None:
    out[i] = source.beta(a[i], b[i])


def binomial(i: int, source: Any, out: Any, n: Any, p: Any) -> None:
    out[i] = source.binomial(n[i], p[i])


def poisson(i: int, source: Any, out: Any, lam: Any) -> None:
    out[i] = source.poisson(lam[i])
