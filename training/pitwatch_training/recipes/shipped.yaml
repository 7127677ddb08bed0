# The recipe of the weights in triton_models/. The model card describes each set.
network:
  backbone: mobilenetv4_conv_small.e2400_r224_in1k
  stem_width: 16
  expansion_kept: 0.5
  pyramid_widths: [48, 64, 96]
  heads:
    people: {labels: [person, fallen], strides: [16, 32], width: 48, weight: 0.7}
    headgear: {labels: [helmet, head], strides: [8, 16], width: 48, exclusive: true}
    burning: {labels: [fire, smoke], width: 48, shapeless: true, weight: 1.3}
    carried: {labels: [self_rescuer, cigarette], strides: [8, 16], width: 32, candidates: 32, weight: 0.4}
    belt: {labels: [coal_lump, foreign_object], strides: [16, 32], width: 48, candidates: 32, weight: 0.4}

sets:
  - folder: hardhat-workers
    share: 36
    absent: &only-people
      [fire, smoke, fallen, self_rescuer, cigarette, coal_lump, foreign_object]
    sources:
      - labels: {helmet: helmet, head: head}
      - {folder: person-model-labelled, classes: [person], labels: {person: person}}
    composites: &worn
      {dark_helmets: 0.25, self_rescuers: 0.5, tilted: 0.15, flames: 0.1, dust: 0.05, plumes: 0.03}
  - folder: construction-ppe
    share: 8
    absent: *only-people
    sources:
      # Its boxes stop at the brim; ours take in the face.
      - labels: {person: person, helmet: helmet, head: head}
        incomplete: [head]
        stretch_down: {helmet: 1.55, head: 1.55}
    composites: {dark_helmets: 0.25, self_rescuers: 0.8, flames: 0.1, plumes: 0.04, disguised: 0.15}
  - folder: person-helmet-head
    share: 3
    absent: *only-people
    sources:
      - labels: {person: person, helmet: helmet, head: head}
    composites: *worn
  - folder: fall-posture
    share: 8
    absent: [helmet, fire, smoke, self_rescuer, cigarette, coal_lump, foreign_object]
    sources:
      - {labels: {fallen: person, walking: person, sitting: person}, hides: [head]}
      - labels: {fallen: fallen}
      - {table: fall-posture-heads, classes: [head], labels: {head: head}, sure_score: 0.44}
    composites: {tilted: 0.3, flames: 0.08}
  - folder: smoking
    share: 6
    absent: [helmet, fallen, self_rescuer, coal_lump, foreign_object]
    sources:
      - labels: {cigarette: cigarette}
      - {folder: person-model-labelled, classes: [person], labels: {person: person}, hides: [head]}
      - {table: smoking-heads, classes: [head], labels: {head: head}, sure_score: 0.44}
    composites: {tilted: 0.35}
  - &fire-smoke
    folder: fire-smoke
    share: 9
    absent: &only-fire [fallen, self_rescuer, cigarette, coal_lump, foreign_object]
    sources:
      - labels: {fire: fire, smoke: smoke}
      # Only to know where people are not: a box here is a region to ignore.
      - &people
        table: fire-smoke-people
        classes: [person]
        labels: {person: person}
        hides: [helmet, head]
        sure_score: 2
    composites: &disguised {disguised: 0.95}
  - {<<: *fire-smoke, showing: fire, share: 5}
  - folder: flame-indoor
    prefix: indoor_
    share: 5
    absent: *only-fire
    sources:
      - labels: {fire: fire}
    composites: *disguised
  - folder: flame-indoor
    prefix: flame_
    share: 2
    absent: [fallen, self_rescuer, coal_lump, foreign_object]
    sources:
      - labels: {fire: fire}
    composites: *disguised
  - folder: fire-negatives
    share: 7
    absent: [fire, smoke, helmet, fallen, self_rescuer, cigarette, coal_lump, foreign_object]
    sources:
      - {<<: *people, table: fire-negatives-people}
    composites: {flames: 0.2, disguised: 0.8}
  - folder: ore-belt
    share: 9
    absent: [person, helmet, head, fire, smoke, fallen, self_rescuer, cigarette]
    sources:
      - labels: {rebar: foreign_object, wood: foreign_object, other: foreign_object}
    composites: {large_rocks: 0.5, any_way_up: 0.7, flames: 0.06, dust: 0.12, plumes: 0.04}
  # Only as the clutter around a belt.
  - folder: hardhat-workers
    share: 4
    composites: {belt_in_perspective: 1, flames: 0.06, dust: 0.15}
  - &night
    folder: construction-ppe
    share: 5
    absent: [fire, smoke, fallen, coal_lump, foreign_object]
    composites: {lit_at_night: 1, flames: 0.1}
  - {<<: *night, folder: fire-negatives}

simulated:
  labels:
    [person, helmet, head, self_rescuer, coal_lump, foreign_object, fire, smoke, fallen, cigarette]
  scenes: 60
  share: 16
  composites: {flames: 0.1, plumes: 0.08}

scores:
  hardhat-workers: {folder: hardhat-workers, labels: {helmet: helmet, head: head}}
  construction-ppe: {folder: construction-ppe, labels: {person: person}}
  fire-smoke: {folder: fire-smoke, labels: {fire: fire, smoke: smoke}}
  flame-indoor: {folder: flame-indoor, labels: {fire: fire}, prefix: indoor_}
  fire-negatives: {folder: fire-negatives, labels: {fire: fire, smoke: smoke}}
  fall-posture: {folder: fall-posture, labels: {fallen: fallen}}
  smoking: {folder: smoking, labels: {cigarette: cigarette}}
  ore-belt:
    folder: ore-belt
    labels: {rebar: foreign_object, wood: foreign_object, other: foreign_object}

least_thresholds:
  cigarette: 0.15  # its rule looks only at heads, and over time
  fallen: 0.5  # validation has people who sit or walk, and none who squat

# For a GPU, with --teacher.
schedule:
  minutes: 13
  canvas_px: 512
  batch: 48
  learning_rate: 0.003
  backbone_rate_factor: 0.5
  backbone_pull: 0
  weight_decay: 0.05
  frozen: false

variants:
  teacher:
    network:
      backbone: convnext_tiny.in12k_ft_in1k
      pyramid_widths: [128, 192, 256]
      enhanced: false
      heads:
        people: {width: 128}
        headgear: {width: 128}
        burning: {width: 128}
        carried: {width: 64}
        belt: {width: 64}
    schedule: {minutes: 3, batch: 24, learning_rate: 0.001, backbone_rate_factor: 0.15}
  cpu:
    schedule:
      minutes: 60
      batch: 6
      learning_rate: 0.0015
      backbone_rate_factor: 0.25
      backbone_pull: 0.001
      frozen: true
  # Then, with --start-from: the fire head alone, on the labels and with no teacher.
  burning:
    schedule: {minutes: null, steps: 1000, batch: 8, learning_rate: 0.001, only: [burning]}
  # Last, what a mine has and the sets lack: smoke in a roadway, and dark helmets.
  underground:
    schedule:
      minutes: null
      steps: 1500
      batch: 8
      learning_rate: 0.0007
      only: [burning, headgear]
      kept: [fire]
