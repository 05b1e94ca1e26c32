"""From a study and its data to what an engine needs."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

from harness.arrays import Data, Shape
from harness.bugs.constants import with_constants
from harness.bugs.layout import Layout, lay_out
from harness.bugs.parser import parse, read_model
from harness.bugs.syntax import Model, Stochastic, defined_names, relations, variable_names
from harness.engines.jags.forward import generate_data, has_random_data
from harness.engines.job import MAX_DRAW_BYTES, Job, padded
from harness.errors import InputError
from harness.inputs import prepare
from harness.inputs.datafile import read_data
from harness.inputs.subject import Subject
from harness.study import Study

log = logging.getLogger("harness")


@dataclass(frozen=True)
class Plan:
    study: Study
    subject: Subject
    job: Job


def plan(study: Study) -> Plan:
    subject = prepare(study)
    source = str(study.model_file)
    text = with_constants(read_model(study.model_file), study.constants, source)
    model = parse(text, source)
    used = variable_names(model)
    data = {name: values for name, values in subject.data.items() if name in used}
    if has_random_data(model):
        data |= generate_data(model, data, study.seed)
    layout = lay_out(model, data)
    if study.recipe.get("data") is not None and not layout.observed:
        log.warning("No node is observed, so these draws are from the prior alone.")
    reported = _reported(study, model, layout)
    extras = [name for name in subject.extras if name in defined_names(model)]
    job = Job(
        text=text,
        model=model,
        layout=layout,
        data=_padded(data, layout, subject, "the data"),
        keep={name: _trimmed(name, layout, subject) for name in (*reported, *layout.unknowns, *extras)},
        reported=reported,
        seed=study.seed,
        sampling=study.sampling,
        inits=tuple(_inits(study.locate(path), study, layout, subject) for path in study.sampling.inits),
        run_data_block=not has_random_data(model),
    )
    require_room(job.kept_nodes, 1.5 * study.sampling.ess, "Monitor less, or lower ess")
    return Plan(study, subject, job)


def require_room(nodes: int, draws: float, fix: str) -> None:
    if 8 * nodes * draws > MAX_DRAW_BYTES:
        raise InputError(
            f"{draws:,.0f} draws of {nodes:,} monitored and unknown nodes would take {8e-9 * nodes * draws:.1f} GB; "
            f"the limit is {MAX_DRAW_BYTES / 1e9:g} GB. {fix}."
        )


def _reported(study: Study, model: Model, layout: Layout) -> tuple[str, ...]:
    defined = {relation.target.name for relation, _ in relations(model.body)}
    if not study.monitor:
        random = (relation.target.name for relation, _ in relations(model.body) if isinstance(relation, Stochastic))
        found = [*layout.unknowns, *(name for name in random if name not in layout.observed)] or sorted(defined)
        return tuple(dict.fromkeys(found))
    defined |= {"deviance"} if layout.observed else set()
    absent = [name for name in study.monitor if name not in defined]
    # A study outlives edits to its model, but a name typed beside a bare model file is a slip.
    if len(absent) == len(study.monitor) or (absent and study.is_bare_model):
        raise InputError(
            f"cannot monitor {', '.join(absent)}: a monitor is one of the whole variables "
            f"of {model.source}'s model block: {', '.join(sorted(defined))}"
        )
    if absent:
        log.warning(f"{study.model_file.name} does not define {', '.join(absent)}, which {study.name} monitors")
    return tuple(dict.fromkeys(name for name in study.monitor if name in defined))


def _inits(path: Path, study: Study, layout: Layout, subject: Subject) -> Data:
    inits = read_data(path, study.recipe.get("order"))
    if unknown := [name for name in inits if name not in layout.shapes]:
        raise InputError(f"{path}: the model has no {', '.join(unknown)} to start")
    return _padded(inits, layout, subject, str(path))


def _padded(data: Data, layout: Layout, subject: Subject, source: str) -> Data:
    """A loop that overruns makes an array longer than its data, and JAGS wants every row. Nothing else is filled."""
    whole = dict(data)
    for name, values in data.items():
        shape = layout.shapes.get(name, values.shape)
        if values.size < math.prod(shape):
            if values.shape != _trimmed(name, layout, subject):
                raise InputError(
                    f"{name} has shape {list(values.shape)} in {source}, but the model needs {list(shape)}"
                )
            whole[name] = padded(values, shape)
    return whole


def _trimmed(name: str, layout: Layout, subject: Subject) -> Shape:
    shape, dims = layout.shapes.get(name, ()), subject.dims.get(name, ())
    if len(dims) != len(shape):
        return shape
    return tuple(
        min(size, len(subject.coords[dim])) if dim == subject.overrun else size
        for dim, size in zip(dims, shape, strict=True)
    )
