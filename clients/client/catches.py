"""Which of the adapter's exception filters are on. The adapter says which there are."""

from __future__ import annotations

from .dap import Client, Json
from .session import CommandError


class Catches:
    def __init__(self, client: Client) -> None:
        self._client = client
        #: The filters that are on, each with its condition, which may be empty.
        self.conditions: dict[str, str] = {}

    @property
    def offered(self) -> list[Json]:
        return list(self._client.capabilities.get("exceptionBreakpointFilters", []))

    def named(self, name: str) -> Json:
        """`nonFinite`, `nonfinite` and `non-finite` are one name."""
        for each in self.offered:
            if each["filter"].lower() == name.lower().replace("-", "").replace("_", ""):
                return each
        names = ", ".join(each["filter"] for each in self.offered)
        raise CommandError(f"there is no filter {name!r}. The filters are {names}")

    def set_defaults(self) -> None:
        self._send({each["filter"]: "" for each in self.offered if each.get("default")})

    def turn_on(self, wanted: Json, condition: str) -> None:
        if condition and not wanted.get("supportsCondition"):
            raise CommandError(f"the filter {wanted['filter']} takes no condition")
        self._send({**self.conditions, wanted["filter"]: condition})

    def turn_off(self, unwanted: Json) -> None:
        self._send(
            {name: text for name, text in self.conditions.items() if name != unwanted["filter"]}
        )

    def _send(self, conditions: dict[str, str]) -> None:
        """If the adapter refuses one, the filters stay as they were."""
        if refusals := self._request(conditions):
            self._request(self.conditions)
            raise CommandError(refusals[0])
        self.conditions = conditions

    def _request(self, conditions: dict[str, str]) -> list[str]:
        options = [{"filterId": name, "condition": text} for name, text in conditions.items()]
        reply = self._client.request("setExceptionBreakpoints", filters=[], filterOptions=options)
        return [each["message"] for each in reply["breakpoints"] if not each["verified"]]
