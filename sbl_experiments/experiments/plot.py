"""The `plot` section of a config. Nothing in it is part of a stored result's key."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.settings import Settings, Several

# The pictures that every task can draw. A task names its others.
COMMON_PICTURES = ("heatmap", "distribution")

Format = Annotated[Literal["png", "pdf", "svg", "eps"], BeforeValidator(lambda name: str(name).lower().lstrip("."))]
Limits = tuple[float | None, float | None]
LegendPlace = Literal[
    "auto", "right", "below", "above", "none", "best", "upper left", "upper right", "lower left", "lower right"
]


class Line(Settings):
    """How one method is drawn, in matplotlib's terms."""

    color: str | None = None
    marker: str | None = None
    linestyle: Literal["-", "--", ":", "-.", "solid", "dashed", "dotted", "dashdot", "none"] | None = None
    linewidth: float | None = Field(None, gt=0, le=20)


class Plot(Settings):
    """What the figure shows, and how."""

    metric: Several[str] = ()
    """One or more of the task's metrics, a panel each. The default is the task's first."""
    picture: str | None = None
    """In place of curves: `heatmap`, `distribution`, `bias`, or one trial's picture, such as `spectra`."""
    methods: Several[str] = ()
    """The labels to show, in this order. The default is all."""
    where: dict[str, Several[Any]] = Field(default_factory=dict)
    """The values of swept keys to show. The default is all points."""
    curves: str | None = None
    """A swept key, other than the first, whose values become curves instead of panels."""
    bound: Several[Literal["auto", "none", "conditional", "stochastic", "uncorrelated"]] = ("auto",)
    """The Cramér-Rao bounds to draw: `conditional`, `stochastic`, `uncorrelated` or `none`. `auto` is the one that
    fits the scenario."""
    width_in: float | None = Field(None, ge=2, le=40)
    """The whole figure's width in inches, with type sized for print: 3.5 for a column, 7.16 for two."""
    height_in: float | None = Field(None, ge=1.5, le=40)
    """The whole figure's height. The default follows from the panels and the legend."""
    formats: Several[Format] = Field(("png", "pdf"), min_length=1)
    """The files to write: `png`, `pdf`, `svg`, `eps`."""
    x_limits: Limits = (None, None)
    """The ends of the x axis; `null` leaves one free."""
    y_limits: Limits = (None, None)
    """The ends of the first metric's axis, or of a heat map's colours."""
    log_x: bool = False
    """Use a logarithmic x axis."""
    log_y: bool | None = None
    """Use a logarithmic scale for the metrics. The default is true, except for rates."""
    x_label: str | None = None
    """In place of the x axis's own label."""
    y_label: str | None = None
    """In place of the first metric's label."""
    legend: LegendPlace = "auto"
    """Outside the axes `right`, `below` or `above`; inside the first `best`, `upper left`, `lower right` and so on; or
    `none`."""
    bands: bool = True
    """Show the 95% intervals."""
    heading: bool = True
    """Show the config's `title` above the figure."""
    footer: bool = True
    """Show the note under the figure."""
    black_and_white: bool = False
    """Tell curves apart by markers and dashes alone."""
    style: str | None = None
    """A matplotlib style file, relative to the config, or the name of one of matplotlib's styles."""
    names: dict[str, str] = Field(default_factory=dict)
    """By label, what to call a method in the figure and the LaTeX tables."""
    lines: dict[str, Line] = Field(default_factory=dict)
    """By label, a method's `color`, `marker`, `linestyle` and `linewidth`."""
    math: bool = False
    """Set what stands between dollar signs as mathematics, in the title, labels, names and caption."""
    caption: str = ""
    """The start of the LaTeX tables' captions. The default is the config's `title`."""

    @property
    def needs_checking(self) -> bool:
        """Whether it has values that only matplotlib, which is slow to import, can check."""
        return bool(self.style is not None or self.lines or self.math)

    def chosen(self, labels: list[str]) -> tuple[str, ...]:
        """Those of a run's labels that are shown: all, if it ran none of `methods`."""
        return tuple(label for label in dict.fromkeys(self.methods) if label in labels) or tuple(labels)

    @field_validator("lines", mode="before")
    @classmethod
    def _read_lines(cls, lines: Any) -> Any:
        if not isinstance(lines, dict):
            return lines
        return {label: Line.parse(line, (label,)) for label, line in lines.items()}

    @field_validator("legend", "bound", mode="before")
    @classmethod
    def _false_is_none(cls, value: Any) -> Any:
        return {False: "none", True: "auto"}[value] if isinstance(value, bool) else value

    @field_validator("x_limits", "y_limits", mode="before")
    @classmethod
    def _require_two_ends(cls, limits: Any) -> Any:
        if not isinstance(limits, list | tuple) or len(limits) != 2:
            raise ValueError("give the two ends, as in [0.01, 10] or [null, 10]")
        return limits

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        for axis, limits, log in (("x", self.x_limits, self.log_x), ("y", self.y_limits, self.log_y)):
            if limits[0] is not None and limits[0] == limits[1]:
                raise SettingError((f"{axis}_limits",), "the two ends are equal; give a range")
            if log and reaches_zero(limits):
                cause = f"a logarithmic axis cannot reach 0; give ends above it, or `log_{axis}: false`"
                raise SettingError((f"{axis}_limits",), cause)
        return self


def reaches_zero(limits: Limits) -> bool:
    """Whether these ends rule out a logarithmic axis."""
    return any(end is not None and end <= 0 for end in limits)
