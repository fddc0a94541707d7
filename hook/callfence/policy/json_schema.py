"""The JSON Schema of callfence.toml, for editors."""

from typing import Any

from pydantic import Field, create_model

from callfence.analysis.specs.schema import DeclarativeSpec
from callfence.policy.schema import PolicyFile


def create_json_schema() -> dict[str, Any]:
    """`PolicyFile` leaves `programs` untyped, so that a policy with none loads no spec model."""
    description = "In-house programs, by name: how each is parsed, and its effects."
    model = create_model(
        PolicyFile.__name__,
        __base__=PolicyFile,
        __doc__=PolicyFile.__doc__,
        programs=(dict[str, DeclarativeSpec], Field({}, description=description)),
    )
    return model.model_json_schema()
