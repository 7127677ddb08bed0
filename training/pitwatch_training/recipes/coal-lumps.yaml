# Wang and others: YOLOv4 with SimAM, one scale, corrected levels and a start from other data.
# Train `coal-lumps+prior` first, and give its weights to --start-from.
network:
  name: coal_lumps
  family: yolov4
  labels: [coal_lump, foreign_object]
  strides: [32]
  anchors: kmeans
  attention: simam
  enhancement: levels

sets:
  - folder: ore-belt
    share: 3
    absent: [coal_lump]
    sources:
      - labels: {rebar: foreign_object, wood: foreign_object, other: foreign_object}
    composites: {large_rocks: 0.5, any_way_up: 0.7}
  # Only as the clutter around a belt.
  - {folder: fire-negatives, composites: {belt_in_perspective: 1}}

scores:
  coal-belt: {folder: coal-belt, labels: {large_lump: coal_lump}}
  ore-belt:
    folder: ore-belt
    labels: {rebar: foreign_object, wood: foreign_object, other: foreign_object}

schedule:
  steps: 20000
  patience: 0.25
  canvas_px: 448
  batch: 32
  mosaic: false
  learning_rate: 0.001
  backbone_rate_factor: 1
  backbone_pull: 0

variants:
  small:
    network: {width: 0.125, depth: 0.25}
    schedule: {steps: 900, canvas_px: 320, batch: 16, learning_rate: 0.004}
  baseline:
    network: {strides: [8, 16, 32], anchors: coco, attention: none, enhancement: none}
    schedule: {patience: null}
  prior:
    network: {labels: [person, helmet]}
    sets:
      - folder: construction-ppe
        sources: [{labels: {person: person, helmet: helmet}}]
    scores:
      coal-belt: null
      ore-belt: null
      construction-ppe: {folder: construction-ppe, labels: {person: person}}
