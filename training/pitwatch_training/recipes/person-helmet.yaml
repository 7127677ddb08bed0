# Li and others: YOLOv5s with CBAM, alpha-CIoU and focal loss.
network:
  name: person_helmet
  family: yolov5
  labels: [person, helmet]
  width: 0.5
  depth: 0.33
  anchors: kmeans
  attention: cbam
  box_loss: alpha-ciou
  focal: true

sets:
  - folder: hardhat-workers
    share: 4
    sources:
      - labels: {helmet: helmet}
      - {folder: person-model-labelled, classes: [person], labels: {person: person}}
  - folder: construction-ppe
    share: 2
    sources:
      - {labels: {person: person, helmet: helmet}, stretch_down: {helmet: 1.55}}
  - folder: person-helmet-head
    sources:
      - labels: {person: person, helmet: helmet}

scores:
  hardhat-workers: {folder: hardhat-workers, labels: {helmet: helmet}}
  construction-ppe: {folder: construction-ppe, labels: {person: person}}

schedule:
  steps: 40000
  canvas_px: 640
  batch: 12
  learning_rate: 0.001
  backbone_rate_factor: 1
  backbone_pull: 0

variants:
  small:
    network: {width: 0.25}
    schedule: {steps: 1200, canvas_px: 320, batch: 24, learning_rate: 0.004}
  # Mosaic and fitted anchors are YOLOv5's own, so they stay.
  baseline:
    network: {attention: none, box_loss: ciou, focal: false}
