"""Study files: a model, a recipe for its data, how to sample, and what was published."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from harness.bugs.constants import named_constants
from harness.bugs.parser import parse_file
from harness.errors import InputError
from harness.files import read_text

MAX_STUDY_BYTES = 1_000_000
_RECIPE_FILES = ("data", "polls", "elections", "seats", "history")
_PACKAGE = Path(__file__).parent
SHIPPED = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent  # a wheel, or a checkout


def as_list(value: Any) -> Any:
    """Lets `--set exclude=A,B` and `exclude = "A"` stand for lists."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value if isinstance(value, list | tuple) else [value]


type Many[T] = Annotated[tuple[T, ...], BeforeValidator(as_list)]
type Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class Settings(BaseModel):
    """A table of a study file. A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Sampling(Settings):
    chains: int = Field(default=4, ge=2, le=32)
    ess: int = Field(default=1000, ge=100, le=100_000)
    time_limit: float = Field(default=600, gt=0)
    adapt: int = Field(default=1000, ge=0)
    burn_in: int = Field(default=1000, ge=0)
    modules: Many[Literal["dic", "glm", "mix", "msm"]] = ()  # dic is always loaded, but JAGS users ask for it
    inits: Many[Path] = ()
    start_from: Literal["dispersed", "posterior"] = "dispersed"


class Replay(Settings):
    chains: int = Field(default=4, ge=1, le=32)
    adapt: int = Field(default=1000, ge=0)
    burn_in: int = Field(default=10_000, ge=0)
    iterations: int = Field(default=100_000, ge=1)
    thin: int = Field(default=50, ge=1)
    note: str = Field(default="", repr=False)  # what its chart shows; the repr is part of the cache key

    @property
    def burnt_draws(self) -> int:
        return -(-self.burn_in // self.thin)

    @property
    def kept_draws(self) -> int:
        return -(-self.iterations // self.thin)


class Gap(Settings):
    """Cells that are known to differ, with our own values pinned by row and column."""

    fit: Literal["replay", "converged"] = "converged"
    reason: str
    ours: dict[str, dict[str, float]]
    within: float = Field(gt=0)


class Published(Settings):
    """Published cells of one of the subject's tables."""

    table: str
    title: str
    tolerance: float = Field(ge=0)
    columns: tuple[str, ...]
    rows: dict[str, tuple[float, ...]]
    note: str = ""
    gaps: tuple[Gap, ...] = ()

    @model_validator(mode="after")
    def _rows_fill_the_columns(self) -> Self:
        for row, values in self.rows.items():
            if len(values) != len(self.columns):
                raise ValueError(f"row {row} has {len(values)} values for {len(self.columns)} columns")
        return self

    @property
    def cells(self) -> dict[tuple[str, str], float]:
        """By row and column."""
        return {(row, column): self.rows[row][n] for row in self.rows for n, column in enumerate(self.columns)}


class Claim(Settings):
    """A published claim that one cell of this study is nearer to study `nearer_to` than study `than` is."""

    text: str
    table: str
    row: str
    column: str
    nearer_to: str
    than: str
    note: str = ""


class Study(Settings):
    format: Literal[1] = 1
    name: str
    source: Path  # the file that this came from; relative paths start in its folder
    title: str = ""
    about: str = ""
    model: Path
    monitor: Many[str] = ()
    seed: int = Field(default=1, ge=0)
    kind: Literal["polls", "seats", "plain"] = "plain"
    recipe: dict[str, Any] = {}
    constants: dict[str, float] = {}
    sampling: Sampling = Sampling()
    replay: Replay | None = None
    published: tuple[Published, ...] = ()
    claims: tuple[Claim, ...] = ()
    choices: dict[str, tuple[Any, ...]] = {}  # settings that the author left open, with the values to try

    @property
    def is_bare_model(self) -> bool:
        return self.source.suffix.lower() != ".toml"

    def locate(self, path: Path | str) -> Path:
        return self.source.parent / Path(path).expanduser()

    @property
    def model_file(self) -> Path:
        """A bare name such as `tracker` is one of the shipped models."""
        shipped, own = _shipped(self.model), self.locate(self.model)
        return shipped if shipped.is_file() and not own.is_file() else own

    def with_settings(self, settings: Mapping[str, Any]) -> "Study":
        """A copy with settings changed. A key is `table.key`, or a bare key that one of the tables would hold."""
        fields = dict(self)
        for key, value in settings.items():
            fields = _assigned(fields, self._path_to(key), value)
        return validated(Study, fields, str(self.source))

    def _path_to(self, key: str) -> list[str]:
        path = key.split(".")
        if path[0] == "constants":
            return key.split(".", 1)  # BUGS names may hold dots
        if path[0] in Study.model_fields:
            return path
        if key in Sampling.model_fields:
            return ["sampling", key]
        if key in named_constants(parse_file(self.model_file)):
            return ["constants", key]
        return ["recipe", *path]


def _shipped(model: Path | str) -> Path:
    return SHIPPED / "jags" / f"{model}.bug" if Path(model).name == str(model) else Path()


def _assigned(table: Any, path: list[str], value: Any) -> dict[str, Any]:
    fields = dict(table) if isinstance(table, Mapping | BaseModel) else {}
    key, *rest = path
    return fields | {key: _assigned(fields.get(key), rest, value) if rest else value}


def validated[T: BaseModel](schema: type[T], fields: Mapping[str, Any], where: str) -> T:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key, reason = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                reason = "no such setting" + _suggestion(key, list(schema.model_fields))
            elif isinstance(problem["input"], str | int | float):
                reason += f" (got {problem['input']!r})"
            problems.append(f"{where}: {key}: {reason}" if key else f"{where}: {reason}")
        raise InputError("\n".join(problems)) from None


def _suggestion(word: str, known: list[str]) -> str:
    return "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(word, known, n=1))


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted((SHIPPED / "data").glob("*.toml"))}


def parse_value(text: str) -> Any:
    """A value typed on the command line: TOML if it reads as TOML, else text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def parse_values(text: str) -> list[Any]:
    """Values typed with commas between them."""
    values = parse_value(f"[{text}]")
    return values if isinstance(values, list) else list(map(parse_value, as_list(text)))


def load(study: Study | str | Path, /, **settings: Any) -> Study:
    """Load a built-in study by name, a study file, or a bare model file. Keywords change its settings.

    `model`, `polls`, `data`, `inits` and the like swap its files, and these paths start in the working folder.
    `polls` may be a DataFrame, and `data` a mapping of names to arrays.
    """
    loaded = study if isinstance(study, Study) else _read(study)
    if isinstance(model := settings.pop("model", None), str | Path):  # first, since it may bring new constants
        loaded = loaded.with_settings({"model": model if _shipped(model).is_file() else _from_here(model)})
    for key, value in settings.items():
        if key.removeprefix("recipe.") in _RECIPE_FILES:
            settings[key] = _from_here(value)
        elif key.removeprefix("sampling.") == "inits":
            settings[key] = list(map(_from_here, as_list(value)))
    return loaded.with_settings(settings) if settings else loaded


def _from_here(value: Any) -> Any:
    return Path(value).expanduser().absolute() if isinstance(value, str | Path) else value


def _read(study: str | Path) -> Study:
    if not isinstance(study, str | Path):
        raise InputError(f"expected a study, its name or its path, not a {type(study).__name__}")
    path = built_in().get(str(study), Path(study))
    if not path.exists():
        raise InputError(f"{study}: no such file, and no built-in study of that name ({', '.join(built_in())})")
    fields: dict[str, Any] = {"name": path.stem, "source": path}
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError(
            f"{path}: a table, not a study; for polls, make one with `harness init {path} --out STUDY.toml`"
        )
    if path.suffix.lower() != ".toml":
        return Study(**fields, model=Path(path.name))
    try:
        fields = tomllib.loads(read_text(path, MAX_STUDY_BYTES)) | fields
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    return validated(Study, fields, str(path))
