"""Every fault of the cluster, again and again, in a shuffled order."""

import os
import random
import signal

from support.drills import FAULTS, RECOVERY_S, Drill, restart
from support.stack import own_stack

ROUNDS = int(os.environ.get("PITWATCH_SOAK_ROUNDS", "5"))


def test_no_alarm_is_lost_or_doubled_however_many_faults_there_are(tmp_path):
    faults = FAULTS | {"kill -9 of the broker": restart("broker", signal.SIGKILL)}
    slowest_s, chance = dict.fromkeys(faults, 0.0), random.Random(0)
    with own_stack(tmp_path, linked=True) as stack, Drill(stack, tmp_path) as drill:
        stack.launch().wait()
        drill.begin()
        for _ in range(ROUNDS):
            for name in chance.sample(list(faults), len(faults)):
                recovery_s = drill.run(faults[name])
                print(f"{name}: {recovery_s:.1f} s", flush=True)
                slowest_s[name] = max(slowest_s[name], recovery_s)
                drill.check()
    for name, seconds in slowest_s.items():
        print(f"{name}: at most {seconds:.1f} s")
    assert max(slowest_s.values()) < RECOVERY_S
    print(f"with PostgreSQL down, rules to client: {drill.delay_without_store_s:.2f} s")
    assert drill.delay_without_store_s < 0.5
