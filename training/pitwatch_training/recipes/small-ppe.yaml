# YOLOv7-SE: annealed anchors, strides 4 to 16, bi-level routing attention and learned dehazing.
network:
  name: small_ppe
  family: yolov7
  labels: [helmet, head, self_rescuer]
  strides: [4, 8, 16]
  anchors: annealed
  attention: routing
  enhancement: dehazing
untaught: [person]

sets:
  - folder: hardhat-workers
    absent: [self_rescuer]
    sources:
      - labels: {helmet: helmet, head: head}
      - {folder: person-model-labelled, classes: [person], labels: {person: person}}
    composites: {self_rescuers: 0.5}

scores:
  hardhat-workers: {folder: hardhat-workers, labels: {helmet: helmet, head: head}}

schedule:
  steps: 28000
  canvas_px: 640
  batch: 32
  learning_rate: 0.001
  backbone_rate_factor: 1
  backbone_pull: 0

variants:
  small:
    network: {width: 0.125, depth: 0.5}
    schedule: {steps: 1200, canvas_px: 320, batch: 24, learning_rate: 0.004}
  baseline:
    network: {strides: [8, 16, 32], anchors: coco, attention: none, enhancement: none}
