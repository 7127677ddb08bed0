# Wang and others, 2023: YOLOv3 with focal loss and a context pyramid under squeeze-and-excitation.
network:
  name: belt_fire
  family: yolov3
  labels: [fire]
  box_loss: squares
  focal: true
  context: true

sets:
  - {folder: fire-smoke, showing: fire, share: 4, sources: [{labels: {fire: fire}}]}
  - {folder: flame-indoor, share: 4, sources: [{labels: {fire: fire}}]}
  - {folder: fire-negatives, absent: [fire]}

scores:
  fire-smoke: {folder: fire-smoke, labels: {fire: fire}}
  flame-indoor: {folder: flame-indoor, labels: {fire: fire}, prefix: indoor_}

schedule:
  steps: 20000
  canvas_px: 448
  batch: 32
  mosaic: false
  learning_rate: 0.001
  backbone_rate_factor: 1
  backbone_pull: 0

variants:
  small:
    network: {width: 0.25, depth: 0.25}
    schedule: {steps: 1200, canvas_px: 320, batch: 24, learning_rate: 0.004}
  baseline:
    network: {focal: false, context: false}
