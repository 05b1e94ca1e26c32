"""An order in which steps can run, each after those whose cells it reads."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from harness.bugs.compiler.steps import Graph, Step
from harness.bugs.graph.terms import Indices
from harness.bugs.graph.unroll import by_pass
from harness.errors import InputError

type Wave = dict[Step, Indices]  # the passes of each step that can run together
type Stage = list[Wave]  # one wave, unless its steps are recursive


def schedule(graph: Graph, steps: list[Step]) -> list[Stage]:
    if not steps:
        return []
    starts = np.cumsum([0, *(step.count for step in steps)])
    step_of = np.repeat(np.arange(len(steps)), np.diff(starts))
    writer = {step.target.name: np.full(len(graph.fixed[step.target.name]), -1) for step in steps}
    for step, start in zip(steps, starts, strict=False):
        writer[step.target.name][step.target.cells] = start + np.arange(step.count)
    parents = [[by_pass(writer[read.name][read.cells]) for read in step.reads if read.name in writer] for step in steps]
    needs = [{int(other) for nodes in found for other in np.unique(step_of[nodes[nodes >= 0]])} for found in parents]

    edges = np.array([(i, j) for i, others in enumerate(needs) for j in (i, *others)]).T
    _, group_of = connected_components(csr_array((np.ones(edges.shape[1]), tuple(edges))), connection="strong")
    groups = {g: np.flatnonzero(group_of == g) for g in map(int, group_of)}
    order = TopologicalSorter({g: {int(group_of[j]) for i in own for j in needs[i]} - {g} for g, own in groups.items()})

    def waves(own: Indices) -> Stage:
        if len(own) == 1 and own[0] not in needs[own[0]]:
            return [{steps[own[0]]: np.arange(steps[own[0]].count)}]
        inside = np.append(np.isin(step_of, own), False)
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for i in own:
            nodes = np.vstack([np.broadcast_to(found, (len(found), steps[i].count)) for found in parents[i]])
            for node, column in enumerate(nodes.T, starts[i]):
                sorter.add(node, *column[inside[column]].tolist())
        try:
            sorter.prepare()
        except CycleError as error:
            step = steps[step_of[error.args[1][0]]]
            raise InputError(f"{graph.source}:{step.line}: a node of {step.target.name} depends on itself") from None
        stage = []
        while ready := sorter.get_ready():
            sorter.done(*ready)
            wave = defaultdict(list)
            for node in sorted(ready):
                wave[steps[step_of[node]]].append(node - starts[step_of[node]])
            stage.append({step: np.array(passes) for step, passes in wave.items()})
        return stage

    return [waves(groups[group]) for group in order.static_order()]


def in_turn(stages: list[Stage]) -> list[Step]:
    return [step.part(passes) for stage in stages for wave in stage for step, passes in wave.items()]
