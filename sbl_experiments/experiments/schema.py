"""A JSON schema of configs, so that editors can complete and check them."""

from typing import Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.tasks.table import TASKS, task_named
from sbl_experiments.registry import METHODS, solver_class


def config_schema() -> dict[str, Any]:
    """The keys under `scenario`, `methods` and `plot` follow `task`."""
    schema = _allow_single_values(Config.model_json_schema())
    schema["properties"]["task"]["enum"] = list(TASKS)
    schema["properties"]["plot"] = {"anyOf": [{"$ref": "#/$defs/Plot"}, {"type": ["string", "array"]}]}
    default = Config.model_fields["task"].default
    schema["allOf"] = [
        {
            "if": {"properties": {"task": {"const": task}}, "required": [] if task == default else ["task"]},
            "then": {"properties": _task_keys(task)},
        }
        for task in TASKS
    ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def _task_keys(task: str) -> dict[str, Any]:
    scenario = _allow_single_values(task_named(task).scenario.model_json_schema())
    name = {"anyOf": [{"enum": list(METHODS[task])}, {"type": "string", "pattern": r":|\.m$"}]}
    common = {"name": name, "label": {"description": "The method's name in results and figures."}}
    options = []
    for method in METHODS[task]:
        own = _allow_single_values(solver_class(task, method).model_json_schema())["properties"]
        keys = {"properties": common | own, "additionalProperties": False}
        options.append({"if": {"properties": {"name": {"const": method}}}, "then": keys})
    entry = {"anyOf": [name, {"type": "object", "required": ["name"], "properties": common, "allOf": options}]}
    sweep = {key: {"description": field.get("description", "")} for key, field in scenario["properties"].items()}
    return {"scenario": scenario, "sweep": {"properties": sweep}, "methods": {"items": entry}}


def _allow_single_values(schema: Any) -> Any:
    """Wherever a list of any length may stand, so may one value. Titles, which only repeat the keys, are dropped."""
    if isinstance(schema, list):
        return [_allow_single_values(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    parts = {
        key: _allow_single_values(part) for key, part in schema.items() if key != "title" or isinstance(part, dict)
    }
    if parts.get("type") == "array" and "items" in parts:
        notes = {key: parts.pop(key) for key in ("description", "default") if key in parts}
        return notes | {"anyOf": [parts, parts["items"]]}
    return parts
