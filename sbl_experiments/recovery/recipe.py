"""The keys of a training config. A weights file repeats them, to say what it was trained on."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from sbl_experiments.model.sparse import MAX_COLUMNS, SparseScenario
from sbl_experiments.recovery.networks import Dense, Network, Shared, Shrinkage
from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.settings import Settings, Several, as_list

MAX_WEIGHTS = 50_000_000
_ARCHITECTURES: dict[str, type[Network]] = {
    "l-sbl": Dense,
    "l-sbl-nw2": Dense,
    "l-sbl-shared": Shared,
    "lista": Shrinkage,
}

Steps = Annotated[int, Field(ge=0, le=10_000_000)]


class Recipe(Settings):
    """How to train a network."""

    network: Literal["l-sbl", "l-sbl-nw2", "l-sbl-shared", "lista"] = "l-sbl"
    """The method that will use the weights."""
    layers: int = Field(8, ge=1, le=64)
    """The depth. Each layer but LISTA's has one MAP stage."""
    scenario: Several[SparseScenario] = Field(min_length=1)
    """The signals to learn from, with an experiment's keys. Batches take turns among a list of scenarios; only
    `l-sbl-shared` lets their sizes differ."""
    matrix_file: str | None = None
    """A .npy file, relative to the config, to use as the fixed matrix."""
    neighbours: Several[Annotated[int, Field(ge=1, le=MAX_COLUMNS)]] = Field((1, 2), max_length=16)
    """Distances between related entries. `l-sbl-shared` reads the entries this far away, and a dense layer trains
    these diagonals as wholes."""
    width: int = Field(32, ge=1, le=512)
    """The hidden units of `l-sbl-shared`."""
    new_layer_steps: Steps = 50
    """Phase 1, for each layer: batches that train the new layer alone."""
    all_layer_steps: Steps = 100
    """Phase 2, for each layer: batches that train all layers so far."""
    final_steps: Steps = 3000
    """Batches that then train the whole network."""
    final_loss_power: float = Field(1.0, gt=0, le=1)
    """In those, a trial's loss is its squared error to this power. Below 1 it rewards exact answers more."""
    batch: int = Field(64, ge=1, le=4096)
    """Trials in a batch. Every batch is new."""
    learning_rate: float = Field(0.01, gt=0, le=1)
    """The optimiser's highest rate. In each phase it rises briefly, then falls along a cosine."""
    entry_rate: float = Field(0.01, gt=0, le=1)
    """The share of that rate at which single entries of a dense matrix move. Its diagonals move at the full rate."""
    clipped_share: float = Field(0.1, ge=0, lt=1)
    """At each MAP stage, this share of a batch has its slopes cut down to the largest among the rest."""
    validation_trials: int = Field(1024, ge=1, le=100_000)
    """Held-out trials, rounded up to whole batches of each scenario."""
    seed: int = Field(0, ge=0, lt=2**128)
    """Fixes the first weights and the data. No seed gives the trials of any experiment."""

    @field_validator("scenario", mode="before")
    @classmethod
    def _read_scenarios(cls, scenarios: Any) -> Any:
        items = as_list(scenarios) or ()
        if not all(isinstance(item, dict) for item in items):
            raise ValueError("give a scenario's keys, such as {rows: 30, columns: 50}, or a list of scenarios")
        return [SparseScenario.parse(item, (index,) * (item is not scenarios)) for index, item in enumerate(items)]

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        first = self.scenario[0]
        if not self.new_layer_steps + self.all_layer_steps + self.final_steps:
            raise SettingError(("final_steps",), "no phase has any steps; give some")
        alike = ["joint"] + ["vectors"] * (not first.joint)
        if self.network != "l-sbl-shared":
            alike += ["rows", "columns", "vectors", "matrix", "matrix_seed", "pattern"]
            alike += ["dictionary", "correlation", "blur_width"]
            groups = self.architecture.groups
            if (size := self.layers * (first.vectors + groups) * groups * first.columns**2) > MAX_WEIGHTS:
                raise SettingError(("network",), f"it would have {size:,} weights at this size; train l-sbl-shared")
        for key in alike:
            if any(getattr(other, key) != getattr(first, key) for other in self.scenario):
                shown = "pattern" if key == "joint" else key
                raise SettingError(
                    ("scenario",), f"one {self.network} cannot serve these values of `{shown}`; keep one"
                )
        if any(item.is_complex for item in self.scenario):
            raise SettingError(("scenario",), "the networks take real data only; give `field: real`")
        if any(item.matrix_file for item in self.scenario):
            raise SettingError(
                ("scenario",), "in a training config `matrix_file` goes beside `scenario`; move it there"
            )
        if (self.network == "lista" or self.matrix_file) and any(item.matrix == "fresh" for item in self.scenario):
            raise SettingError(("scenario",), "lista and `matrix_file` need one fixed matrix; remove `matrix: fresh`")
        return self

    @property
    def architecture(self) -> Network:
        """The network to train."""
        first = self.scenario[0]
        separate = self.network == "l-sbl-nw2" or (self.network == "l-sbl-shared" and not first.joint)
        return _ARCHITECTURES[self.network](first.vectors if separate else 1, self.neighbours, self.width)
