"""A worker that is right by construction: it draws each stochastic SBML case from its exact law.

    python3 exact_sampler.py [FACTOR]

FACTOR multiplies every reaction rate, to make a simulator that is slightly wrong.
"""

from __future__ import annotations

import functools
import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

STEPS = 50
# One row for each time, and one column for each run.
Runs = Any
Species = dict[str, Runs]


class Sampler:
    def __init__(self, seed: int, case: int, repeats: int, factor: float) -> None:
        self.random = np.random.default_rng([seed, case])
        self.repeats, self.factor = repeats, factor

    def chain(self, start: int, step: Callable[[Any, int], Any]) -> Runs:
        rows = [np.full(self.repeats, start)]
        for time in range(1, STEPS + 1):
            rows.append(step(rows[-1], time))
        return np.array(rows)

    def birth_death(self, start: int = 100, birth: float = 0.1, death: float = 0.11) -> Species:
        """Kendall's solution: a family dies out, or has a geometric number of members."""
        growth = math.exp((birth - death) * self.factor)
        scale = (growth - 1) / (birth * growth - death)

        def step(now: Any, _: int) -> Any:
            families = self.random.binomial(now, 1 - death * scale)
            odds = birth * scale / (1 - birth * scale)
            return families + self.random.poisson(self.random.gamma(families, odds))

        counts = self.chain(start, step)
        return {"X": counts, "y": 2 * counts}

    def birth_death_with_sink(self) -> Species:
        """Follows each individual until it splits or dies, since the deaths are counted too."""
        births, deaths = np.zeros((2, (STEPS + 1) * self.repeats))
        run = np.repeat(np.arange(self.repeats), 100)
        time = np.zeros(run.size)
        while run.size:
            time = time + self.random.exponential(1 / (0.21 * self.factor), run.size)
            run, time = run[time < STEPS], time[time < STEPS]
            splits = self.random.random(run.size) < 0.1 / 0.21
            cell = (time.astype(int) + 1) * self.repeats + run
            np.add.at(births, cell[splits], 1.0)
            np.add.at(deaths, cell[~splits], 1.0)
            run, time = np.repeat(run[splits], 2), np.repeat(time[splits], 2)
        born, dead = (each.reshape(STEPS + 1, -1).cumsum(axis=0) for each in (births, deaths))
        return {"X": 100 + born - dead, "Sink": dead}

    def immigration(
        self, rate: float, reset: tuple[float, int] | None = None, has_sink: bool = False
    ) -> Species:
        """Arrivals at `rate`, and deaths at 0.1 each. `reset` is a time and the count set then."""
        death, lost = 0.1 * self.factor, [np.zeros(self.repeats)]

        def step(now: Any, time: int) -> Any:
            span = 1.0
            if reset and math.ceil(reset[0]) == time:
                now, span = np.full(self.repeats, reset[1]), time - reset[0]
            staying = rate / 0.1 * -math.expm1(-death * span)
            passing = self.random.poisson(rate * self.factor * span - staying, self.repeats)
            survivors = self.random.binomial(now, math.exp(-death * span))
            lost.append(now - survivors + passing)
            return survivors + self.random.poisson(staying, self.repeats)

        counts = self.chain(0, step)
        return {"X": counts, "Sink": np.cumsum(lost, axis=0)} if has_sink else {"X": counts}

    def batches(self, size: int, death: float) -> Species:
        def step(now: Any, _: int) -> Any:
            run = np.repeat(np.arange(self.repeats), self.random.poisson(self.factor, self.repeats))
            ages = self.random.random(run.size)
            left = self.random.binomial(size, np.exp(-death * self.factor * ages))
            arrived = np.bincount(run, left, self.repeats).astype(int)
            return arrived + self.random.binomial(now, math.exp(-death * self.factor))

        return {"X": self.chain(0, step)}

    def dimers(
        self,
        total: int = 100,
        rates: tuple[float, float] = (0.001, 0.01),
        reset_at: int | None = None,
        reset_above: int | None = None,
    ) -> Species:
        ladder = dimer_ladder(total, rates[0] * self.factor, rates[1] * self.factor, reset_above)

        def step(now: Any, time: int) -> Any:
            drawn = np.searchsorted(ladder, now + self.random.random(self.repeats), side="right")
            return 0 * now if time == reset_at else drawn % (total // 2 + 1)

        pairs = self.chain(0, step)
        return {"P": total - 2 * pairs, "P2": pairs}

    def draws(self, law: str, *shape: float, low: float, high: float) -> Species:
        kept = np.empty(0)
        while kept.size < STEPS * self.repeats:
            more = getattr(self.random, law)(*shape, size=STEPS * self.repeats)
            kept = np.concatenate([kept, more[(low <= more) & (more < high)]])
        values = kept[: STEPS * self.repeats].reshape(STEPS, -1)
        start = np.zeros(self.repeats)
        if law == "lognormal":
            return {"ln(X)": np.vstack([start, np.log(values)])}
        return {"X": np.vstack([start, values])}


@functools.cache
def dimer_ladder(total: int, join: float, part: float, reset_above: int | None) -> Any:
    """The chances of each step in one unit of time, summed so that row i runs from i to i + 1."""
    states = total // 2 + 1
    rates = np.zeros((states, states))
    for pairs in range(states - 1):
        free = total - 2 * pairs
        rates[pairs, 0 if pairs == reset_above else pairs + 1] += join * free * (free - 1) / 2
        rates[pairs + 1, pairs] += part * (pairs + 1)
    rates -= np.diag(rates.sum(axis=1))
    chances = np.linalg.matrix_power(np.eye(states) + rates / 2**30, 2**30)
    return np.cumsum(chances / chances.sum(axis=1, keepdims=True))


INF = math.inf
# The cases, then numpy's name and parameters for their distribution, and its two bounds.
DISTRIBUTIONS: list[tuple[list[int], str, list[float], float, float]] = [
    ([40, 80, 88, 90], "normal", [0, 1.5], -INF, INF),
    ([41, 81, 91], "normal", [0, 1.5**0.5], -INF, INF),
    ([42, 82, 92, 93], "uniform", [0, 1], -INF, INF),
    ([43, 83], "exponential", [1], 0, INF),
    ([44, 45, 50, 84, 85, 94, 95], "exponential", [2], 0, INF),
    ([46, 86], "gamma", [2, 1.1], 0, INF),
    ([47, 87], "poisson", [1.5], 0, INF),
    ([51], "chisquare", [3.2], 0, INF),
    ([52], "rayleigh", [2], 0, INF),
    ([53], "binomial", [1, 0.23], 0, INF),
    ([54], "laplace", [0, 2], -INF, INF),
    ([55], "laplace", [1, 2], -INF, INF),
    ([56], "lognormal", [1, 2], 0, INF),
    ([57], "binomial", [100, 0.2], 0, INF),
    ([58], "binomial", [100, 0.2], 15, 33),
    ([60], "chisquare", [2], 2, 8),
    ([61], "exponential", [1], 2, 9),
    ([62], "gamma", [1, 2], 3, 6),
    ([63], "laplace", [1, 2], 2, 10),
    ([64], "lognormal", [1, 2], 3, 10),
    ([65], "poisson", [1.5], 2, 19),
    ([66], "rayleigh", [2], 3, 5),
    ([67, 73, 74, 100], "normal", [0, 0.5], -0.5, 0.5),
    ([68, 79, 89], "exponential", [1], 0.25, 0.75),
    ([69, 96, 97], "normal", [0, 1.5], -0.5, INF),
    ([70, 98, 99], "normal", [0, 1.5], -INF, 0.5),
    ([71], "normal", [0, 1.5], 0.5, INF),
    ([72], "normal", [0, 1.5], -INF, -0.5),
    ([75], "normal", [0, 0.5], -0.25, 0.75),
    ([76], "normal", [0, 0.5], 0.25, 0.75),
    ([77], "exponential", [1], 0.25, INF),
    ([78], "exponential", [1], 0, 0.75),
]


def sample(case: int, sampler: Sampler) -> Species:
    for cases, law, shape, low, high in DISTRIBUTIONS:
        if case in cases:
            return sampler.draws(law, *shape, low=low, high=high)
    reactions: dict[int, Callable[[], Species]] = {
        3: lambda: sampler.birth_death(birth=1, death=1.1),
        4: lambda: sampler.birth_death(start=10),
        5: lambda: sampler.birth_death(start=10_000),
        7: sampler.birth_death_with_sink,
        11: lambda: sampler.birth_death(birth=0.05, death=0.055),
        18: lambda: sampler.birth_death(birth=0.05, death=0.055),
        20: lambda: sampler.immigration(1),
        21: lambda: sampler.immigration(10),
        22: lambda: sampler.immigration(5),
        23: lambda: sampler.immigration(1000),
        24: lambda: sampler.immigration(10),
        25: lambda: sampler.immigration(10, has_sink=True),
        26: lambda: sampler.immigration(10),
        27: lambda: sampler.immigration(1),
        28: lambda: sampler.immigration(1, reset=(25, 50)),
        29: lambda: sampler.immigration(1, reset=(22.5, 20)),
        31: lambda: sampler.dimers(1000, (0.0002, 0.004)),
        32: lambda: sampler.dimers(reset_at=25),
        33: lambda: sampler.dimers(reset_above=30),
        37: lambda: sampler.batches(5, 0.2),
        38: lambda: sampler.batches(10, 0.4),
        39: lambda: sampler.batches(100, 4),
    }
    if case in reactions:
        return reactions[case]()
    # The others are these two models, written in other ways.
    return sampler.birth_death() if case < 20 else sampler.dimers()


def answer(request: dict[str, Any], factor: float) -> None:
    settings = Path(request["settings"]).read_text().splitlines()
    wanted = next(line for line in settings if line.startswith("output:"))
    header = wanted.removeprefix("output:").replace(",", " ").split()
    case = int(request["case"])
    species = sample(case, Sampler(request["seed"], case, request["repeats"], factor))
    columns = [np.arange(STEPS + 1)]
    for column in header:
        name, _, statistic = column.rpartition("-")
        # Species on the boundary stay at 0.
        runs = species.get(name, np.zeros((STEPS + 1, 2)))
        columns.append(runs.mean(axis=1) if statistic == "mean" else runs.std(axis=1, ddof=1))
    table, names = np.column_stack(columns), ",".join(["time", *header])
    np.savetxt(request["output"], table, delimiter=",", header=names, comments="")


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        answer(request, float(sys.argv[1]) if sys.argv[1:] else 1.0)
        print(json.dumps({"id": request["id"], "ok": True}), flush=True)
