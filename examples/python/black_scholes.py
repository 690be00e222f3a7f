"""Prices a million options with one ordinary function, on the default device."""

import math

import numpy as np

import ferry

RATE, VOLATILITY = 0.02, 0.3


def share_below(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))


def call_price(spot: float, strike: float, years: float) -> float:
    spread = VOLATILITY * math.sqrt(years)
    high = (math.log(spot / strike) + RATE * years) / spread + spread / 2
    return spot * share_below(high) - strike * math.exp(-RATE * years) * share_below(high - spread)


def main() -> None:
    spots, strikes = np.random.default_rng(1).uniform(20, 40, (2, 1_000_000)).astype(np.float32)
    prices = np.empty_like(spots)

    def price(i: int) -> None:
        prices[i] = call_price(spots[i], strikes[i], 1.5)

    ferry.parallel_for(0, len(prices), price)
    error = max(abs(prices[i] - call_price(float(spots[i]), float(strikes[i]), 1.5)) for i in range(1000))
    print(f"mean price {prices.mean():.2f} on {ferry.device().name}; within {error:.4f} of the interpreter")


if __name__ == "__main__":
    main()
