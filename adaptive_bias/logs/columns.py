"""Which column plays which role: as the user says, or else by its name."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from adaptive_bias.errors import InputError, suggestion

# The likeliest names come first. They are compared in lower case, with _ between words.
_USUAL = {
    role: names.split()
    for role, names in {
        "arm": "arm arm_id arm_name variant variant_name variant_id variation variation_name "
        "variation_id treatment treatment_group test_group group condition action chosen_arm "
        "version bucket caption headline creative item_id item option label",
        "reward": "reward converted conversion outcome success click clicked is_converted "
        "response y value score rating revenue payoff result rewards conversions clicks successes",
        "time": "timestamp time datetime date_time created_at event_time ts date day round t step "
        "trial time_since_start week",
        "batch": "batch batch_id wave period stage look checkpoint",
        "count": "trials n count pulls impressions visitors users sessions views exposures "
        "samples sample_size participants patients n_trials n_users num_users visits sent "
        "unique_visitors unique_users",
        "successes": "successes conversions clicks success converted responders responses events "
        "wins n_successes purchases signups orders",
        "mean": "mean mean_reward average avg average_reward avg_reward score conversion_rate "
        "rate ctr",
        "total": "total_reward reward_sum sum_reward sum",
        "sd": "sd std stdev stddev std_dev standard_deviation",
        "variance": "variance var",
        "se": "se sem stderr std_err std_error standard_error precision",
        "propensity": "propensity propensity_score pscore assignment_probability "
        "assignment_prob action_probability action_prob",
    }.items()
}
ROLES = tuple(_USUAL)
_OUTCOMES = ("successes", "mean", "total")
_SPREADS = ("sd", "variance", "se")
_OF_CELLS = ("count", *_OUTCOMES, *_SPREADS)
_EXPERIMENT = re.compile(r"(experiment|exp|test|study|topic|contest|campaign|metric)(_id|_name)?")
_CUMULATIVE = re.compile(r"(?:^|_)(?:cumulative|cumul|cum|running|to_date)(?=_|$)")
_SUMS = ("total", "totals", "subtotal", "grand_total", "all", "overall", "sum")
_SIDES = {"c": "control", "t": "treatment"}


@attrs.frozen
class Layout:
    """The columns in use, by position."""

    shared: Mapping[str, int]
    """The roles of which a row has one, whatever arms it holds."""
    sides: Mapping[str, Mapping[str, int]]
    """The roles of each arm that has its own columns; or of "", if a column names the arm."""
    columns: Mapping[str, str]
    notes: Sequence[str]
    all_count: int | None
    """A column such as ``all_users``, if it was taken for a sum over the arms."""

    @property
    def used(self) -> list[tuple[str, int]]:
        """Every role, with its column."""
        return [item for roles in (self.shared, *self.sides.values()) for item in roles.items()]


def _words(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _stem(name: str) -> str:
    return _CUMULATIVE.sub("", _words(name)).strip("_")


def says_cumulative(name: str) -> bool:
    """Whether a column's name says that it is a running total."""
    return bool(_CUMULATIVE.search(_words(name)))


def says_experiment(name: str) -> bool:
    """Whether a column's name says that it tells experiments apart."""
    return bool(_EXPERIMENT.fullmatch(_words(name)))


def says_count(name: str) -> bool:
    """Whether a column's name is that of a number of successes, as opposed to one outcome."""
    return _stem(name) in _USUAL["successes"] and _stem(name).endswith("s")


def says_sum(label: str) -> bool:
    """Whether a label is one that people give to a sum over arms or days."""
    return _words(label) in _SUMS


def _as_written(label: str, name: str) -> str:
    """The part of a column's name that these words came from."""
    words = r"[\W_]*".join(map(re.escape, label.split("_")))
    first, last = (re.search(each, name, re.IGNORECASE) for each in (f"^{words}", f"{words}$"))
    found = first if _words(name).startswith(f"{label}_") else last
    return found[0] if found else label


def find_column(names: Sequence[str], name: object, option: str) -> int:
    """The column of this name, in any letter case."""
    if not isinstance(name, str):
        raise InputError(f"{option} is {name!r}. Give a column's name.")
    found = [i for i, each in enumerate(names) if each == name] or [
        i for i, each in enumerate(names) if _words(each) == _words(name)
    ]
    if not found:
        raise InputError(f"{option}: the log has no column {name!r}. {suggestion(name, names)}")
    if len(found) > 1:
        raise InputError(f"{option}: {len(found)} columns are called {name!r}. Rename them.")
    return found[0]


@attrs.define
class _Finder:
    names: Sequence[str]
    given: Mapping[str, Any]
    taken: set[int]
    prefer_cumulative: bool
    notes: list[str] = attrs.Factory(list)
    all_count: int | None = None

    def candidates(self, role: str) -> list[int]:
        usual = _USUAL[role]
        ranks = [
            (says_cumulative(name) != self.prefer_cumulative, usual.index(stem), i)
            for i, name in enumerate(self.names)
            if i not in self.taken and (stem := _stem(name)) in usual
        ]
        return [] if role in self.given else [i for *_, i in sorted(ranks)]

    def is_named(self, *roles: str) -> bool:
        return any(self.given.get(role, False) is not False for role in roles)

    def one_of(self, *roles: str) -> dict[str, int]:
        """The column of whichever role is named, or else of the first that can be guessed."""
        named = [role for role in roles if self.is_named(role)]
        if len(named) > 1:
            raise InputError(f"Both {named[0]}= and {named[1]}= are given. Give only one.")
        for role in named:
            return {role: find_column(self.names, self.given[role], role)}
        for role in roles:
            if found := self.candidates(role):
                self.taken.add(find_column(self.names, self.names[found[0]], role))
                if others := ", ".join(repr(self.names[i]) for i in found[1:]):
                    self.notes.append(
                        f"Took {self.names[found[0]]!r} for {role}, not {others}. "
                        f"Choose another with {role}=."
                    )
                return {role: found[0]}
        return {}

    def side_by_side(self) -> dict[str, dict[str, int]]:
        """The arms that have columns of their own, such as control_users and users_b."""
        sides: dict[str, dict[str, int]] = {}
        named = {role: self.given[role] for role in _OF_CELLS if self.is_named(role)}
        if any(isinstance(columns, Mapping) for columns in named.values()):
            for role, columns in named.items():
                if not isinstance(columns, Mapping):
                    raise InputError(f"{role} is {columns!r}. Give a column for each arm here too.")
                for label, name in columns.items():
                    sides.setdefault(str(label), {})[role] = find_column(self.names, name, role)
            for label, roles in sides.items():
                outcomes, spreads = (sum(r in roles for r in of) for of in (_OUTCOMES, _SPREADS))
                if roles.keys() != named.keys() or "count" not in roles or outcomes != 1:
                    raise InputError(
                        f"Arm {label!r} has {', '.join(roles)}. Give every arm the same roles: "
                        "count, and one of successes, mean and total."
                    )
                if spreads > 1:
                    raise InputError(f"Arm {label!r} has two of sd, variance and se. Give one.")
            return sides
        if named or self.is_named("arm", "reward") or self.candidates("count"):
            return {}
        for i, name in enumerate(self.names):
            for group in (("count",), _OUTCOMES, _SPREADS):
                for role in group:
                    usual = "|".join(sorted(_USUAL[role], key=len, reverse=True))
                    found = re.fullmatch(f"(?:{usual})_(.+)|(.+?)_(?:{usual})", _stem(name))
                    if found and i not in self.taken and role not in self.given:
                        label = found[1] or found[2]
                        sides.setdefault(label, {}).setdefault(role, i)
        whole = {k: v for k, v in sides.items() if "count" in v and v.keys() & set(_OUTCOMES)}
        if len(arms := {k: v for k, v in whole.items() if not says_sum(k)}) > 1:
            for label in sorted(whole.keys() - arms.keys()):
                name = self.names[whole[label]["count"]]
                self.notes.append(f"Took {name!r} for a sum over the arms, and left it out.")
            self.all_count = whole.get("all", {}).get("count")
            whole = arms
        if len(whole) < 2:
            return {}
        common = set.intersection(*map(set, whole.values()))
        keep = [next((r for r in group if r in common), "") for group in (_OUTCOMES, _SPREADS)]
        if not keep[0]:
            return {}
        keep = ["count", keep[0]] + ([keep[1]] if keep[1] and keep[0] != "successes" else [])
        written = {k: _as_written(k, self.names[v["count"]]) for k, v in whole.items()}
        spelled = _SIDES if whole.keys() == _SIDES.keys() else written
        return {spelled[k]: {role: v[role] for role in keep} for k, v in whole.items()}

    def lacks(self, what: str, fix: str) -> InputError:
        listed = ", ".join(map(repr, self.names[:30]))
        return InputError(f"No column is known to hold {what}. {fix} The columns are {listed}.")

    def long(self) -> dict[str, int]:
        """The roles in a row that holds one arm."""
        if self.is_named("reward") and self.is_named(*_OF_CELLS):
            raise InputError(
                "reward= is for one row per pull, but a column of a summary is named too. For "
                "summaries, give count= with successes=, mean= or total=."
            )
        count = {} if self.is_named("reward") else self.one_of("count")
        if count:
            outcome = self.one_of(*_OUTCOMES)
            if not outcome:
                raise self.lacks(
                    f"the outcome of the pulls counted in {self.names[count['count']]!r}",
                    "Name it with successes=, mean= or total=; or with reward= if a row is a pull.",
                )
            wanted = "successes" not in outcome or self.is_named(*_SPREADS)
            return count | outcome | (self.one_of(*_SPREADS) if wanted else {})
        if self.is_named(*_OF_CELLS):
            raise self.lacks("the number of pulls", "Name it with count=.")
        if reward := self.one_of("reward"):
            return reward
        raise self.lacks(
            "the rewards", "Name it with reward=, or give count= with successes= or mean=."
        )


def find_layout(
    names: Sequence[str], given: Mapping[str, Any], reserved: set[int], cumulative: bool | None
) -> Layout:
    """Settle the roles. In ``given``, False means that no column has that role."""
    named = [find_column(names, v, role) for role, v in given.items() if isinstance(v, str)]
    finder = _Finder(names, given, {*reserved, *named}, bool(cumulative))
    sides = finder.side_by_side()
    shared = {} if sides else finder.one_of("arm")
    if sides and finder.is_named("arm", "reward", "propensity"):
        raise InputError("With a column for each arm, remove arm=, reward= and propensity=.")
    if not sides:
        if not shared:
            raise finder.lacks("the arms", "Name it with arm=.")
        sides = {"": finder.long() | finder.one_of("propensity")}
    shared |= finder.one_of("batch") | finder.one_of("time")
    columns = {role: names[i] for role, i in shared.items()}
    for role in next(iter(sides.values())):
        columns[role] = ", ".join(names[roles[role]] for roles in sides.values())
    guessed = ", ".join(f"{role}={name!r}" for role, name in columns.items() if role not in given)
    notes = [f"Guessed the columns: {guessed}."] if guessed else []
    return Layout(shared, sides, columns, notes + finder.notes, finder.all_count)
