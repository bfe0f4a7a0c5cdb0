"""The building blocks of the venue schema: the strict base model, ids, numbers and times."""

import difflib
from datetime import datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from config.topics import NOT_IN_TOPICS

LATEST = 1e11  # Unix seconds: far past any real time, and far short of one in milliseconds
LARGEST = 1e9  # of any rate or duration, so that kernels can multiply and divide them in 32 bits
DATE = "2027-05-01T19:30:00+02:00"


class Item(BaseModel):
    """A part of the venue file. Keys may be in any letter case; an unknown one is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        folded: dict[str, Any] = {}
        for key, value in data.items():
            name = str(key).lower()
            if name not in known:
                close = difflib.get_close_matches(name, known, 1)
                hint = f'did you mean "{close[0]}"?' if close else f"the keys here are {', '.join(known)}"
                raise PydanticCustomError("key", 'has an unknown key "{key}": {hint}', {"key": key, "hint": hint})
            if name in folded:
                raise PydanticCustomError("key", 'has the key "{key}" twice', {"key": key})
            folded[name] = value
        return {name: value for name, value in folded.items() if value is not None}

    @field_validator("*", mode="wrap")
    @classmethod
    def _no_switch_for_a_number(cls, value: Any, read: ValidatorFunctionWrapHandler) -> Any:
        if isinstance(value, bool) and not isinstance(read(value), bool):
            raise ValueError(f"should be a number, not {str(value).lower()}")
        return read(value)


def _fit_for_topics(text: str) -> str:
    if NOT_IN_TOPICS.search(text):
        raise ValueError("is part of MQTT topics, so it cannot hold /, +, # or control characters")
    return text


def _within_reason(value: float) -> float:
    if not 1 / LARGEST <= value <= LARGEST:
        raise ValueError(f"should lie between {1 / LARGEST:g} and {LARGEST:g}")
    return value


def _in_seconds(value: float) -> float:
    if abs(value) > LATEST:
        raise ValueError("is centuries away: times are in seconds")
    return value


def _seconds(value: Any) -> Any:
    if isinstance(value, str):
        try:
            return float(value)
        except ValueError:
            try:
                value = datetime.fromisoformat(value)
            except ValueError:
                raise ValueError(f"should be seconds, or a date and time such as {DATE}") from None
    if not isinstance(value, datetime):
        return value
    if value.tzinfo is None:
        raise ValueError(f"needs its offset from UTC, as in {DATE}")
    return value.timestamp()


Id = Annotated[str, Field(min_length=1, max_length=100), WithJsonSchema({"type": ["string", "number"]})]
TopicId = Annotated[Id, AfterValidator(_fit_for_topics)]
Positive = Annotated[float, Field(gt=0), AfterValidator(_within_reason)]
Count = Annotated[int, Field(gt=0, le=1_000_000)]
# Seconds, or ISO 8601 read as Unix seconds.
Time = Annotated[float, BeforeValidator(_seconds, float | str), AfterValidator(_in_seconds)]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
