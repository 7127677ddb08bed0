"""Wrap a YOLO-style ONNX detector so that it takes and gives what ours do."""

import ast
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
import onnx.parser
import onnx.version_converter
import openvino as ov
from google.protobuf.message import DecodeError
from onnx.external_data_helper import uses_external_data

from pitwatch.errors import BadInput
from pitwatch.models.repository import MAX_BOXES, PICTURES, Repository, read_file
from pitwatch.models.running import read_model
from pitwatch.yamlfile import nearest_hint
from pitwatch_training import releases
from pitwatch_training.sets.formats.yolo import read_names
from pitwatch_training.sets.names import label_of, plain

LEAST_OPSET = 18
MAX_BYTES = 1_000_000_000
MAX_FINISHED_ROWS = 300  # a model that suppresses its own boxes gives no more; a grid does
SIDE_STEP_PX = 32
SAME_OBJECT_IOU = 0.5

# Scaled to fit, grey below and to the right, RGB from 0 to 1: as such models are trained.
BEFORE = """
before (uint8[1, height, width, 3] {pictures}) => ({kind}[1, 3, h, w] fitted, float[1] scale)
<int64[3] rgb = {{2, 1, 0}}, float[2] limit = {{{height}, {width}}}, float[2] step = {{{step}}},
 int64[2] lead = {{1, 3}}, int64[6] none = {{0, 0, 0, 0, 0, 0}}, float white = {{255}},
 float grey = {{114}}>
{{
    shape = Shape<start = 1, end = 3>({pictures})
    sides = Cast<to = 1>(shape)
    ratios = Div(limit, sides)
    scale = ReduceMin(ratios)
    exact = Mul(sides, scale)
    scaled = Round(exact)
    steps = Div(scaled, step)
    whole_steps = Ceil(steps)
    padded = Mul(whole_steps, step)
    spare = Sub(padded, scaled)
    spare_px = Cast<to = 7>(spare)
    scaled_px = Cast<to = 7>(scaled)
    sizes = Concat<axis = 0>(lead, scaled_px)
    pads = Concat<axis = 0>(none, spare_px)
    floats = Cast<to = 1>({pictures})
    planes = Transpose<perm = [0, 3, 1, 2]>(floats)
    colours = Gather<axis = 1>(planes, rgb)
    resized = Resize<mode = "linear">(colours, "", "", sizes)
    framed = Pad(resized, pads, grey)
    unit = Div(framed, white)
    fitted = Cast<to = {kind_number}>(unit)
}}"""
# Each leaves `corners`, `score` and `class`, from `rows`.
BY_CLASS = """
    centre, extent, rest = Split<axis = 1>(rows, parts)
    reach = Mul(extent, half)
    low = Sub(centre, reach)
    high = Add(centre, reach)
    corners = Concat<axis = 1>(low, high)
    {scores}
    score = ReduceMax(scores, one)
    class = ArgMax<axis = 1>(scores)"""
OBJECTNESS = "present, shares = Split<axis = 1>(rest, inner)\n    scores = Mul(present, shares)"
FINISHED = """
    corners, score, number = Split<axis = 1>(rows, parts)
    class = Cast<to = 7>(number)"""
AFTER = """
after ({kind}[1, a, b] raw, float[1] scale) => (float[1, {most}, 6] boxes)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64 last = {{2}}, int64[1] most = {{{most}}},
 int64[3] parts = {{{parts}}}, int64[2] inner = {{1, {classes}}}, float half = {{0.5}},
 float[{classes}] table = {{{table}}}, float[{classes}] taken = {{{taken}}},
 float apart = {{16384}}, float[1] iou = {{{iou}}}, float[1] floor = {{0.01}},
 float[4] unit = {{{unit}}}, int64[3] line = {{1, 1, -1}}, int64[4] below = {{0, 0, {most}, 0}},
 int64[3] shape = {{1, {most}, 6}}>
{{
    floats = Cast<to = 1>(raw)
    grid = Squeeze(floats, zero)
    rows = Transpose<perm = {order}>(grid){decoding}
    label = Gather(table, class)
    wanted = Gather(taken, class)
    kept_score = Mul(score, wanted)
    fitted_px = Mul(corners, unit)
    source_px = Div(fitted_px, scale)
    shift = Mul(label, apart)
    shifted = Add(source_px, shift)
    all_boxes = Unsqueeze(shifted, zero)
    all_scores = Reshape(kept_score, line)
    picks = NonMaxSuppression(all_boxes, all_scores, most, iou, floor)
    chosen = Gather<axis = 1>(picks, last)
    whole = Concat<axis = 1>(source_px, kept_score, label)
    best = Gather(whole, chosen)
    filled = Pad(best, below)
    first = Slice(filled, zero, most, zero)
    boxes = Reshape(first, shape)
}}"""


def add_detector(
    file: Path,
    folder: Path,
    name: str | None,
    classes_file: Path | None,
    only: Collection[str],
    mapping: Mapping[str, str],
    threshold: float,
    side_px: int,
) -> Repository:
    model = _load(file)
    classes = _classes(model, file, classes_file)
    ours = [label_of(one, mapping) for one in classes]
    labels = list(dict.fromkeys(map(plain, only) if only else ours))
    for label in labels:
        if label not in ours:
            raise BadInput(f"{file}: has no label '{label}'; {nearest_hint(label, ours)}")
    present = releases.open_or_init(folder)
    same_kind = {one.name for one in present.detectors if one.standalone}
    name = releases.model_name(name or file.stem, present, replaces=same_kind)
    places = [labels.index(label) if label in labels else None for label in ours]
    wrapped = _wrap(model, file, name, places, side_px).SerializeToString()
    files = releases.detector_files(wrapped, dict.fromkeys(labels, threshold), standalone=True)
    return releases.add_version(folder, {name: files}, f"from {file.name}")


def _load(file: Path) -> onnx.ModelProto:
    if file.is_file() and file.stat().st_size > MAX_BYTES:
        raise BadInput(f"{file}: is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        model = onnx.load_model_from_string(read_file(file))
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        hint = "; export it to ONNX first, as opening it would run code" * (file.suffix == ".pt")
        raise BadInput(f"{file}: is not an ONNX model{hint}")
    if any(map(uses_external_data, model.graph.initializer)):
        raise BadInput(f"{file}: keeps its weights in other files; export it as one file")
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    if len(inputs) != 1 or len(model.graph.output) != 1:
        raise BadInput(f"{file}: should have one input and one output, as a detector of boxes has")
    return model


def _classes(model: onnx.ModelProto, file: Path, listing: Path | None) -> list[str]:
    if listing:
        return list(read_names(listing).by_number.values())
    try:
        names = ast.literal_eval({one.key: one.value for one in model.metadata_props}["names"])
        return [str(names[index]) for index in range(len(names))]
    except (KeyError, ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise BadInput(f"{file}: does not name its classes; list them with --classes") from None


def _wrap(
    model: onnx.ModelProto, file: Path, name: str, places: list[int | None], side_px: int
) -> onnx.ModelProto:
    given, taken = model.graph.input[0], model.graph.output[0]
    dims = [side.dim_value for side in given.type.tensor_type.shape.dim]
    if len(dims) != 4 or dims[0] > 1 or dims[1] != 3:
        raise BadInput(f"{file}: its input should be one picture: 1, 3, height, width")
    side_px += -side_px % SIDE_STEP_PX
    height, width = dims[2] or side_px, dims[3] or side_px
    kinds = [value.type.tensor_type.elem_type for value in (given, taken)]
    if not {*kinds} <= {onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16}:
        raise BadInput(f"{file}: should take and give floats")
    kind_in, kind_out = (onnx.TensorProto.DataType.Name(kind).lower() for kind in kinds)
    layout = _layout(file, len(places), height, width)
    opset = next(one.version for one in model.opset_import if one.domain in ("", "ai.onnx"))
    try:
        if opset < LEAST_OPSET:
            model = onnx.version_converter.convert_version(model, opset := LEAST_OPSET)
    except RuntimeError:
        raise BadInput(f"{file}: is too old to convert; export it with opset 18") from None
    before = BEFORE.format(
        pictures=PICTURES,
        kind=kind_in,
        kind_number=kinds[0],
        height=height,
        width=width,
        step=f"{dims[2] or SIDE_STEP_PX}, {dims[3] or SIDE_STEP_PX}",
    )
    after = AFTER.format(
        kind=kind_out,
        most=MAX_BOXES,
        classes=len(places),
        table=", ".join(str(place or 0) for place in places),
        taken=", ".join(str(int(place is not None)) for place in places),
        iou=SAME_OBJECT_IOU,
        **layout,
    )
    theirs = onnx.compose.add_prefix_graph(model.graph, "theirs/")
    del theirs.value_info[:]
    ending = onnx.compose.add_prefix_graph(onnx.parser.parse_graph(after), "after/")
    graph = onnx.compose.merge_graphs(
        onnx.parser.parse_graph(before), theirs, [("fitted", f"theirs/{given.name}")]
    )
    links = [(f"theirs/{taken.name}", "after/raw"), ("scale", "after/scale")]
    graph = onnx.compose.merge_graphs(graph, ending, links)
    graph.node[-1].output[0] = graph.output[0].name = name
    return onnx.helper.make_model(
        graph, opset_imports=model.opset_import, ir_version=max(model.ir_version, 8)
    )


def _layout(file: Path, classes: int, height: int, width: int) -> dict[str, str]:
    """Told from what it gives for a grey picture, as exporters often leave shapes out."""
    try:
        compiled = ov.Core().compile_model(read_model(file), "CPU")
        rows = compiled(np.full((1, 3, height, width), 0.5, np.float32))[0]
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        raise BadInput(f"{file}: cannot be run: {cause}") from None
    shape = rows.shape
    if len(shape) == 3:
        turned = shape[1] < shape[2]
        count, columns = sorted(shape[1:], reverse=True)
        sides = (rows[0].T if turned else rows[0])[:, :4]
        in_fractions = 0 < np.abs(sides).max() < 2
        common = {
            "order": "[1, 0]" if turned else "[0, 1]",
            "unit": f"{width}, {height}, {width}, {height}" if in_fractions else "1, 1, 1, 1",
        }
        if columns == 6 and count <= MAX_FINISHED_ROWS and not turned:
            return common | {"decoding": FINISHED, "parts": "4, 1, 1"}
        scores = {classes + 4: "scores = Identity(rest)", classes + 5: OBJECTNESS}.get(columns)
        # Lists that are one class out would otherwise be read in the other family's layout.
        if scores and turned == (columns == classes + 4):
            decoding = BY_CLASS.format(scores=scores)
            return common | {"decoding": decoding, "parts": f"2, 2, {columns - 4}"}
    raise BadInput(
        f"{file}: its output is {list(shape)}. With {classes} classes it should be "
        f"[1, {classes + 4}, N], [1, N, {classes + 5}] or [1, {MAX_FINISHED_ROWS}, 6]"
    )
