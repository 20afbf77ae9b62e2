"""Which layout and which faults a seed stands for."""

from random import Random

from tests.faults.injections import network, processes, pulls, races, repositories, restores, stores
from tests.faults.rig import Layout

FAULTS = {
    name: fault
    for module in (processes, network, stores, races, repositories, pulls, restores)
    for name, fault in module.FAULTS.items()
}
LAYOUTS = [Layout(bool(n & 1), bool(n & 2), bool(n & 4)) for n in range(8)]
ROUND = 20


def plan(seed):
    """The layout and the steps. A step is one fault, or two at once: "kill-nats+full-disk"."""
    layout = _layout_of(seed)
    hand = _dealt(seed // ROUND, layout.clustered)[seed]
    Random(seed).shuffle(hand)
    steps = []
    while hand:
        step = [hand.pop()]
        if partners := [name for name in hand if FAULTS[name].goes_with(FAULTS[step[0]])]:
            step.append(partners[0])
            hand.remove(partners[0])
        steps.append("+".join(step))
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
