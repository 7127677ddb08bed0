"""False alarms and missed events of the whole path with the shipped models.

PITWATCH_EVENT_SEEDS is how many places each simulated rehearsal is played in.
"""

import os
from concurrent.futures import ThreadPoolExecutor

from pitwatch.cores import usable_cores
from pitwatch.loadtest.mine import Mine, write_clip
from pitwatch.rulebook import RULE_KINDS
from support.footage import CLIPS, DEFAULTS, analyse, analyse_clip
from support.rehearsals import REHEARSALS
from support.scoring import Score

FULL_SEEDS = 8
SEEDS = int(os.environ.get("PITWATCH_EVENT_SEEDS", FULL_SEEDS))
FIRST_SEED = 500  # neither trained on nor played by another test
MAX_FALSE, MAX_MISSED = 0.05, 0.10
# No dispatcher sees these.
IN_SHADOW = [kind for kind, rule in RULE_KINDS.items() if rule.unproven]


def check(title, score):
    total = score.total(without=IN_SHADOW)
    false, missed = len(total.false) / max(1, total.alarms), len(total.missed) / total.events
    print(f"\n{title}: {false:.1%} of alarms false, {missed:.1%} of events missed")
    print(score.table(without=IN_SHADOW))
    assert false <= MAX_FALSE
    assert missed <= MAX_MISSED


def test_simulated_events(detector, tmp_path):
    def play(case):
        seed, kind, happens = case
        rehearsal, path = REHEARSALS[kind](seed, happens), tmp_path / f"{kind}-{seed}-{happens}.mp4"
        write_clip(rehearsal.scenario, path)
        analysis = analyse(rehearsal.camera(path, also=DEFAULTS), detector)
        others = [
            e for e in Mine(rehearsal.scenario).events if e.rule in DEFAULTS and e.rule != kind
        ]
        return path.stem, rehearsal.events + others, analysis.alarms.values(), analysis.crossings

    cases = [
        (seed, kind, happens)
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS)
        for kind in REHEARSALS
        for happens in (True, False)
        if kind != "behaviour"  # its model is the site's
    ]
    score = Score()
    with ThreadPoolExecutor(usable_cores()) as pool:
        for result in pool.map(play, cases):
            score.add(*result)
    assert score.total(without=IN_SHADOW).events >= 100 * min(1, SEEDS / FULL_SEEDS)
    check("Simulated", score)


def test_real_events(detector, data):
    score = Score()
    with ThreadPoolExecutor(usable_cores()) as pool:
        analyses = pool.map(lambda name: analyse_clip(name, data, detector), CLIPS)
        for (name, clip), analysis in zip(CLIPS.items(), analyses, strict=True):
            score.add(name, clip.events, analysis.alarms.values(), unjudged=clip.unjudged)
    check("Real", score)
