"""A recipe's `network`: a trunk with heads, or a standalone detector of the papers."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pitwatch.models.repository import MAX_BOXES, RESERVED
from pitwatch.models.versions import ModelName
from pitwatch.yamlfile import Settings, refuse

STRIDES = (8, 16, 32)


class HeadRecipe(Settings):
    labels: tuple[str, ...] = Field(min_length=1)
    strides: tuple[int, ...] = Field(
        default=STRIDES, min_length=1, description="The levels it reads"
    )
    width: int = Field(default=32, ge=8, le=512)
    exclusive: bool = Field(
        default=False, description="An object has one of these labels, never two"
    )
    shapeless: bool = Field(
        default=False, description="As flames are: a box is the mean of more guesses"
    )
    candidates: int = Field(
        default=MAX_BOXES,
        ge=8,
        le=MAX_BOXES,
        description="Boxes weighed in a picture; fewer are faster",
    )
    weight: float = Field(default=1.0, gt=0, description="Its share of the loss")

    @model_validator(mode="after")
    def _strides_exist(self) -> Self:
        if not set(self.strides) <= set(STRIDES):
            refuse({("strides",): f"choose from {list(STRIDES)}"})
        return self


class NetworkRecipe(Settings):
    backbone: str = Field(
        description="A network of timm, and its weights' tag. Only mobilenetv4_conv_small is served"
    )
    pretrained: bool = True
    stem_width: int = Field(default=32, ge=8, le=32, description="Of a MobileNetV4's first layer")
    expansion_kept: float = Field(
        default=1.0, gt=0, le=1, description="The share of each of its blocks' inner channels"
    )
    pyramid_widths: tuple[int, int, int] = Field(
        default=(48, 96, 96), description="At strides 8, 16, 32"
    )
    enhanced: bool = Field(default=True, description="A tone curve is learned for each picture")
    heads: dict[ModelName, HeadRecipe] = Field(min_length=1)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for head in self.heads.values() for label in head.labels)

    @property
    def is_mobile(self) -> bool:
        return self.backbone.partition(".")[0] == "mobilenetv4_conv_small"

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        if len(set(self.labels)) != len(self.labels):
            refuse({("heads",): "a label belongs to one head only"})
        refuse(
            {("heads", name): "is a name that is taken" for name in RESERVED & self.heads.keys()}
        )
        return self


class PaperRecipe(Settings):
    """The defaults are what the papers start from."""

    name: ModelName = Field(description="In a repository of models")
    family: Literal["yolov3", "yolov4", "yolov5", "yolov7"]
    labels: tuple[str, ...] = Field(min_length=1)
    width: float = Field(default=1.0, ge=0.05, le=2, description="A factor on channels")
    depth: float = Field(default=1.0, gt=0, le=2, description="A factor on repeated blocks")
    strides: tuple[int, ...] = Field(default=STRIDES, description="Each has three anchors")
    anchors: Literal["coco", "kmeans", "annealed"] = "coco"
    enhancement: Literal["none", "levels", "dehazing"] = "none"
    attention: Literal["none", "cbam", "simam", "routing"] = "none"
    context: bool = Field(default=False, description="The context pyramid, at the finest stride")
    box_loss: Literal["squares", "ciou", "alpha-ciou"] = "ciou"
    focal: bool = False

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        every = (4, *STRIDES)
        runs = [every[first:last] for last in range(1, 5) for first in range(last)]
        if self.strides not in runs:
            refuse({("strides",): f"should be neighbours in {list(every)}, the finest first"})
        if self.anchors == "coco" and 4 in self.strides:
            refuse({("anchors",): "COCO's have none for stride 4; choose kmeans or annealed"})
        if len(set(self.labels)) != len(self.labels):
            refuse({("labels",): "a label is given twice"})
        return self


Design = NetworkRecipe | PaperRecipe


def design_of(given: object) -> Design:
    if isinstance(given, PaperRecipe) or (isinstance(given, dict) and "family" in given):
        return PaperRecipe.model_validate(given)
    return NetworkRecipe.model_validate(given)
