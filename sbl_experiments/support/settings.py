"""Frozen, validated settings: the base of configs, scenarios and solvers' options."""

import json
import reprlib
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, field_validator

from sbl_experiments.support.errors import SettingError, unknown

T = TypeVar("T")


def as_list(value: Any) -> Any:
    """Let a single value stand for a list of one."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    return value if value is None or isinstance(value, list | tuple) else [value]


Several = Annotated[tuple[T, ...], BeforeValidator(as_list)]


class Settings(BaseModel):
    """Named values that are checked once and never change. The string under a field is its documentation."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        # pydantic would read `true` as 1.
        items = value if isinstance(value, list) else [value]
        expected = cls.model_fields[str(info.field_name)].annotation
        if any(isinstance(item, bool) for item in items) and "bool" not in str(expected):
            raise ValueError("true and false have no meaning here; give a value")
        return value

    @classmethod
    def parse(cls, values: Mapping[str, Any], path: tuple[str | int, ...] = ()) -> Self:
        """Validate `values`, which stand at `path`. The first fault becomes a `SettingError`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise _explain(cls, error, path) from None

    @classmethod
    def reference(cls) -> list[tuple[str, str, str]]:
        """Each key with its default, as it would be typed, and its meaning."""
        rows = []
        for name, field in cls.model_fields.items():
            default = "required" if field.is_required() else field.get_default(call_default_factory=True)
            shown = "" if isinstance(default, Settings) or default in (None, "", (), {}) else default
            text = shown if isinstance(shown, str) else json.dumps(shown)
            rows.append((name, text, " ".join((field.description or "").split())))
        return rows


def _explain(model: type[Settings], error: ValidationError, path: tuple[str | int, ...]) -> SettingError:
    faults = error.errors()
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
    key = fault["loc"][:1] + tuple(part for part in fault["loc"][1:] if isinstance(part, int))
    raised = fault.get("ctx", {}).get("error")
    if isinstance(raised, SettingError):
        return SettingError(path + key + raised.path, raised.cause)
    if fault["type"] == "extra_forbidden":
        cause = unknown("key", fault["loc"][-1], model.model_fields)
    elif fault["type"] == "missing":
        cause = "this key is required; add it"
    elif raised is not None:
        cause = str(raised)
    else:
        # A union fails once for each of its members.
        wishes = dict.fromkeys(other["msg"] for other in faults if other["input"] is fault["input"])
        wanted = " or ".join(wish.removeprefix("Input should ").partition(", unable")[0] for wish in wishes)
        cause = f"got {reprlib.repr(fault['input'])}, but it should {wanted}".replace("should Tuple should", "should")
    return SettingError(path + key, cause)
