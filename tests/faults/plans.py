"""Which layout and which faults a seed stands for."""

from random import Random

from tests.faults.injections import network, processes, pulls, races, repositories, stores
from tests.faults.rig import Layout

FAULTS = {
    name: fault
    for module in (processes, network, stores, races, repositories, pulls)
    for name, fault in module.FAULTS.items()
}
LAYOUTS = [Layout(bool(n & 1), bool(n & 2), bool(n & 4)) for n in range(8)]
ROUND = 20


def plan(seed):
    """The layout and the steps. A step is one fault, or two at once: "kill-nats+full-disk"."""
    layout, random = _layout_of(seed), Random(seed)
    steps = _dealt(seed // ROUND, layout.clustered)[seed]
    random.shuffle(steps)
    pairable = [number for number, name in enumerate(steps) if FAULTS[name].takes]
    for number in pairable[:2]:
        partners = [
            name
            for name, fault in FAULTS.items()
            if fault.fits(layout) and fault.goes_with(FAULTS[steps[number]])
        ]
        steps[number] += f"+{random.choice(partners)}"
    return layout, steps


def _layout_of(seed):
    return LAYOUTS[seed % len(LAYOUTS)]


def _dealt(round_number, clustered):
    """Each round of seeds meets every fault, once with clusters and once without."""
    seeds = range(round_number * ROUND, (round_number + 1) * ROUND)
    hands = {seed: [] for seed in seeds if _layout_of(seed).clustered == clustered}
    for name in Random(f"{round_number}:{clustered}").sample(sorted(FAULTS), len(FAULTS)):
        if fitting := [hand for seed, hand in hands.items() if FAULTS[name].fits(_layout_of(seed))]:
            min(fitting, key=len).append(name)
    return hands
