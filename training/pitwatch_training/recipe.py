"""A recipe file: the data, the network and the schedule of one training run."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from pitwatch.yamlfile import Place, Settings, load_yaml, nearest_hint, refuse
from pitwatch_training.designs import Design, NetworkRecipe, design_of

PACKAGED = Path(__file__).with_name("recipes")

CompositeName = Literal[
    "any_way_up",
    "tilted",
    "self_rescuers",
    "dark_helmets",
    "flames",
    "plumes",
    "dust",
    "disguised",
    "lit_at_night",
    "large_rocks",
    "belt_in_perspective",
]
COMPOSITE_LABELS = {  # that each needs a head for, or in `untaught`
    "self_rescuers": ("person", "self_rescuer"),
    "dark_helmets": ("helmet",),
    "flames": ("fire",),
    "plumes": ("smoke",),
    "dust": ("smoke",),
    "disguised": ("fire",),
    "large_rocks": ("coal_lump", "foreign_object"),
    "belt_in_perspective": ("coal_lump", "foreign_object"),
}
Composites = dict[CompositeName, Annotated[float, Field(ge=0, le=1)]]


class LabelSource(Settings):
    """One folder of YOLO label files. A sixth column is the score of a model's label."""

    folder: str = Field(default="labels/{split}", description="Below the set's folder")
    table: str | None = Field(
        default=None, description="Instead: one of the packaged model-labelled tables"
    )
    classes: tuple[str, ...] = Field(default=(), description="Class names; by default, classes.txt")
    labels: dict[str, str] = Field(description="The set's class names, each with our label")
    incomplete: tuple[str, ...] = Field(
        default=(), description="Our labels that it boxes only in part"
    )
    hides: tuple[str, ...] = Field(
        default=(), description="Our labels found in its boxes and nowhere else"
    )
    sure_score: float = Field(default=0.85, description="A box scoring lower is a region to ignore")
    stretch_down: dict[str, float] = Field(
        default={}, description="By our label: a factor on box height"
    )

    @property
    def ours(self) -> set[str]:
        return {*self.labels.values(), *self.hides}


class SetRecipe(Settings):
    """A label that no source gives and that is not `absent` is masked: it teaches nothing."""

    folder: str = Field(description="Below the data folder")
    prefix: str = Field(default="", description="Only pictures whose names start so")
    showing: str | None = Field(default=None, description="Only pictures with a box of this label")
    sources: tuple[LabelSource, ...] = ()
    absent: tuple[str, ...] = Field(
        default=(), description="Our labels that surely appear in no picture"
    )
    share: float = Field(
        default=1.0, gt=0, description="How often it is drawn, relative to the others"
    )
    composites: Composites = Field(
        default={}, description="In order, each with the share of pictures that it changes"
    )


class SimulatedRecipe(Settings):
    """Frames of the simulated mine."""

    labels: tuple[str, ...] = Field(min_length=1, description="The only ones that it teaches")
    scenes: int = Field(default=10, ge=1, le=1000, description="For each process that draws")
    share: float = Field(default=1.0, gt=0)
    composites: Composites = Field(default={})


class ScoreRecipe(Settings):
    """Validation pictures, and the labels that they are fit to score."""

    folder: str
    labels: dict[str, str] = Field(min_length=1, description="As for a source")
    prefix: str = Field(default="", description="Only pictures whose names start so")


class Schedule(Settings):
    """A run ends when either budget is spent, over all its sittings together."""

    minutes: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, gt=0)
    patience: float | None = Field(
        default=None, gt=0, le=1, description="Stop when the loss is no lower for this share of it"
    )
    canvas_px: int = Field(default=512, ge=64, le=2048, multiple_of=64)
    mosaic: bool = Field(default=True, description="A canvas holds up to four pictures")
    batch: int = Field(default=4, ge=2)
    learning_rate: float = Field(default=2e-3, gt=0)
    backbone_rate_factor: float = Field(default=0.25, ge=0)
    backbone_pull: float = Field(
        default=1e-3, ge=0, le=1, description="Back to its start, each step"
    )
    frozen: bool = Field(
        default=True, description="A MobileNetV4's layers that a CPU is slowest to train stay fixed"
    )
    only: tuple[str, ...] = Field(default=(), description="Heads; all else stays as it starts")
    kept: tuple[str, ...] = Field(
        default=(), description="With `only`: labels that are held close to what they gave at first"
    )
    weight_decay: float = Field(default=0.03, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _has_a_budget(self) -> Self:
        if not (self.minutes or self.steps):
            refuse({(): "needs 'minutes' or 'steps'"})
        return self

    def spent(self, steps: int, trained_s: float) -> float:
        """The share of the budget."""
        by_time = trained_s / 60 / self.minutes if self.minutes else 0.0
        return max(by_time, steps / self.steps if self.steps else 0.0)


class Recipe(Settings):
    network: Annotated[Design, BeforeValidator(design_of)]
    untaught: tuple[str, ...] = Field(default=(), description="Labels that only composites need")
    sets: tuple[SetRecipe, ...] = Field(min_length=1)
    simulated: SimulatedRecipe | None = None
    scores: dict[str, ScoreRecipe] = Field(min_length=1)
    least_thresholds: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field(
        default={}, description="By label, in place of 0.3"
    )
    schedule: Schedule
    variants: dict[str, dict[str, Any]] = Field(
        default={}, description="By name: keys that replace those above; null removes one"
    )

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.network.labels, *self.untaught)

    @model_validator(mode="before")
    @classmethod
    def _with_variants(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        variants = given.get("variants") or {}
        for name in info.context or () if isinstance(variants, dict) else ():
            if not isinstance(variants.get(name), dict):
                refuse({("variants",): f"has no block '{name}'; {nearest_hint(name, variants)}"})
            given = _overlaid(given, variants[name])
        return given

    @model_validator(mode="after")
    def _labels_have_heads(self) -> Self:
        used: list[tuple[Place, str]] = []
        for index, part in enumerate(self.sets):
            given = [label for source in part.sources for label in source.ours]
            used += [(("sets", index), label) for label in (*given, *part.absent)]
            used += [(("sets", index, "showing"), part.showing)] if part.showing else []
        if self.simulated:
            used += [(("simulated", "labels"), label) for label in self.simulated.labels]
        parts: dict[Place, Composites] = {
            ("sets", n): p.composites for n, p in enumerate(self.sets)
        }
        if self.simulated:
            parts["simulated",] = self.simulated.composites
        for place, composites in parts.items():
            needed = (label for name in composites for label in COMPOSITE_LABELS.get(name, ()))
            used += [((*place, "composites"), label) for label in needed]
        for name, score in self.scores.items():
            used += [(("scores", name), label) for label in score.labels.values()]
        heads = self.network.heads if isinstance(self.network, NetworkRecipe) else {}
        for name in set(self.schedule.only) - heads.keys():
            refuse({("schedule", "only"): f"no head is '{name}'; {nearest_hint(name, heads)}"})
        used += [(("least_thresholds",), label) for label in self.least_thresholds]
        used += [(("schedule", "kept"), label) for label in self.schedule.kept]
        known = self.labels
        refuse(
            {
                place: f"no head has the label '{label}'; {nearest_hint(label, known)}"
                for place, label in used
                if label not in known
            }
        )
        return self


def _overlaid(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        both = under | {key: _overlaid(under.get(key), value) for key, value in over.items()}
        return {key: value for key, value in both.items() if value is not None}
    return over


def packaged() -> dict[str, Path]:
    return {path.stem: path for path in PACKAGED.glob("*.yaml")}


def load_recipe(given: str, **schedule: Any) -> Recipe:
    """A packaged recipe's name or a file, with any of its variants after it: belt-fire+small."""
    name, variants = recipe_parts(given)
    recipe = load_yaml(packaged().get(name, Path(name)), Recipe, variants)
    return recipe.model_copy(update={"schedule": recipe.schedule.model_copy(update=schedule)})


def recipe_parts(given: str) -> tuple[str, list[str]]:
    """A file's own path may hold a plus sign too."""
    name, variants = given, list[str]()
    while "+" in name and not name.lower().endswith((".yaml", ".yml")):
        name, _, variant = name.rpartition("+")
        variants.insert(0, variant)
    return name, variants
